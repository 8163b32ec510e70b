//! What the gate has seen of a goal: evidence, edits, and whether there is progress.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use helve_browser::Audit;
use helve_wording::ends;
use helve_workspace::Digest;
use serde::{Deserialize, Serialize};

use super::{Edit, Files, Scope, TestResults};

pub(crate) const MAX_STALLED_TURNS: u32 = 3;
const BROKEN_PIPE: i32 = 141;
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
        /// `None` if it ran no runner that Helve knows, so that its status is all there is.
        #[serde(default)]
        tests: Option<TestResults>,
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
            Self::Command { status, tests, .. } => {
                *status == Some(0) && tests.as_ref().is_none_or(TestResults::are_good)
            }
            Self::Screenshot { audit, .. } => audit.is_clean(),
            Self::Trace { .. } => false,
        }
    }

    /// A test has failed, or else the command for a reason that is not its runner's.
    pub(crate) fn shows_failure(&self) -> bool {
        let Self::Command { status, tests, .. } = self else { return false };
        match (status, tests) {
            (_, Some(tests)) if !tests.failed.is_empty() => true,
            // A shell gives the last three for a program that it cannot run, or whose output was not read to its end.
            (Some(0 | 126 | 127 | BROKEN_PIPE), _) => false,
            // It hung or crashed.
            (None | Some(129..), _) => true,
            (_, tests) => tests.as_ref().is_none_or(TestResults::are_good),
        }
    }

    pub(crate) fn tests(&self) -> Option<&TestResults> {
        if let Self::Command { tests, .. } = self { tests.as_ref() } else { None }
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
            Self::Command { status: Some(BROKEN_PIPE), .. } => "ended by a pipe that closed early".to_owned(),
            Self::Command { status: Some(status), tests: Some(tests), .. } => format!("exit status {status}, {tests}"),
            Self::Command { status: Some(status), .. } => format!("exit status {status}"),
            Self::Command { status: None, .. } => "timed out or was killed".to_owned(),
            Self::Trace { .. } => "debugger trace".to_owned(),
            Self::Screenshot { audit, .. } => format!("screenshots, faults: {}", audit.faults()),
        }
    }
}

/// Why a command would have the same status whatever the project does, as the end of a sentence.
pub(crate) fn why_no_check(command: &str) -> Option<&'static str> {
    let is_idle = |words: &Vec<helve_shell::Word>| {
        words[0].program().is_some_and(|name| [":", "echo", "exit", "false", "printf", "true"].contains(&name))
    };
    if !command.contains('[') && helve_shell::invocations(command).iter().all(is_idle) {
        Some("does not touch the project. Give one that tests it")
    } else {
        helve_shell::hides_failure(command, helve_process::platform::has_pipefail())
            .then_some("succeeds even if its test fails. Leave out what hides the failure")
    }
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

    /// Copies a piece of another goal's evidence.
    pub(crate) fn adopt(&mut self, other: &Self, id: EvidenceId) -> EvidenceId {
        let Some(evidence) = other.get(id) else { return EvidenceId(0) };
        self.evidence.push(evidence.clone());
        EvidenceId(self.evidence.len())
    }

    /// Takes those of an earlier goal's edits that are `wanted`, and that it does not have.
    pub(crate) fn adopt_edits(&mut self, earlier: &Self, is_wanted: impl Fn(&str) -> bool) {
        let is_new = |edit: &Edit| self.edits.iter().all(|own| (&own.path, own.before) != (&edit.path, edit.before));
        let edits: Vec<Edit> =
            earlier.edits.iter().filter(|edit| is_wanted(&edit.path) && is_new(edit)).cloned().collect();
        self.edits.splice(..0, edits);
        self.written.extend(earlier.written.iter().cloned());
    }

    pub(crate) fn tests_of(&self, id: EvidenceId) -> Option<&TestResults> {
        self.get(id)?.proof.tests()
    }

    /// Says which of `names` have not passed in `run`.
    pub(crate) fn lacks<'a>(&self, run: EvidenceId, names: impl IntoIterator<Item = &'a String>) -> Option<String> {
        let fates = self.tests_of(run).unwrap_or(&TestResults::default()).not_passed(names)?;
        let command = self.get(run)?.proof.subject();
        Some(format!("in `{command}` ({run}), {fates}. Each test that ran before must run and pass."))
    }

    /// The start and the end of its output, as a quotation.
    pub(crate) fn quote(&self, id: EvidenceId) -> String {
        self.get(id).iter().flat_map(|evidence| evidence.output.lines()).flat_map(|line| ["\n> ", line]).collect()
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
            Some(Evidence { proof, .. }) if !proof.has_passed() => {
                format!("`{}` fails ({}, {id}):{}", proof.subject(), proof.result(), self.quote(id))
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

    /// Drops the edits that are no longer in the files, so that the goal does not publish them.
    pub(crate) fn forget_undone_edits(&mut self) {
        let original: BTreeMap<String, _> =
            self.edits.iter().rev().map(|edit| (edit.path.clone(), edit.before)).collect();
        self.edits.retain(|edit| original.get(&edit.path) != Some(&self.files.digest(&edit.path)));
    }

    pub(crate) fn edited_paths(&self) -> BTreeSet<String> {
        self.edits.iter().map(|edit| edit.path.clone()).collect()
    }

    pub(crate) fn has_created(&self, path: &str) -> bool {
        self.edits.iter().any(|edit| edit.path == path && edit.before.is_none())
    }

    /// The tests that the goal has changed. A passing check proves less because of them.
    pub(crate) fn altered_tests(&self) -> BTreeSet<&str> {
        self.edits
            .iter()
            .filter(|edit| edit.is_test && !self.has_created(&edit.path))
            .map(|edit| edit.path.as_str())
            .collect()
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
    let (head, tail) = ends(output, KEPT_OUTPUT_BYTES);
    format!("{head}\n[…]\n{tail}")
}
