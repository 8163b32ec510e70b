//! Tester's and Developer's records, and when each of them is done.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use helve_workspace::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EvidenceId, Ledger, Proof};

const MAX_BUGS: usize = 100;
const MAX_AREAS: usize = 100;
/// A command whose name contains one of these finds its tests by itself.
const RUNNERS: [&str; 7] = ["test", "spec", "jest", "mocha", "check", "tox", "phpunit"];
const RECIPES: [(&str, &str); 7] = [
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("make", "Makefile"),
    ("just", "justfile"),
    ("pytest", "pytest.ini"),
    ("tox", "tox.ini"),
];

/// It is never given to another bug in the same workspace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct BugId(u32);

impl BugId {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.trim().to_uppercase().strip_prefix("BUG-")?.parse().ok().map(Self)
    }
}

impl fmt::Display for BugId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BUG-{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

/// A bug in the words of whoever found it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BugReport {
    pub(crate) title: String,
    pub(crate) area: String,
    pub(crate) severity: Severity,
    /// A command that fails for as long as the bug is there.
    pub(crate) reproduction: String,
    pub(crate) expected: String,
    pub(crate) actual: String,
    pub(crate) proposed_fix: String,
    /// Traces and screenshots.
    pub(crate) support: Vec<EvidenceId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Bug {
    pub(crate) id: BugId,
    pub(crate) report: BugReport,
    pub(crate) failure: Failure,
    /// The latest run of its reproduction.
    pub(crate) run: EvidenceId,
    pub(crate) fix: Option<Fix>,
    /// Another goal found it, so this one cannot withdraw it.
    pub(crate) is_inherited: bool,
    /// Why it no longer counts.
    pub(crate) withdrawn: Option<String>,
}

/// The reproduction's failure before any fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) evidence: EvidenceId,
    product: Digest,
    /// The reproduction's own files. If one changes, a pass no longer proves a fix.
    pub(crate) pins: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fix {
    pub(crate) description: String,
    pub(crate) files: BTreeSet<String>,
}

/// A layer or a journey.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Area {
    pub(crate) name: String,
    pub(crate) coverage: Coverage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Coverage {
    Unchecked,
    /// `fails_for` are the bugs, of whatever area, that explain its failure.
    Check {
        command: String,
        run: EvidenceId,
        fails_for: Vec<BugId>,
    },
    Gap {
        reason: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Findings {
    pub(crate) areas: Vec<Area>,
    pub(crate) bugs: Vec<Bug>,
    /// The Tester goal that these bugs come from, if any.
    pub(crate) tester: Option<String>,
    /// The user has named a bug that is not recorded yet.
    pub(crate) awaits_bug: bool,
    /// The files that have changed since a fix was last recorded.
    pub(crate) touched: BTreeSet<String>,
    /// The workspace's bugs so far, with their reproductions.
    #[serde(skip)]
    pub(crate) known: BTreeMap<BugId, String>,
}

impl Failure {
    /// A command's own files are the tests and the goal's new files that it names, and its runner's configuration. If a
    /// test runner is given no file, all tests count.
    fn of(evidence: EvidenceId, command: &str, ledger: &Ledger) -> Self {
        let words: BTreeSet<&str> = command.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).collect();
        let is_named = |path: &str| {
            command.contains(path)
                || Path::new(path).file_prefix().is_some_and(|name| words.contains(&*name.to_string_lossy()))
        };
        let is_new = |path: &str| ledger.edits.iter().any(|edit| edit.path == path && edit.before.is_none());
        let files = ledger.files.iter();
        let mut own: Vec<_> =
            files.clone().filter(|(path, file)| (file.is_test || is_new(path)) && is_named(path)).collect();
        if own.is_empty() && words.iter().any(|word| RUNNERS.iter().any(|runner| word.contains(runner))) {
            own = files.clone().filter(|(_, file)| file.is_test).collect();
        }
        own.extend(
            files.filter(|(path, _)| RECIPES.iter().any(|(runner, recipe)| words.contains(runner) && path == recipe)),
        );
        let pins = own.into_iter().map(|(path, file)| (path.clone(), file.digest)).collect();
        Self { evidence, product: ledger.files.product_fingerprint(), pins }
    }

    fn changed_pin(&self, ledger: &Ledger) -> Option<&String> {
        self.pins.iter().find(|(path, digest)| ledger.files.digest(path) != Some(**digest)).map(|(path, _)| path)
    }
}

impl Bug {
    /// It failed before, the product has changed, the reproduction has not, and it passes now.
    pub(crate) fn check_fixed(&self, ledger: &Ledger) -> Result<(), String> {
        if let Some(path) = self.failure.changed_pin(ledger) {
            Err(format!("{path} has changed since its reproduction failed, so a pass proves nothing. Put it back."))
        } else if !ledger.passes(self.run) {
            Err(ledger.explain(self.run))
        } else if ledger.files.product_fingerprint() == self.failure.product {
            Err("its reproduction passes, though the product code is as it was when it failed. Find the cause.".into())
        } else if self.fix.is_none() {
            Err("its reproduction passes. Say what the cause and the fix were with record_fix.".to_owned())
        } else {
            Ok(())
        }
    }

    pub(crate) fn is_reproduced(&self, ledger: &Ledger) -> bool {
        ledger.current(self.run).is_some_and(Proof::shows_failure)
    }

    /// Takes the latest run as the failure before the fix, if it failed.
    fn renew_failure(&mut self, ledger: &Ledger) {
        if self.is_reproduced(ledger) {
            self.failure = Failure::of(self.run, &self.report.reproduction, ledger);
        }
    }
}

impl Findings {
    pub(crate) fn standing_bugs(&self) -> impl Iterator<Item = &Bug> {
        self.bugs.iter().filter(|bug| bug.withdrawn.is_none())
    }

    pub(crate) fn bug(&mut self, name: &str) -> Result<&mut Bug, String> {
        let ids: Vec<String> = self.standing_bugs().map(|bug| bug.id.to_string()).collect();
        let ids = if ids.is_empty() {
            "Record one with record_bug".to_owned()
        } else {
            format!("Use one of: {}", ids.join(", "))
        };
        let found = self.bugs.iter_mut().find(|bug| Some(bug.id) == BugId::parse(name) && bug.withdrawn.is_none());
        found.ok_or_else(|| format!("There is no bug {name:.40}. {ids}."))
    }

    pub(crate) fn area(&mut self, name: &str) -> Result<&mut Area, String> {
        let index = self.areas.iter().position(|area| area.name.eq_ignore_ascii_case(name)).unwrap_or(self.areas.len());
        if index == MAX_AREAS {
            return Err(format!("A goal has at most {MAX_AREAS} areas. Use one of those that it has."));
        } else if index == self.areas.len() {
            self.areas.push(Area { name: name.to_owned(), coverage: Coverage::Unchecked });
        }
        Ok(&mut self.areas[index])
    }

    /// `run` is the evidence of its reproduction. It replaces the bug `id`, or else one with the same reproduction and
    /// title.
    pub(crate) fn record_bug(
        &mut self,
        id: Option<BugId>,
        mut report: BugReport,
        run: EvidenceId,
        ledger: &Ledger,
    ) -> Result<BugId, String> {
        if !ledger.current(run).is_some_and(Proof::shows_failure) {
            let result = ledger.get(run).map(|evidence| evidence.proof.result()).unwrap_or_default();
            return Err(format!(
                "No bug was recorded: its reproduction gave {result}. \
                 It must run, and fail for as long as the bug is there."
            ));
        } else if self.bugs.len() >= MAX_BUGS {
            return Err(format!("A goal has at most {MAX_BUGS} bugs. Finish with those that it has."));
        }
        report.area.clone_from(&self.area(&report.area)?.name);
        let id = id.unwrap_or_else(|| self.id_for(&report));
        self.known.insert(id, report.reproduction.clone());
        let failure = Failure::of(run, &report.reproduction, ledger);
        self.bugs.retain(|bug| bug.id != id);
        self.bugs.push(Bug { id, report, failure, run, fix: None, is_inherited: false, withdrawn: None });
        self.bugs.sort_by_key(|bug| bug.id);
        self.awaits_bug = false;
        Ok(id)
    }

    /// One that an earlier goal found with the same command keeps its id.
    fn id_for(&self, report: &BugReport) -> BugId {
        let is_free = |id: BugId| self.bugs.iter().all(|bug| bug.id != id || bug.report.title == report.title);
        let earlier = self.known.iter().find(|(id, command)| **command == report.reproduction && is_free(**id));
        earlier.map_or_else(
            || BugId(self.known.keys().next_back().map_or(0, |last| last.0).saturating_add(1)),
            |(id, _)| *id,
        )
    }

    pub(crate) fn record_fix(&mut self, name: &str, description: String, ledger: &Ledger) -> Result<(), String> {
        // One change may fix several bugs.
        let mut files = if self.touched.is_empty() { ledger.edited_paths() } else { self.touched.clone() };
        let bug = self.bug(name)?;
        files.extend(bug.fix.take().into_iter().flat_map(|earlier| earlier.files));
        bug.fix = Some(Fix { description, files });
        bug.check_fixed(ledger).map_err(|problem| format!("{} is still open: {problem}", bug.id))?;
        self.touched.clear();
        Ok(())
    }

    /// The bug whose reproduction this file is part of.
    pub(crate) fn pinning(&self, path: &str) -> Option<BugId> {
        self.standing_bugs().find(|bug| bug.failure.pins.contains_key(path)).map(|bug| bug.id)
    }

    /// Every reproduction and check, once.
    pub(crate) fn commands(&self) -> Vec<String> {
        let checks = self.areas.iter().filter_map(|area| match &area.coverage {
            Coverage::Check { command, .. } => Some(command),
            _ => None,
        });
        let mut seen = BTreeSet::new();
        let all = self.standing_bugs().map(|bug| &bug.report.reproduction).chain(checks);
        all.filter(|command| seen.insert(*command)).cloned().collect()
    }

    pub(crate) fn record_run(&mut self, ran: &str, evidence: EvidenceId) {
        self.bugs.iter_mut().filter(|bug| bug.report.reproduction == ran).for_each(|bug| bug.run = evidence);
        for area in &mut self.areas {
            match &mut area.coverage {
                Coverage::Check { command, run, .. } if command == ran => *run = evidence,
                _ => {}
            }
        }
    }

    /// Records what fails before any fix, which a fix must then make pass. False if no bug reproduces.
    pub(crate) fn take_baseline(&mut self, ledger: &Ledger) -> bool {
        for bug in self.bugs.iter_mut().filter(|bug| bug.fix.is_none() && bug.withdrawn.is_none()) {
            bug.renew_failure(ledger);
            if ledger.get(bug.run).is_some_and(|evidence| evidence.proof.has_passed()) {
                bug.withdrawn = Some("Its reproduction no longer failed when Developer began.".to_owned());
            }
        }
        self.awaits_bug || self.standing_bugs().next().is_some()
    }

    /// What keeps Tester from being done.
    pub(crate) fn untested(&mut self, ledger: &Ledger) -> Vec<String> {
        self.bugs.iter_mut().for_each(|bug| bug.renew_failure(ledger));
        let mut problems = Vec::new();
        if self.commands().is_empty() {
            problems.push("Nothing has been checked. Call map_layers, and then record_check for each.".to_owned());
        }
        for bug in self.standing_bugs().filter(|bug| !bug.is_reproduced(ledger)) {
            problems
                .push(format!("{} does not reproduce as the files are now. Record it again, or withdraw it.", bug.id));
        }
        for Area { name, coverage } in &self.areas {
            let has_bug = |command: Option<&String>| {
                self.standing_bugs().any(|bug| bug.report.area == *name || Some(&bug.report.reproduction) == command)
            };
            match coverage {
                Coverage::Unchecked if !has_bug(None) => {
                    problems.push(format!("{name} is not covered. Call record_check, or record_gap if it cannot be."));
                }
                Coverage::Check { fails_for, .. } if self.standing_bugs().any(|bug| fails_for.contains(&bug.id)) => {}
                Coverage::Check { command, run, .. } if !ledger.passes(*run) && !has_bug(Some(command)) => {
                    let advice = "Record one, or name those that explain it in record_check's fails_for.";
                    problems.push(format!("{name} has no bug on record, yet {}\n{advice}", ledger.explain(*run)));
                }
                _ => {}
            }
        }
        problems
    }

    /// What keeps Developer from being done.
    pub(crate) fn unfixed(&self, ledger: &Ledger) -> Vec<String> {
        let is_missing = self.awaits_bug || self.standing_bugs().next().is_none();
        let missing = is_missing.then(|| "The bug is not on record. Call record_bug before you fix it.".to_owned());
        let open = self
            .standing_bugs()
            .filter_map(|bug| Some(format!("{} is open: {}", bug.id, bug.check_fixed(ledger).err()?)));
        let failing = self.areas.iter().filter_map(|Area { name, coverage }| match coverage {
            Coverage::Check { run, .. } if !ledger.passes(*run) => Some(format!("{name}: {}", ledger.explain(*run))),
            _ => None,
        });
        missing.into_iter().chain(open).chain(failing).collect()
    }

    /// Copies bugs and checks from `tester`. A check that fails because of a bug that is not `wanted` need not pass.
    pub(crate) fn inherit(&mut self, tester: &Self, wanted: &[BugId], left: &[BugId]) {
        self.bugs.extend(
            tester
                .bugs
                .iter()
                .filter(|bug| wanted.contains(&bug.id))
                .map(|bug| Bug { is_inherited: true, ..bug.clone() }),
        );
        self.areas.retain(|own| tester.areas.iter().all(|area| area.name != own.name));
        self.areas.extend(tester.areas.iter().cloned());
        for area in &mut self.areas {
            let Coverage::Check { command, fails_for, .. } = &area.coverage else { continue };
            let concerns = |bug: &&Bug| {
                bug.report.area == area.name || bug.report.reproduction == *command || fails_for.contains(&bug.id)
            };
            if let Some(other) = tester.bugs.iter().filter(concerns).find(|bug| left.contains(&bug.id)) {
                area.coverage =
                    Coverage::Gap { reason: format!("It has {}, which is not part of this goal.", other.id) };
            }
        }
    }
}
