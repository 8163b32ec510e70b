//! The workspace's open bugs, whichever goal has recorded them.

use std::collections::{BTreeMap, BTreeSet};

use helve_conversation::Standing;
use helve_workspace::Digest;

use crate::state::{Bug, BugId, Goal, Kind};

pub(super) struct WorkspaceBugs<'a> {
    goals: &'a [Goal],
    /// The latest record of each, and the goal that has it.
    open: BTreeMap<BugId, (&'a Bug, &'a Goal)>,
    /// The Developer goals whose fixes have been taken back.
    undone: BTreeSet<&'a str>,
}

pub(super) fn named_in(request: &str) -> Vec<BugId> {
    words_of(request).filter_map(BugId::parse).collect()
}

fn words_of(request: &str) -> impl Iterator<Item = &str> {
    request.split(|c: char| !(c.is_alphanumeric() || c == '-')).filter(|word| !word.is_empty())
}

fn is_verified_fix(goal: &Goal) -> bool {
    goal.kind == Kind::Developer && goal.standing == Standing::Verified
}

impl<'a> WorkspaceBugs<'a> {
    pub(super) fn of(goals: &'a [Goal], digest_now: &dyn Fn(&str) -> Option<Digest>) -> Self {
        let undone = goals.iter().filter(|goal| goal.kind == Kind::Developer && goal.ledger.is_undone(digest_now));
        let mut bugs = Self { goals, open: BTreeMap::new(), undone: undone.map(|goal| goal.id.as_str()).collect() };
        for goal in goals {
            let is_settled = is_verified_fix(goal) && !bugs.is_undone(goal);
            for bug in &goal.findings.bugs {
                if is_settled || bug.withdrawn.is_some() {
                    bugs.open.remove(&bug.id);
                } else {
                    bugs.open.insert(bug.id, (bug, goal));
                }
            }
        }
        bugs
    }

    pub(super) fn is_open(&self, id: BugId) -> bool {
        self.open.contains_key(&id)
    }

    pub(super) fn are_all_fixed(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn is_undone(&self, goal: &Goal) -> bool {
        self.undone.contains(goal.id.as_str())
    }

    /// Gives a Developer goal the open bugs that `request` names, or else all of them.
    pub(super) fn assign(&self, goal: &mut Goal, request: &str) -> Result<(), String> {
        let named = named_in(request);
        // In a description, an id may be from the user's own tracker.
        let means_ours = named.len() == words_of(request).count() || named.iter().any(|id| self.is_open(*id));
        if let Some(unknown) = named.iter().find(|id| means_ours && !self.is_open(**id)) {
            let open: Vec<String> = self.open.keys().map(BugId::to_string).collect();
            let advice = if open.is_empty() {
                "Run /tester first".to_owned()
            } else {
                format!("Name one of {}", open.join(", "))
            };
            return Err(format!("There is no open bug {unknown}. {advice}, or describe the bug."));
        }
        let wanted: Vec<BugId> =
            self.open.keys().copied().filter(|id| named.is_empty() || named.contains(id)).collect();
        if wanted.is_empty() && request.is_empty() && goal.findings.bugs.is_empty() {
            return Err("There are no open bugs. Run /tester first, or describe the bug after /developer.".to_owned());
        }
        goal.findings.awaits_bug = wanted.is_empty() && !request.is_empty();
        goal.publication.is_complete = false;
        self.copy_into(goal, &wanted);
        Ok(())
    }

    fn copy_into(&self, Goal { findings, ledger, .. }: &mut Goal, wanted: &[BugId]) {
        let (taken, left): (Vec<_>, Vec<_>) = self.open.values().partition(|(bug, _)| wanted.contains(&bug.id));
        for &(bug, source) in &taken {
            let mut bug = bug.inherited(&source.ledger, ledger);
            bug.fix.take_if(|_| self.is_undone(source));
            findings.bugs.retain(|own| own.id != bug.id);
            findings.bugs.push(bug);
            findings.inherit_areas(&source.findings, &source.ledger, ledger);
        }
        findings.bugs.sort_by_key(|bug| bug.id);
        // The pull request gets the tests that were written on the way, but none that must still fail.
        let own_files = |bugs: &[(&'a Bug, &'a Goal)]| -> BTreeSet<&String> {
            bugs.iter().flat_map(|(bug, source)| bug.own_files(&source.ledger)).collect()
        };
        let (needed, failing) = (own_files(&taken), own_files(&left));
        let is_wanted = |path: &str| needed.iter().any(|own| *own == path) || failing.iter().all(|own| *own != path);
        let is_source =
            |goal: &&Goal| !is_verified_fix(goal) && goal.findings.bugs.iter().any(|bug| wanted.contains(&bug.id));
        self.goals.iter().rev().filter(is_source).for_each(|source| ledger.adopt_edits(&source.ledger, is_wanted));
    }

    /// Tells a Developer goal of the bugs that stay open beside it.
    pub(super) fn note_others(&self, goal: &mut Goal) {
        let is_other = |(bug, source): &&(&Bug, &Goal)| {
            goal.findings.bugs.iter().all(|own| own.id != bug.id) && (bug.fix.is_none() || self.is_undone(source))
        };
        let others = self.open.values().filter(is_other).map(|(bug, source)| bug.as_other(&source.ledger)).collect();
        goal.findings.others = others;
    }
}
