//! A goal as a tree of rows.

use helve_conversation::{GoalKind, GoalStatus, Report, Standing, StatusRow};

use crate::state::{Area, Bug, Component, Coverage, Goal, Ledger, OtherBug, Plan, Progress, Proof};

const MAX_MESSAGES: usize = 20;

pub(crate) fn status(goal: &Goal, report: Option<Report>) -> GoalStatus {
    let rows = rows(goal);
    let summary = match goal.standing {
        Standing::Running if goal.kind != GoalKind::Ultra => first_line(&goal.request()),
        Standing::Running if rows.is_empty() => "Planning".to_owned(),
        Standing::Running => {
            let done = goal.plan.components.iter().filter(|component| component.progress == Progress::Verified);
            format!("{} of {} verified", done.count(), goal.plan.components.len())
        }
        Standing::Failed => format!("Blocked: {}", first_line(&goal.outcome).trim_end_matches(" Still open:")),
        _ => first_line(&goal.outcome),
    };
    let messages = goal.plan.messages[goal.plan.messages.len().saturating_sub(MAX_MESSAGES)..].to_vec();
    GoalStatus {
        id: goal.id.clone(),
        title: goal.title().to_owned(),
        standing: goal.standing,
        summary,
        rows,
        messages,
        report,
    }
}

pub(super) fn rows(goal: &Goal) -> Vec<StatusRow> {
    let mut rows = Vec::new();
    for area in &goal.findings.areas {
        let own = goal.findings.bugs.iter().filter(|bug| bug.report.area == area.name);
        let others = goal.findings.others.iter().filter(|other| other.report.area == area.name);
        let of_other =
            |other: &OtherBug| (Standing::Failed, format!("open, not part of this goal: {}", other.report.title));
        let bug_rows: Vec<StatusRow> = own
            .map(|bug| row(1, &bug.id.to_string(), of_bug(bug, goal)))
            .chain(others.map(|other| row(1, &other.id.to_string(), of_other(other))))
            .collect();
        rows.extend([row(0, &area.name, of_area(area, &bug_rows, goal))].into_iter().chain(bug_rows));
    }
    if !goal.plan.components.is_empty() {
        add_components(&mut rows, &goal.plan, None, 0);
        rows.extend(closing_stages(goal));
    }
    rows
}

fn row(depth: usize, name: &str, (standing, detail): (Standing, String)) -> StatusRow {
    StatusRow { depth, name: first_line(name), standing, detail: first_line(&detail) }
}

/// An area is green only if none of its bugs is open.
fn of_area(area: &Area, bugs: &[StatusRow], Goal { findings, ledger, .. }: &Goal) -> (Standing, String) {
    let has = |standing| bugs.iter().any(|bug| bug.standing == standing).then_some(standing);
    let open = has(Standing::Failed).or(has(Standing::Waiting));
    match &area.coverage {
        Coverage::Check { command, run, .. } => match ledger.current(*run).map(Proof::has_passed) {
            None => (Standing::Waiting, format!("stale: {command}")),
            Some(false) => (Standing::Failed, format!("fails: {command}")),
            Some(true) if findings.problem_of(area, ledger).is_some() => {
                (Standing::Failed, format!("lacks tests: {command}"))
            }
            Some(true) => (open.unwrap_or(Standing::Verified), format!("passes: {command}")),
        },
        Coverage::Gap { reason } => (Standing::Uncovered, format!("not covered: {reason}")),
        Coverage::Unchecked => match open.or(has(Standing::Verified)) {
            Some(standing) => (standing, String::new()),
            None => (Standing::Waiting, "not checked".to_owned()),
        },
    }
}

fn of_bug(bug: &Bug, goal: &Goal) -> (Standing, String) {
    let (standing, word) = bug_standing(bug, &goal.ledger);
    (standing, format!("{word}, {:?}: ", bug.report.severity).to_lowercase() + &bug.report.title)
}

pub(super) fn bug_standing(bug: &Bug, ledger: &Ledger) -> (Standing, &'static str) {
    match (&bug.withdrawn, &bug.fix) {
        (Some(_), _) => (Standing::Uncovered, "withdrawn"),
        _ if bug.check_fixed(ledger).is_ok() => (Standing::Verified, "fixed"),
        (_, Some(_)) if ledger.current(bug.run).is_none() => (Standing::Waiting, "stale"),
        _ => (Standing::Failed, "open"),
    }
}

/// Each stands below the last of those that it depends on.
fn add_components(rows: &mut Vec<StatusRow>, plan: &Plan, parent: Option<&String>, depth: usize) {
    for component in &plan.components {
        let ids = plan.components.iter().map(|other| &other.spec.id);
        if ids.rev().find(|id| component.spec.depends_on.contains(id)) == parent {
            rows.push(row(depth, &component.spec.id, of_component(component, plan)));
            add_components(rows, plan, Some(&component.spec.id), depth + 1);
        }
    }
}

pub(super) fn of_component(
    Component { spec, progress, reopenings, .. }: &Component,
    plan: &Plan,
) -> (Standing, String) {
    let unmet =
        spec.depends_on.iter().filter(|id| plan.get(id).is_some_and(|other| other.progress != Progress::Verified));
    let unmet: Vec<&str> = unmet.map(String::as_str).collect();
    let (standing, state) = match progress {
        Progress::Waiting if !unmet.is_empty() => (Standing::Waiting, format!("waits for {}", unmet.join(", "))),
        Progress::Waiting if plan.waits_for_pilot(&spec.id) => (Standing::Waiting, "waits for the pilot".to_owned()),
        Progress::Waiting => (Standing::Waiting, "waits for a worker".to_owned()),
        Progress::Working => (Standing::Running, format!("working on {}", spec.scope)),
        Progress::Verified => (Standing::Verified, "verified".to_owned()),
        Progress::Stale => (Standing::Waiting, "to be checked again".to_owned()),
        Progress::Rechecking => (Standing::Running, "being checked again".to_owned()),
        Progress::Interrupted => (Standing::Interrupted, "interrupted".to_owned()),
        Progress::Failed(reason) => (Standing::Failed, format!("failed: {reason}")),
    };
    let marks = [(spec.pilot, "pilot, "), (*reopenings > 0, "reopened, ")];
    (standing, marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect::<String>() + &state)
}

fn closing_stages(Goal { plan, ledger, standing, .. }: &Goal) -> [StatusRow; 2] {
    let going_on = if *standing == Standing::Running { Standing::Running } else { Standing::Waiting };
    let is_integrated = plan.is_integrating && plan.components.iter().all(|one| one.progress == Progress::Verified);
    let integration = match plan.project_check.and_then(|run| ledger.current(run)) {
        Some(proof) if !proof.has_passed() => (Standing::Failed, format!("fails: {}", proof.subject())),
        _ if is_integrated => (Standing::Verified, "every check passed again".to_owned()),
        _ => (if plan.is_integrating { going_on } else { Standing::Waiting }, String::new()),
    };
    let review = match plan.reviews.last() {
        _ if plan.is_approved(ledger) => (Standing::Verified, "no open finding".to_owned()),
        _ if integration.0 == Standing::Verified => (going_on, String::new()),
        Some(review) if !review.findings.is_empty() => {
            (Standing::Failed, super::count(review.findings.len(), "finding"))
        }
        _ => (Standing::Waiting, String::new()),
    };
    [row(0, "Integration", integration), row(0, "Review", review)]
}

fn first_line(text: &str) -> String {
    format!("{:.300}", text.lines().next().unwrap_or_default())
}
