//! What an agent is told of its goal, when it begins and after its context is compacted.

use helve_conversation::GoalKind;

use super::status::rows;
use crate::role::GoalRole;
use crate::state::{Bug, BugReport, Component, Goal, Spec};

/// The user's words, or what stands for them.
pub(crate) fn request(goal: &Goal) -> String {
    match (goal.kind, goal.request()) {
        (GoalKind::Tester, scope) if scope.is_empty() => "Test the whole project.".to_owned(),
        (GoalKind::Tester, scope) => format!("Test this: {scope}"),
        (GoalKind::Developer, request) if request.is_empty() => "Fix the recorded bugs.".to_owned(),
        (_, request) => request,
    }
}

pub(crate) fn briefing(goal: &Goal, role: &GoalRole) -> String {
    let plan = &goal.plan;
    let request = section("The user's request", &request(goal));
    let art = plan.art.as_ref().map(|art| section("Art direction", &art.direction)).unwrap_or_default();
    let design = section("The brief", &plan.brief) + &art;
    let sections = match role {
        GoalRole::Tester => vec![request, on_record(goal)],
        GoalRole::Developer => {
            let bugs = goal.findings.standing_bugs().map(|bug| describe_bug(bug, goal));
            [request, on_record(goal)].into_iter().chain(bugs).collect()
        }
        GoalRole::Coordinator => {
            let specs: Vec<&Spec> = plan.components.iter().map(|component| &component.spec).collect();
            let specs = serde_json::to_string(&specs).ok().filter(|_| !specs.is_empty()).unwrap_or_default();
            vec![request, design, section("The components", &specs), on_record(goal)]
        }
        GoalRole::Worker(id) => {
            let others = plan.components.iter().filter(|other| other.spec.id != *id);
            let others: Vec<String> =
                others.map(|other| format!("- {}: {}", other.spec.id, other.spec.scope)).collect();
            let handovers = plan.dependencies(id).into_iter().rev().map(handover);
            let own = plan.get(id).into_iter().flat_map(|own| {
                [
                    handover(own),
                    task(&own.spec, "Your task, as the worker"),
                    section("Put this right", &own.notes.join("\n")),
                ]
            });
            [request, design, section("The other workers, and their scopes", &others.join("\n"))]
                .into_iter()
                .chain(handovers)
                .chain(own)
                .collect()
        }
        GoalRole::Reviewer => {
            let components = plan.components.iter().flat_map(|one| [task(&one.spec, "The task"), handover(one)]);
            let earlier = plan.reviews.iter().flat_map(|review| &review.findings);
            let earlier: Vec<String> =
                earlier.map(|finding| format!("- {}: {}", finding.component, finding.problem)).collect();
            let closing = [
                section("Changed files", &Vec::from_iter(goal.ledger.edited_paths()).join(", ")),
                section("Look closely at these", &goal.ledger.strays.join("\n")),
                section("Earlier findings, which should now be put right", &earlier.join("\n")),
            ];
            [request, design].into_iter().chain(components).chain(closing).collect()
        }
    };
    sections.concat().trim_end().to_owned()
}

fn section(heading: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{heading}:\n{text}\n\n") }
}

fn on_record(goal: &Goal) -> String {
    let lines: Vec<String> =
        rows(goal).iter().map(|row| format!("{}- {} {}", "  ".repeat(row.depth), row.name, row.detail)).collect();
    if lines.is_empty() { "Nothing is on record yet.\n\n".to_owned() } else { section("On record", &lines.join("\n")) }
}

fn describe_bug(bug: &Bug, goal: &Goal) -> String {
    let BugReport { title, reproduction, expected, actual, proposed_fix, .. } = &bug.report;
    let state = bug.check_fixed(&goal.ledger).err().unwrap_or_else(|| "It is fixed.".to_owned());
    let facts = format!(
        "Reproduction: {reproduction}\nExpected: {expected}\nActual: {actual}\nProposed: {proposed_fix}\n{state}"
    );
    section(&format!("{}, {title}", bug.id), &facts)
}

fn task(Spec { id, task, scope, checks, page, shows, .. }: &Spec, heading: &str) -> String {
    let checks = checks.iter().map(|check| format!("\nCheck: {check}"));
    let page = page.iter().map(|page| format!("\nscreenshot_page must find no fault in: {page}"));
    let shows = shows.iter().map(|text| format!("\nThe page must show: {text}"));
    section(
        &format!("{heading} of {id}"),
        &format!("{task}\nScope: {scope}{}", checks.chain(page).chain(shows).collect::<String>()),
    )
}

fn handover(component: &Component) -> String {
    section(&format!("The handover of {}", component.spec.id), component.handovers.last().map_or("", String::as_str))
}
