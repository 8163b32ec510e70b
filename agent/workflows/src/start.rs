//! Which goal a message starts, or goes on with.

mod bugs;

use std::time::Duration;

use helve_conversation::{GoalKind, GoalRequest, Standing};
use helve_workspace::Digest;
use jiff::Timestamp;

use self::bugs::WorkspaceBugs;
use crate::state::{BugId, Goal};

pub(crate) struct Start {
    pub(crate) goal: Goal,
    pub(crate) is_resumed: bool,
}

/// `earlier` are the workspace's goals, oldest first. `digest_now` is that of a file, if it exists.
pub(crate) fn choose(
    asked: &GoalRequest,
    earlier: &[Goal],
    digest_now: &dyn Fn(&str) -> Option<Digest>,
) -> Result<Start, String> {
    let bugs = WorkspaceBugs::of(earlier, digest_now);
    let resumed = resumed(asked, earlier, &bugs).cloned();
    let is_resumed = resumed.is_some();
    let mut goal = match (resumed, asked.kind) {
        (Some(goal), _) => goal,
        (None, Some(kind)) => {
            // Goals are ordered by this, and the clock may have been put back.
            let after_latest =
                earlier.last().and_then(|latest| latest.started.checked_add(Duration::from_micros(1)).ok());
            let started = after_latest.unwrap_or(Timestamp::MIN).max(Timestamp::now());
            Goal::new(format!("{:08x}", uuid::Uuid::new_v4().as_u128() >> 96), kind, started)
        }
        (None, None) => return Err("This conversation's goal is no longer stored. Start it again.".to_owned()),
    };
    if goal.kind == GoalKind::Developer {
        if !is_resumed || goal.standing == Standing::Verified {
            bugs.assign(&mut goal, &asked.request)?;
        }
        bugs.note_others(&mut goal);
    }
    goal.add_request(&asked.request);
    let made_before =
        earlier.iter().rev().find(|other| other.id != goal.id).map(|other| other.ledger.by_products.clone());
    goal.ledger
        .by_products
        .extend(made_before.into_iter().flatten().filter(|path| !goal.ledger.written.contains(path)));
    let known = earlier.iter().flat_map(|goal| &goal.findings.bugs);
    goal.findings.known = known.map(|bug| (bug.id, bug.report.reproduction.clone())).collect();
    goal.plan.renew();
    // A stored goal with no count has run once.
    goal.runs = goal.runs.max(is_resumed.into()).saturating_add(1);
    (goal.standing, goal.outcome) = (Standing::Running, String::new());
    Ok(Start { goal, is_resumed })
}

fn resumed<'a>(asked: &GoalRequest, earlier: &'a [Goal], bugs: &WorkspaceBugs<'_>) -> Option<&'a Goal> {
    let is_here = |goal: &Goal| Some(&goal.id) == asked.latest.as_ref();
    let Some(kind) = asked.kind else { return earlier.iter().find(|goal| is_here(goal)) };
    let latest = earlier.iter().rfind(|goal| goal.kind == kind)?;
    let is_same_request = asked.request.is_empty() || latest.requests.contains(&asked.request);
    let is_unfinished = latest.standing != Standing::Verified;
    let named = bugs::named_in(&asked.request);
    let goes_on = match kind {
        GoalKind::Tester => {
            is_unfinished && (is_same_request || (is_here(latest) && latest.standing == Standing::Running))
        }
        GoalKind::Ultra => {
            is_unfinished && (is_same_request || (is_here(latest) && !latest.plan.components.is_empty()))
        }
        GoalKind::Developer
            if earlier.iter().any(|goal| goal.kind == GoalKind::Tester && goal.started > latest.started) =>
        {
            false
        }
        GoalKind::Developer if is_unfinished && named.iter().any(|id| bugs.is_open(*id)) => is_about(latest, &named),
        GoalKind::Developer if is_unfinished => is_same_request || is_here(latest),
        GoalKind::Developer if bugs.is_undone(latest) => false,
        // More fixes go into the same pull request, and one that could not be opened is tried again.
        GoalKind::Developer => {
            is_here(latest) || (bugs.are_all_fixed() && asked.request.is_empty() && !latest.publication.is_complete)
        }
    };
    goes_on.then_some(latest)
}

/// Whether going on with `goal` means work on the `named` bugs, and on no other.
fn is_about(goal: &Goal, named: &[BugId]) -> bool {
    let bugs = || goal.findings.standing_bugs();
    named.iter().all(|id| bugs().any(|bug| bug.id == *id))
        && bugs().all(|bug| bug.fix.is_some() || named.contains(&bug.id))
}
