//! A goal in words: for its agents, for a screen, and as a report.

mod board;
mod briefing;
mod markdown;
mod report;

pub(crate) use self::board::board;
pub(crate) use self::briefing::{briefing, request};
pub(crate) use self::report::{file_stem, pictures, report};
use crate::state::{Coverage, Goal, Kind};

/// What has been verified, and no more.
pub(crate) fn achievement(Goal { kind, findings, plan, .. }: &Goal) -> String {
    let bugs = count(findings.standing_bugs().count(), "bug");
    let covered = |is_gap: bool| {
        let areas = findings.areas.iter().map(|area| &area.coverage);
        areas.filter(|one| !matches!(one, Coverage::Unchecked) && matches!(one, Coverage::Gap { .. }) == is_gap).count()
    };
    let gaps =
        if covered(true) == 0 { String::new() } else { format!(" Not covered: {}.", count(covered(true), "area")) };
    let checks = count(covered(false), "check");
    match kind {
        Kind::Tester => format!("Verified: {bugs} reproduced, and {checks} run.{gaps}"),
        Kind::Developer => format!("Verified: {bugs} failed before the fix and not after, and {checks} passed.{gaps}"),
        Kind::Ultra if plan.components.is_empty() => {
            "It was a question, so nothing was changed or verified.".to_owned()
        }
        Kind::Ultra => format!(
            "Verified: {} passed all checks, integration and review.",
            count(plan.components.len(), "component")
        ),
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
