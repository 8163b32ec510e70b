//! A goal as front ends show it. They need to know nothing of goals but this.

use helve_wording::one_line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct GoalStatus {
    /// The goal's id.
    pub id: String,
    /// Tester, Developer or Ultra.
    pub title: String,
    pub standing: Standing,
    /// What is going on, or what came of it.
    pub summary: String,
    /// A tree, from top to bottom.
    pub rows: Vec<StatusRow>,
    /// The latest, oldest first.
    pub messages: Vec<TeamMessage>,
    /// There once the goal has ended.
    pub report: Option<Report>,
}

impl GoalStatus {
    /// What was verified no longer is, once changes that it rested on have been undone.
    pub fn undone(mut self) -> Self {
        for row in self.rows.iter_mut().filter(|row| row.standing == Standing::Verified) {
            row.standing = Standing::Waiting;
            row.detail = format!("stale, was {}", if row.detail.is_empty() { "verified" } else { &row.detail });
        }
        if self.standing == Standing::Verified {
            self.standing = Standing::Waiting;
            "Stale: changes that it rested on have been undone.".clone_into(&mut self.summary);
        }
        self
    }

    /// What a killed process left as running is not.
    pub(crate) fn interrupted(mut self) -> Self {
        let standings = self.rows.iter_mut().map(|row| &mut row.standing).chain([&mut self.standing]);
        standings
            .filter(|standing| **standing == Standing::Running)
            .for_each(|standing| *standing = Standing::Interrupted);
        Self { summary: "Interrupted. Send /retry to go on.".to_owned(), ..self }
    }
}

/// A bug, a check, a component or a stage.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StatusRow {
    pub depth: usize,
    pub name: String,
    pub standing: Standing,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    Waiting,
    Running,
    Verified,
    Failed,
    Interrupted,
    /// It was not or could not be checked.
    Uncovered,
}

impl Standing {
    pub fn symbol(self) -> char {
        match self {
            Self::Waiting => '○',
            Self::Running => '●',
            Self::Verified => '✓',
            Self::Failed => '✗',
            Self::Interrupted => '!',
            Self::Uncovered => '–',
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TeamMessage {
    pub from: String,
    pub to: String,
    pub text: String,
}

impl std::fmt::Display for TeamMessage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} → {}: {}", self.from, self.to, one_line(&self.text))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// `None` if it could not be saved.
    pub path: Option<String>,
    pub markdown: String,
}
