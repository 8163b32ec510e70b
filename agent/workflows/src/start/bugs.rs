//! The workspace's open bugs, whichever goal has recorded them.

use std::collections::{BTreeMap, BTreeSet};

use helve_conversation::{GoalKind, Standing};
use helve_workspace::Digest;

use crate::state::{Bug, BugId, Goal};

pub(super) struct WorkspaceBugs<'a> {
    goals: &'a [Goal],
    /// The latest record of each, and the goal that has it.
    open: BTreeMap<BugId, (&'a Bug, &'a Goal)>,
    /// The fixes that have been taken back, each with its goal's id.
    undone: BTreeSet<(&'a str, BugId)>,
}

pub(super) fn named_in(request: &str) -> Vec<BugId> {
    words_of(request).filter_map(BugId::parse).collect()
}

fn words_of(request: &str) -> impl Iterator<Item = &str> {
    request.split(|c: char| !(c.is_alphanumeric() || c == '-')).filter(|word| !word.is_empty())
}

fn is_verified_fix(goal: &Goal) -> bool {
    goal.kind == GoalKind::Developer && goal.standing == Standing::Verified
}

impl<'a> WorkspaceBugs<'a> {
    pub(super) fn of(goals: &'a [Goal], digest_now: &dyn Fn(&str) -> Option<Digest>) -> Self {
        let mut bugs = Self { goals, open: BTreeMap::new(), undone: BTreeSet::new() };
        for goal in goals {
            for bug in &goal.findings.bugs {
                let is_undone = bug.is_undone(&goal.ledger, digest_now);
                bugs.undone.extend(is_undone.then_some((goal.id.as_str(), bug.id)));
                if (is_verified_fix(goal) && !is_undone) || bug.withdrawn.is_some() {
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
        self.undone.iter().any(|(id, _)| *id == goal.id)
    }

    fn has_fix(&self, bug: &Bug, goal: &Goal) -> bool {
        bug.fix.is_some() && !self.undone.contains(&(goal.id.as_str(), bug.id))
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
            let has_fix = self.has_fix(bug, source);
            let mut bug = bug.inherited(&source.ledger, ledger);
            bug.fix.take_if(|_| !has_fix);
            bug.was_attempted = source.kind == GoalKind::Developer;
            findings.has_new_bugs = true;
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
            goal.findings.bugs.iter().all(|own| own.id != bug.id) && !self.has_fix(bug, source)
        };
        let others = self.open.values().filter(is_other).map(|(bug, source)| bug.as_other(&source.ledger)).collect();
        goal.findings.others = others;
    }
}
