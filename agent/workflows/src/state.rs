//! A goal and its rules. Nothing here reads a file, runs a program or asks a model.
//!
//! These types are version 1 of the goal format.

mod bug;
mod files;
mod findings;
mod ledger;
mod plan;
mod results;

use helve_conversation::{GoalKind, Standing};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::bug::{Bug, BugId, BugReport, OtherBug, Severity};
pub(crate) use self::files::{Edit, File, Files, Scope, is_source};
pub(crate) use self::findings::{Area, Coverage, Findings};
pub(crate) use self::ledger::{Evidence, EvidenceId, Ledger, MAX_STALLED_TURNS, Proof, why_no_check};
pub(crate) use self::plan::{ArtDirection, COORDINATOR, Component, Finding, Job, Next, Plan, Progress, Review, Spec};
pub(crate) use self::results::{Outcome, TestResults, listed};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Goal {
    pub(crate) id: String,
    pub(crate) kind: GoalKind,
    pub(crate) started: Timestamp,
    /// What the user asked for, and then what they have added.
    pub(crate) requests: Vec<String>,
    /// `Failed` means blocked.
    pub(crate) standing: Standing,
    /// Why it is blocked, or what was verified.
    pub(crate) outcome: String,
    /// How often it has been started or resumed.
    #[serde(default)]
    pub(crate) runs: u32,
    pub(crate) steps: u32,
    pub(crate) tokens: u64,
    pub(crate) ledger: Ledger,
    /// Tester's and Developer's.
    pub(crate) findings: Findings,
    /// Ultra's.
    pub(crate) plan: Plan,
    pub(crate) publication: Publication,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Publication {
    pub(crate) pushed: Option<Pushed>,
    /// The pull request has all of the goal's changes.
    pub(crate) is_complete: bool,
    /// Where the pull request is, or why there is none.
    pub(crate) note: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pushed {
    pub(crate) base: String,
    pub(crate) commit: String,
}

impl Goal {
    pub(crate) fn new(id: String, kind: GoalKind, started: Timestamp) -> Self {
        Self {
            id,
            kind,
            started,
            requests: Vec::new(),
            standing: Standing::Running,
            outcome: String::new(),
            runs: 0,
            steps: 0,
            tokens: 0,
            ledger: Ledger::default(),
            findings: Findings::default(),
            plan: Plan::default(),
            publication: Publication::default(),
        }
    }

    pub(crate) fn title(&self) -> &'static str {
        match self.kind {
            GoalKind::Tester => "Tester",
            GoalKind::Developer => "Developer",
            GoalKind::Ultra => "Ultra",
        }
    }

    pub(crate) fn request(&self) -> String {
        self.requests.join("\n\n")
    }

    pub(crate) fn add_request(&mut self, request: &str) {
        if !request.is_empty() && self.requests.iter().all(|earlier| earlier != request) {
            self.requests.push(request.to_owned());
        }
    }
}
