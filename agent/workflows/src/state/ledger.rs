//! What the gate has seen of a goal: evidence, edits, and whether there is progress.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use helve_browser::Audit;
use helve_workspace::Digest;
use serde::{Deserialize, Serialize};

use super::{Edit, Files, Scope};

pub(crate) const MAX_STALLED_TURNS: u32 = 3;
const KEPT_OUTPUT_BYTES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EvidenceId(usize);

impl fmt::Display for EvidenceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "E{}", self.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) proof: Proof,
    /// Its start and its end.
    pub(crate) output: String,
    pub(crate) concerns: Scope,
    /// The digest of the files that it concerns, at the time.
    pub(crate) fingerprint: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(crate) enum Proof {
    /// With no status, it timed out or was killed.
    Command {
        command: String,
        status: Option<i32>,
    },
    Trace {
        tool: String,
    },
    /// With a picture for each screen, among the stored contents.
    Screenshot {
        page: String,
        audit: Audit,
        pictures: Vec<Digest>,
    },
}

impl Proof {
    pub(crate) fn has_passed(&self) -> bool {
        match self {
            Self::Command { status, .. } => *status == Some(0),
            Self::Screenshot { audit, .. } => audit.is_clean(),
            Self::Trace { .. } => false,
        }
    }

    /// A shell gives 126 or 127 for a program that it cannot run, which says nothing of the project.
    pub(crate) fn shows_failure(&self) -> bool {
        matches!(self, Self::Command { status, .. } if !matches!(status, Some(0 | 126 | 127)))
    }

    pub(crate) fn subject(&self) -> &str {
        match self {
            Self::Command { command: subject, .. }
            | Self::Trace { tool: subject }
            | Self::Screenshot { page: subject, .. } => subject,
        }
    }

    pub(crate) fn result(&self) -> String {
        match self {
            Self::Command { status: Some(status), .. } => format!("exit status {status}"),
            Self::Command { status: None, .. } => "timed out or was killed".to_owned(),
            Self::Trace { .. } => "debugger trace".to_owned(),
            Self::Screenshot { audit, .. } => format!("screenshots, faults: {}", audit.faults()),
        }
    }
}

