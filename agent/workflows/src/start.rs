//! Which goal a message starts, or goes on with.

use std::time::Duration;

use helve_conversation::{GoalKind, GoalRequest, Standing};
use jiff::Timestamp;

use crate::state::{Bug, BugId, Goal, Kind};

pub(crate) struct Start {
    pub(crate) goal: Goal,
    pub(crate) is_resumed: bool,
}

/// `earlier` are the workspace's goals, oldest first.
pub(crate) fn choose(asked: &GoalRequest, earlier: Vec<Goal>) -> Result<Start, String> {
    let resumed = resumed(asked, &earlier).cloned();
    let is_resumed = resumed.is_some();
    let mut goal = match (resumed, asked.kind.map(kind_of)) {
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
    if goal.kind == Kind::Developer && (!is_resumed || goal.standing == Standing::Verified) {
        take_findings(&mut goal, &asked.request, &earlier)?;
    }
    goal.add_request(&asked.request);
    let made_before =
        earlier.iter().rev().find(|other| other.id != goal.id).map(|other| other.ledger.by_products.clone());
    goal.ledger
        .by_products
        .extend(made_before.into_iter().flatten().filter(|path| !goal.ledger.written.contains(path)));
    let bugs = earlier.into_iter().flat_map(|goal| goal.findings.bugs);
    goal.findings.known = bugs.map(|bug| (bug.id, bug.report.reproduction)).collect();
    goal.plan.renew();
    (goal.standing, goal.outcome) = (Standing::Running, String::new());
    Ok(Start { goal, is_resumed })
}

fn kind_of(kind: GoalKind) -> Kind {
    match kind {
        GoalKind::Tester => Kind::Tester,
        GoalKind::Developer => Kind::Developer,
        GoalKind::Ultra => Kind::Ultra,
    }
}

fn resumed<'a>(asked: &GoalRequest, earlier: &'a [Goal]) -> Option<&'a Goal> {
    let is_here = |goal: &Goal| Some(&goal.id) == asked.latest.as_ref();
    let Some(kind) = asked.kind.map(kind_of) else { return earlier.iter().find(|goal| is_here(goal)) };
    let latest = earlier.iter().rfind(|goal| goal.kind == kind)?;
    let is_same_request = asked.request.is_empty() || latest.requests.contains(&asked.request);
    let is_unfinished = latest.standing != Standing::Verified;
    let goes_on = match kind {
        Kind::Tester => is_unfinished && (is_same_request || (is_here(latest) && latest.standing == Standing::Running)),
        Kind::Ultra => is_unfinished && (is_same_request || (is_here(latest) && !latest.plan.components.is_empty())),
        Kind::Developer if earlier.iter().any(|goal| goal.kind == Kind::Tester && goal.started > latest.started) => {
            false
        }
        Kind::Developer if is_unfinished => is_same_request || is_here(latest),
        // More fixes go into the same pull request, and one that could not be opened is tried again.
        Kind::Developer => match open_findings(earlier, &[]) {
            Some((tester, _)) => is_here(latest) && latest.findings.tester.as_ref() == Some(&tester.id),
            None => is_here(latest) || (asked.request.is_empty() && !latest.publication.is_complete),
        },
    };
    goes_on.then_some(latest)
}

/// The latest Tester goal with bugs that no Developer has fixed, and those bugs. If bugs are `named`, the goal must
/// have one of them.
fn open_findings<'a>(earlier: &'a [Goal], named: &[BugId]) -> Option<(&'a Goal, Vec<BugId>)> {
    let mut settled = Vec::new();
    for goal in earlier.iter().rev() {
        let open: Vec<BugId> =
            goal.findings.standing_bugs().map(|bug| bug.id).filter(|id| !settled.contains(id)).collect();
        if goal.kind == Kind::Tester && open.iter().any(|id| named.is_empty() || named.contains(id)) {
            return Some((goal, open));
        }
        let is_settled = |bug: &&Bug| goal.standing == Standing::Verified || bug.withdrawn.is_some();
        settled.extend(goal.findings.bugs.iter().filter(is_settled).map(|bug| bug.id));
    }
    None
}

fn take_findings(goal: &mut Goal, request: &str, earlier: &[Goal]) -> Result<(), String> {
    let named: Vec<BugId> =
        request.split(|c: char| !(c.is_alphanumeric() || c == '-')).filter_map(BugId::parse).collect();
    // Evidence is numbered per ledger, so a goal that has begun can only add bugs from the same Tester goal.
    let found = open_findings(earlier, &named)
        .filter(|(tester, _)| goal.findings.bugs.is_empty() || goal.findings.tester.as_ref() == Some(&tester.id));
    let (tester, open) = found.map_or((None, Vec::new()), |(tester, open)| (Some(tester), open));
    let (wanted, left): (Vec<BugId>, Vec<BugId>) = open.iter().partition(|id| named.is_empty() || named.contains(id));
    match tester {
        Some(tester) => {
            if goal.findings.bugs.is_empty() {
                (goal.ledger, goal.findings.tester) = (tester.ledger.clone(), Some(tester.id.clone()));
            }
            goal.findings.inherit(&tester.findings, &wanted, &left);
        }
        None if BugId::parse(request.trim()).is_some() => {
            return Err(format!("There is no open bug {}. Run /tester first, or describe the bug.", request.trim()));
        }
        None if !request.is_empty() => goal.findings.awaits_bug = true,
        None if goal.findings.bugs.is_empty() => {
            return Err("There are no open bugs. Run /tester first, or describe the bug after /developer.".to_owned());
        }
        None => {}
    }
    goal.publication.is_complete = false;
    Ok(())
}
