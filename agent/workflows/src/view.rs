//! A goal in words: for its agents, for a screen, and as a report.

mod briefing;
mod markdown;
mod report;
mod status;

pub(crate) use self::briefing::{briefing, request};
pub(crate) use self::report::{file_stem, pictures, report};
pub(crate) use self::status::status;
use helve_conversation::GoalKind;

use crate::state::{Coverage, Goal, listed};

/// What has been verified, and no more.
pub(crate) fn achievement(goal: &Goal) -> String {
    let Goal { kind, ledger, .. } = goal;
    let altered =
        ledger.altered_tests().into_iter().filter(|_| *kind == GoalKind::Developer).collect::<Vec<_>>().join(", ");
    let altered = if altered.is_empty() {
        altered
    } else {
        format!(" Tests that were there have been changed, so read them: {altered}.")
    };
    let strayed =
        if ledger.strays.is_empty() { "" } else { " A command changed files outside its scope: see the report." };
    verified(goal) + &altered + strayed
}

fn verified(Goal { kind, findings, plan, ledger, .. }: &Goal) -> String {
    let bugs = count(findings.standing_bugs().count(), "bug");
    let titles: Vec<String> =
        findings.standing_bugs().map(|bug| format!("{} ({:.60})", bug.id, bug.report.title)).collect();
    let covered = |is_gap: bool| {
        let areas = findings.areas.iter().map(|area| &area.coverage);
        areas.filter(|one| !matches!(one, Coverage::Unchecked) && matches!(one, Coverage::Gap { .. }) == is_gap).count()
    };
    let gaps =
        if covered(true) == 0 { String::new() } else { format!(" Not covered: {}.", count(covered(true), "area")) };
    let checks = count(covered(false), "check");
    match kind {
        GoalKind::Tester => format!("Verified: {bugs} reproduced, and {checks} run.{gaps}"),
        GoalKind::Developer => {
            let excused = findings.areas.iter().filter(|area| findings.excuse(area, ledger).is_some()).count();
            let checks = count(covered(false) - excused, "check");
            let others = listed(findings.others.iter().map(|other| other.id.to_string()));
            let others = if others.is_empty() { others } else { format!(" Still open: {others}.") };
            let fixed = titles.join(", ");
            format!(
                "Verified: {bugs} failed before the fix and not after, and {checks} passed.{gaps} Fixed: {fixed}.{others}"
            )
        }
        GoalKind::Ultra if plan.components.is_empty() => {
            "It was a question, so nothing was changed or verified.".to_owned()
        }
        GoalKind::Ultra => format!(
            "Verified: {} passed all checks, integration and review.",
            count(plan.components.len(), "component")
        ),
    }
}

fn count(number: usize, noun: &str) -> String {
    helve_wording::count(number, noun, &format!("{noun}s"))
}