/// Whether a command has the same result whatever the project does. It catches only obvious cases.
pub(crate) fn proves_nothing(command: &str) -> bool {
    let is_idle = |part: &str| {
        part.split_whitespace()
            .next()
            .is_none_or(|word| [":", "echo", "exit", "false", "printf", "true"].contains(&word))
    };
    !command.contains(['$', '`']) && command.split([';', '&', '|', '\n']).all(is_idle)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Ledger {
    evidence: Vec<Evidence>,
    /// The goal's own changes, in order. Those to one file are joined unless someone else changed it in between.
    pub(crate) edits: Vec<Edit>,
    /// Files that commands have generated. They do not count as part of the project.
    pub(crate) by_products: BTreeSet<String>,
    /// What file tools have written. These count even where git ignores them.
    pub(crate) written: BTreeSet<String>,
    /// What commands changed that was not their agent's to change.
    pub(crate) strays: Vec<String>,
    /// Each thing that has been achieved. Doing one again is no progress.
    milestones: BTreeSet<Digest>,
    #[serde(skip)]
    has_progressed: bool,
    #[serde(skip)]
    stalled_turns: u32,
    /// The workspace as it was last seen.
    #[serde(skip)]
    pub(crate) files: Files,
}

impl Ledger {
    pub(crate) fn record(&mut self, proof: Proof, output: &str, concerns: Scope) -> EvidenceId {
        let fingerprint = self.files.fingerprint(&concerns);
        self.achieve(&(proof.subject(), proof.result(), fingerprint));
        self.evidence.push(Evidence { proof, output: clipped(output.trim_end()), concerns, fingerprint });
        EvidenceId(self.evidence.len())
    }

    pub(crate) fn get(&self, id: EvidenceId) -> Option<&Evidence> {
        self.evidence.get(id.0.checked_sub(1)?)
    }

    /// The evidence with this name, if there is any.
    pub(crate) fn find(&self, name: &str) -> Option<EvidenceId> {
        let id = EvidenceId(name.trim().trim_start_matches(['E', 'e']).parse().ok()?);
        self.get(id).map(|_| id)
    }

    /// `None` if a file that it concerns has changed since.
    pub(crate) fn current(&self, id: EvidenceId) -> Option<&Proof> {
        let evidence = self.get(id)?;
        (self.files.fingerprint(&evidence.concerns) == evidence.fingerprint).then_some(&evidence.proof)
    }

    pub(crate) fn passes(&self, id: EvidenceId) -> bool {
        self.current(id).is_some_and(Proof::has_passed)
    }

    /// Tells a model why this evidence is not a pass.
    pub(crate) fn explain(&self, id: EvidenceId) -> String {
        match self.get(id) {
            Some(Evidence { proof, output, .. }) if !proof.has_passed() => {
                let quoted: String = output.lines().flat_map(|line| ["\n> ", line]).collect();
                format!("`{}` fails ({}, {id}):{quoted}", proof.subject(), proof.result())
            }
            Some(Evidence { proof, .. }) => {
                format!(
                    "`{}` passed ({id}), but files have changed since. A check must not change them.",
                    proof.subject()
                )
            }
            None => format!("There is no evidence {id}."),
        }
    }

    pub(crate) fn record_edit(&mut self, edit: Edit) {
        self.achieve(&(&edit.path, edit.after));
        self.by_products.remove(&edit.path);
        match self.edits.iter_mut().rfind(|earlier| earlier.path == edit.path) {
            Some(earlier) if earlier.after == edit.before => earlier.after = edit.after,
            _ => self.edits.push(edit),
        }
        self.edits.retain(|edit| edit.before != edit.after);
    }

    /// Drops an earlier goal's edits that are no longer in the files, so that this goal does not publish them.
    pub(crate) fn forget_undone_edits(&mut self) {
        let original: BTreeMap<String, _> =
            self.edits.iter().rev().map(|edit| (edit.path.clone(), edit.before)).collect();
        self.edits.retain(|edit| original.get(&edit.path) != Some(&self.files.digest(&edit.path)));
    }

    pub(crate) fn edited_paths(&self) -> BTreeSet<String> {
        self.edits.iter().map(|edit| edit.path.clone()).collect()
    }

    /// The tests that the goal has changed. A passing check proves less because of them.
    pub(crate) fn altered_tests(&self) -> BTreeSet<&str> {
        let is_new = |path: &str| self.edits.iter().any(|edit| edit.path == path && edit.before.is_none());
        self.edits.iter().filter(|edit| edit.is_test && !is_new(&edit.path)).map(|edit| edit.path.as_str()).collect()
    }

    pub(crate) fn achieve(&mut self, milestone: &impl Serialize) {
        self.has_progressed |= self.milestones.insert(Digest::of(serde_json::to_vec(milestone).unwrap_or_default()));
    }

    /// False if this was the last of too many turns in a row with no progress.
    pub(crate) fn end_turn(&mut self) -> bool {
        self.stalled_turns = if std::mem::take(&mut self.has_progressed) { 0 } else { self.stalled_turns + 1 };
        self.stalled_turns < MAX_STALLED_TURNS
    }

    /// What Helve's own reruns have done since the last turn is not the agent's progress.
    pub(crate) fn begin_turn(&mut self) {
        self.has_progressed = false;
    }
}

fn clipped(output: &str) -> String {
    if output.len() <= KEPT_OUTPUT_BYTES {
        return output.to_owned();
    }
    let head = output.floor_char_boundary(KEPT_OUTPUT_BYTES / 4);
    let tail = output.ceil_char_boundary(output.len() - (KEPT_OUTPUT_BYTES - head));
    format!("{}\n[…]\n{}", &output[..head], &output[tail..])
}
