//! Ultra's plan: a graph of components, with what the team has said and found.

mod revise;
mod schedule;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use helve_conversation::TeamMessage;
use helve_workspace::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::schedule::{Job, Next};
use super::{EvidenceId, Scope};

pub(crate) const COORDINATOR: &str = "coordinator";
const EVERYONE: &str = "all";
const MAX_MESSAGES: usize = 200;

/// A component, as the coordinator gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Spec {
    /// Letters, digits, `-` and `_`.
    #[schemars(length(min = 1, max = 40))]
    pub(crate) id: String,
    /// What its worker must do.
    #[schemars(length(min = 1, max = 20_000))]
    pub(crate) task: String,
    /// The ids of those that must be verified first.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub(crate) depends_on: Vec<String>,
    /// The files and folders that it may change.
    #[schemars(with = "Vec<String>", length(max = 100))]
    pub(crate) scope: Scope,
    /// Commands that pass once it is done.
    #[serde(default)]
    #[schemars(length(max = 20))]
    pub(crate) checks: Vec<String>,
    /// For UI work, the HTML file that shows it, or the loopback address of a server that is running.
    #[serde(default)]
    pub(crate) page: Option<String>,
    /// Texts that its page must show once it is done.
    #[serde(default)]
    #[schemars(length(max = 20))]
    pub(crate) shows: Vec<String>,
    /// It is the one UI component that must pass before the rest begin.
    #[serde(default)]
    pub(crate) pilot: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Component {
    pub(crate) spec: Spec,
    pub(crate) progress: Progress,
    /// One for each check, and one for its page.
    pub(crate) evidence: Vec<EvidenceId>,
    /// What each of its workers said at the end.
    pub(crate) handovers: Vec<String>,
    /// For its next worker: findings, failures and the coordinator's words.
    pub(crate) notes: Vec<String>,
    pub(crate) reopenings: u32,
    rechecks: usize,
    /// Its scope before any work on it.
    #[serde(rename = "untouched")]
    scope_before: Option<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", content = "reason", rename_all = "camelCase")]
pub(crate) enum Progress {
    #[default]
    Waiting,
    Working,
    Verified,
    /// It was verified, and its checks must run again.
    Stale,
    Rechecking,
    /// Only the coordinator can start it again.
    Interrupted,
    Failed(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ArtDirection {
    pub(crate) direction: String,
    pub(crate) references: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Review {
    pub(crate) summary: String,
    pub(crate) findings: Vec<Finding>,
    /// The digest of everything that was reviewed.
    pub(crate) fingerprint: Digest,
    /// The changed files that the reviewer did not read.
    #[serde(default)]
    pub(crate) unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Finding {
    /// The id of the component that must change.
    pub(crate) component: String,
    /// What is wrong, and where.
    #[schemars(length(min = 1, max = 4000))]
    pub(crate) problem: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    pub(crate) brief: String,
    pub(crate) art: Option<ArtDirection>,
    /// Each comes after those that it depends on.
    pub(crate) components: Vec<Component>,
    pub(crate) messages: Vec<TeamMessage>,
    pub(crate) reviews: Vec<Review>,
    /// Components that a later plan left out.
    pub(crate) dropped: BTreeSet<String>,
    /// The request was a question, and this is the coordinator's answer.
    pub(crate) answer: Option<String>,
    /// The latest run of the user's `checkCommand`.
    pub(crate) project_check: Option<EvidenceId>,
    /// All checks have been scheduled to run again since the last worker began.
    pub(crate) is_integrating: bool,
    has_pilot_passed: bool,
    /// How many of the messages each agent has been given.
    delivered: BTreeMap<String, usize>,
}

impl Component {
    pub(crate) fn is_running(&self) -> bool {
        matches!(self.progress, Progress::Working | Progress::Rechecking)
    }
}

impl Plan {
    pub(crate) fn get(&self, id: &str) -> Option<&Component> {
        self.components.iter().find(|component| component.spec.id == id)
    }

    pub(crate) fn find(&mut self, id: &str) -> Result<&mut Component, String> {
        let ids: Vec<&str> = self.components.iter().map(|component| component.spec.id.as_str()).collect();
        let unknown = format!("There is no component \"{id:.60}\". There are: {}.", ids.join(", "));
        self.components.iter_mut().find(|component| component.spec.id == id).ok_or(unknown)
    }

    /// All that `id` depends on, however indirectly, latest first.
    pub(crate) fn dependencies(&self, id: &str) -> Vec<&Component> {
        let mut wanted = BTreeSet::from([id]);
        let mut found = Vec::new();
        for component in self.components.iter().rev() {
            if wanted.contains(component.spec.id.as_str()) {
                wanted.extend(component.spec.depends_on.iter().map(String::as_str));
                found.extend((component.spec.id != id).then_some(component));
            }
        }
        found
    }

    /// The files that its evidence is tied to.
    pub(crate) fn concerns(&self, id: &str) -> Scope {
        let all = self.get(id).into_iter().chain(self.dependencies(id));
        Scope(all.flat_map(|component| component.spec.scope.0.clone()).collect())
    }

    pub(crate) fn hand_over(&mut self, id: &str, handover: &str) {
        if let Some(component) = self.find(id).ok().filter(|_| !handover.is_empty()) {
            component.handovers.push(handover.to_owned());
        }
    }

    pub(crate) fn send(&mut self, from: &str, to: &str, text: String) -> Result<(), String> {
        if self.messages.len() >= MAX_MESSAGES {
            return Err(format!(
                "The team has sent {MAX_MESSAGES} messages, which is the limit. Put it in your handover."
            ));
        } else if to == from {
            return Err("That is you. Name another component, coordinator or all.".to_owned());
        } else if ![COORDINATOR, EVERYONE].contains(&to) {
            self.find(to).map_err(|unknown| format!("{unknown} Or send it to {COORDINATOR} or {EVERYONE}."))?;
        }
        self.messages.push(TeamMessage { from: from.to_owned(), to: to.to_owned(), text });
        Ok(())
    }

    pub(crate) fn unread(&self, reader: &str) -> impl Iterator<Item = &TeamMessage> {
        let new = self.messages.iter().skip(self.delivered.get(reader).copied().unwrap_or_default());
        new.filter(move |message| message.from != reader && (message.to == reader || message.to == EVERYONE))
    }

    pub(crate) fn deliver(&mut self, reader: &str) -> Vec<TeamMessage> {
        let unread = self.unread(reader).cloned().collect();
        self.delivered.insert(reader.to_owned(), self.messages.len());
        unread
    }
}
