//! Tester's and Developer's records, and when each of them is done.

use std::collections::{BTreeMap, BTreeSet};

use helve_workspace::Digest;
use serde::{Deserialize, Serialize};

use super::bug::{Failure, Fix};
use super::{Bug, BugId, BugReport, Edit, EvidenceId, Ledger, OtherBug, Proof};

const MAX_BUGS: usize = 100;
const MAX_AREAS: usize = 100;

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
        /// Its run before Developer's changes.
        #[serde(default)]
        baseline: Option<EvidenceId>,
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
    #[serde(default)]
    pub(crate) others: Vec<OtherBug>,
    /// The user has named a bug that is not recorded yet.
    pub(crate) awaits_bug: bool,
    /// The files that have changed since a fix was last recorded.
    pub(crate) touched: BTreeSet<String>,
    #[serde(default)]
    last_fixed: Option<BugId>,
    /// Those of `touched`, as they were when that fix was recorded.
    #[serde(default, rename = "untouched")]
    before_edits: BTreeMap<String, Option<Digest>>,
    /// Bugs have just been taken over from other goals.
    #[serde(skip)]
    pub(crate) has_new_bugs: bool,
    /// The workspace's bugs so far, with their reproductions.
    #[serde(skip)]
    pub(crate) known: BTreeMap<BugId, String>,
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
        let name = name.trim();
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
            let needed = if ledger.tests_of(run).is_some() { "A test must be loaded, run" } else { "It must run" };
            return Err(format!(
                "No bug was recorded: its reproduction gave {result}. {needed}, and fail for as long as the bug is there.{}",
                ledger.quote(run)
            ));
        } else if self.bugs.len() >= MAX_BUGS {
            return Err(format!("A goal has at most {MAX_BUGS} bugs. Finish with those that it has."));
        }
        report.area.clone_from(&self.area(&report.area)?.name);
        let id = id.unwrap_or_else(|| self.id_for(&report));
        if self.bugs.iter().any(|bug| bug.id == id && bug.is_inherited)
            || self.others.iter().any(|other| other.id == id)
        {
            return Err(format!("That is on record already, as {id}. For another bug, give another reproduction."));
        }
        self.known.insert(id, report.reproduction.clone());
        let failure = Failure::of(run, &report.reproduction, ledger);
        self.bugs.retain(|bug| bug.id != id);
        self.bugs.push(Bug {
            id,
            report,
            failure,
            run,
            fix: None,
            is_inherited: false,
            was_attempted: false,
            withdrawn: None,
        });
        self.bugs.sort_by_key(|bug| bug.id);
        self.awaits_bug = false;
        Ok(id)
    }

    /// One that an earlier goal found with the same command keeps its id.
    fn id_for(&self, report: &BugReport) -> BugId {
        let is_free = |id: BugId| self.bugs.iter().all(|bug| bug.id != id || bug.report.title == report.title);
        let earlier = self.known.iter().find(|(id, command)| **command == report.reproduction && is_free(**id));
        earlier.map_or_else(|| self.known.keys().next_back().copied().unwrap_or_default().next(), |(id, _)| *id)
    }

    pub(crate) fn note_edit(&mut self, edit: &Edit) {
        self.touched.insert(edit.path.clone());
        self.before_edits.entry(edit.path.clone()).or_insert(edit.before);
    }

    pub(crate) fn record_fix(&mut self, name: &str, description: String, ledger: &Ledger) -> Result<(), String> {
        let mut files: BTreeSet<String> =
            self.touched.iter().filter(|path| self.pinning(path).is_none()).cloned().collect();
        let mut before = self.before_edits.clone();
        before.retain(|path, digest| ledger.files.digest(path) != *digest);
        files.retain(|path| before.contains_key(path) || !self.before_edits.contains_key(path));
        if files.is_empty() {
            // One change may fix several bugs.
            let last = self.bugs.iter().find(|bug| Some(bug.id) == self.last_fixed).and_then(|bug| bug.fix.as_ref());
            let product = || ledger.edits.iter().filter(|edit| !edit.is_test).map(|edit| edit.path.clone()).collect();
            (files, before) = last.map_or_else(|| (product(), before), |fix| (fix.files.clone(), fix.before.clone()));
        }
        let bug = self.bug(name)?;
        let earlier = bug.fix.replace(Fix { description, files, before });
        if let Err(problem) = bug.check_fixed(ledger) {
            bug.fix = earlier;
            return Err(format!("{} is still open: {problem}", bug.id));
        }
        if let Some((fix, earlier)) = bug.fix.as_mut().zip(earlier) {
            fix.files.extend(earlier.files);
            fix.before.extend(earlier.before);
        }
        self.last_fixed = Some(bug.id);
        self.touched.clear();
        self.before_edits.clear();
        Ok(())
    }

    /// What the goal has changed for a bug, and not changed back: its fix, and its reproduction.
    pub(crate) fn files_touched(&self, bug: &Bug, ledger: &Ledger) -> BTreeSet<String> {
        let fixed = bug.fix.iter().flat_map(|fix| &fix.files);
        let since = self.touched.iter().filter(|path| self.last_fixed == Some(bug.id) && self.pinning(path).is_none());
        let is_alone = self.bugs.len() == 1 && self.others.is_empty();
        let own = bug.failure.pins.keys().filter(|_| is_alone).chain(bug.own_files(ledger));
        let edited = ledger.edited_paths();
        fixed.chain(since).chain(own).filter(|path| edited.contains(*path)).cloned().collect()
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
            let gone = bug.own_files(ledger).find(|path| ledger.files.digest(path).is_none()).cloned();
            if let Some(path) = gone {
                bug.withdrawn = Some(format!("{path}, which reproduced it, was gone when Developer began."));
            } else if bug.is_gone(ledger) {
                bug.withdrawn = Some("Its reproduction no longer failed when Developer began.".to_owned());
            } else {
                bug.renew_failure(ledger);
            }
        }
        self.awaits_bug || self.standing_bugs().next().is_some()
    }

    /// The tests that a check runs now must still pass after Developer's work.
    pub(crate) fn take_check_baselines(&mut self) {
        for area in &mut self.areas {
            if let Coverage::Check { run, baseline, .. } = &mut area.coverage {
                baseline.get_or_insert(*run);
            }
        }
    }

    pub(crate) fn renew_failures(&mut self, ledger: &Ledger) {
        self.bugs.iter_mut().for_each(|bug| bug.renew_failure(ledger));
    }

    /// What keeps Tester from being done.
    pub(crate) fn untested(&self, ledger: &Ledger) -> Vec<String> {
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
        let failing =
            self.areas.iter().filter_map(|area| Some(format!("{}: {}", area.name, self.problem_of(area, ledger)?)));
        missing.into_iter().chain(open).chain(failing).collect()
    }

    /// Why Developer cannot accept the latest run of an area's check.
    pub(crate) fn problem_of(&self, area: &Area, ledger: &Ledger) -> Option<String> {
        let Coverage::Check { run, baseline, .. } = &area.coverage else { return None };
        let is_excused = self.excuse(area, ledger).is_some();
        if !is_excused && ledger.current(*run).is_none_or(Proof::shows_failure) {
            return Some(ledger.explain(*run));
        }
        let before = baseline.and_then(|baseline| ledger.tests_of(baseline)).into_iter();
        let needed =
            before.flat_map(|tests| tests.passed.iter().chain(tests.failed.iter().filter(move |_| !is_excused)));
        ledger.lacks(*run, needed).or_else(|| (!is_excused && !ledger.passes(*run)).then(|| ledger.explain(*run)))
    }

    /// A bug that is not this goal's, and that explains why the area's check fails.
    pub(crate) fn excuse(&self, Area { name, coverage }: &Area, ledger: &Ledger) -> Option<BugId> {
        let Coverage::Check { command, run, fails_for, baseline } = coverage else { return None };
        // One that passed at first has been broken by this goal.
        ledger.get(baseline.unwrap_or(*run)).filter(|evidence| evidence.proof.shows_failure())?;
        let proof = ledger.current(*run).filter(|proof| proof.shows_failure())?;
        let failed = proof.tests().map(|tests| &tests.failed).filter(|failed| !failed.is_empty());
        let owner = |test: &String| self.others.iter().find(|other| other.failing_tests.contains(test));
        let by_tests = failed.filter(|failed| failed.iter().all(|test| owner(test).is_some()));
        let is_about = |OtherBug { id, report, .. }: &&OtherBug| {
            report.area == *name || report.reproduction == *command || fails_for.contains(id)
        };
        by_tests
            .and_then(|failed| owner(failed.first()?))
            .or_else(|| self.others.iter().find(is_about))
            .map(|other| other.id)
    }

    /// Copies the areas of the goal that a bug comes from. A check that it has already stays.
    pub(crate) fn inherit_areas(&mut self, earlier: &Self, from: &Ledger, into: &mut Ledger) {
        for Area { name, coverage } in &earlier.areas {
            let Ok(own @ Area { coverage: Coverage::Unchecked | Coverage::Gap { .. }, .. }) = self.area(name) else {
                continue;
            };
            own.coverage = coverage.clone();
            if let Coverage::Check { run, baseline, .. } = &mut own.coverage {
                (*run, *baseline) = (into.adopt(from, *run), None);
            }
        }
    }
}
