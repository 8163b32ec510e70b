//! The report. Results come from the ledger, and a model's words are marked as its own.

use std::collections::BTreeSet;

use helve_browser::Audit;
use helve_conversation::{GoalKind, Standing};
use helve_workspace::Digest;

use super::markdown::{Page, code, prose};
use super::status::{bug_standing, of_component};
use crate::state::{Bug, Component, Coverage, Evidence, EvidenceId, Goal, Proof, TestResults, listed};

/// The name of this run's files in the report folder, without an extension.
pub(crate) fn file_stem(goal: &Goal) -> String {
    let run = if goal.runs > 1 { format!("-{}", goal.runs) } else { String::new() };
    format!("{}-{}-{}{run}", goal.started.strftime("%Y-%m-%d"), goal.title().to_lowercase(), goal.id)
}

/// The pictures that the report links to, by file name.
pub(crate) fn pictures(goal: &Goal) -> Vec<(String, Digest)> {
    cited(goal).into_iter().flat_map(|id| pictures_of(goal, id)).map(|(_, name, digest)| (name, digest)).collect()
}

fn pictures_of(goal: &Goal, id: EvidenceId) -> Vec<(&'static str, String, Digest)> {
    let Some(Evidence { proof: Proof::Screenshot { pictures, .. }, .. }) = goal.ledger.get(id) else {
        return Vec::new();
    };
    let name =
        |(screen, digest): (&'static str, &Digest)| (screen, format!("{}-{id}-{screen}.jpg", file_stem(goal)), *digest);
    Audit::screens().zip(pictures).map(name).collect()
}

/// A pull request's description leaves out commands' output, which could hold secrets.
pub(crate) fn report(goal: &Goal, has_output: bool) -> String {
    let mut page = Page::default();
    let state = match goal.standing {
        Standing::Verified => "verified",
        Standing::Failed => "blocked",
        _ => "interrupted",
    };
    page.heading(1, &format!("{}: {state}", goal.title()));
    page.paragraph(&prose(&goal.outcome));
    page.paragraph(&format!("**Request:** {}", prose(&super::request(goal))));
    if goal.kind == GoalKind::Ultra {
        add_plan(&mut page, goal);
    } else {
        add_findings(&mut page, goal);
    }
    page.section("Changed files", goal.ledger.edited_paths().iter().map(|path| code(path)));
    page.section("Changes outside a scope", goal.ledger.strays.iter().map(|stray| prose(stray)));
    page.section("Taken for by-products, and left out", goal.ledger.by_products.iter().take(20).map(|path| code(path)));
    page.heading(2, "Not covered");
    page.list(not_covered(goal));
    if has_output {
        page.section("Pull request", Some(prose(&goal.publication.note)).filter(|note| !note.is_empty()));
        add_evidence(&mut page, goal);
        page.paragraph(&format!(
            "The goal took {} and {} new tokens.",
            super::count(goal.steps as usize, "step"),
            goal.tokens
        ));
    }
    page.paragraph("Results are from Helve's own records. Titles, causes, handovers and reviews are a model's words.");
    page.0
}

fn add_findings(page: &mut Page, goal: &Goal) {
    page.heading(2, "Bugs");
    page.paragraph(if goal.findings.bugs.is_empty() { "None is on record." } else { "" });
    goal.findings.bugs.iter().for_each(|bug| add_bug(page, bug, goal));
    let checks = goal.findings.areas.iter().filter_map(|area| match &area.coverage {
        Coverage::Check { run, .. } => Some(format!("{}: {}", prose(&area.name), cite(goal, *run))),
        _ => None,
    });
    page.section("Covered", checks);
}

fn add_bug(page: &mut Page, bug: &Bug, goal: &Goal) {
    let report = &bug.report;
    page.heading(3, &format!("{}: {}", bug.id, prose(&report.title)));
    let withdrawn = bug.withdrawn.as_deref().map(|reason| format!(". {}", prose(reason))).unwrap_or_default();
    let failure = goal.ledger.get(bug.failure.evidence).map(|evidence| evidence.proof.result()).unwrap_or_default();
    let later =
        Some(bug.run).filter(|run| *run != bug.failure.evidence).map(|run| format!("latest run: {}", cite(goal, run)));
    let evidence = [format!("it failed with {failure} ({})", bug.failure.evidence)].into_iter().chain(later);
    let evidence: Vec<String> = evidence.chain(report.support.iter().map(|id| cite(goal, *id))).collect();
    let touched: Vec<String> = goal.findings.files_touched(bug, &goal.ledger).iter().map(|path| code(path)).collect();
    let files_of = |bug: &Bug| bug.fix.as_ref().map(|fix| fix.files.clone()).filter(|files| files.len() > 1);
    let is_twin = |other: &&Bug| other.id != bug.id && files_of(bug).is_some() && files_of(other) == files_of(bug);
    let twins = listed(goal.findings.bugs.iter().filter(is_twin).map(|other| other.id.to_string()));
    let shared = if twins.is_empty() { twins } else { format!(" (in one change with the fix of {twins})") };
    let failed = goal.ledger.tests_of(bug.failure.evidence).into_iter().flat_map(|tests| &tests.failed);
    let facts = [
        ("Status", format!("{}{withdrawn}", bug_standing(bug, &goal.ledger).1)),
        ("Severity", format!("{:?}", report.severity).to_lowercase()),
        ("Area", prose(&report.area)),
        ("To reproduce", code(&report.reproduction)),
        ("Tests that failed", listed(failed.map(|name| code(name)))),
        ("Expected", prose(&report.expected)),
        ("Actual", prose(&report.actual)),
        ("Evidence", evidence.join("; ")),
        bug.fix
            .as_ref()
            .map_or(("Proposed fix", prose(&report.proposed_fix)), |fix| ("Fix made", prose(&fix.description))),
        ("Files touched", if touched.is_empty() { "none".to_owned() } else { touched.join(", ") + &shared }),
    ];
    page.list(facts.into_iter().filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| format!("**{name}:** {fact}")));
}

fn add_plan(page: &mut Page, goal: &Goal) {
    let plan = &goal.plan;
    page.heading(2, "Brief");
    page.paragraph(&if plan.brief.is_empty() { "No plan was made.".to_owned() } else { prose(&plan.brief) });
    if let Some(art) = &plan.art {
        let references: Vec<String> = art.references.iter().map(|reference| code(reference)).collect();
        let references = references.join(", ");
        page.section("Art direction", [prose(&art.direction), format!("References inspected: {references}")]);
    }
    for component @ Component { spec, evidence, handovers, .. } in &plan.components {
        page.heading(2, &format!("Component {}", spec.id));
        let facts = [
            ("Status", prose(&of_component(component, plan).1)),
            ("Task", prose(&spec.task)),
            ("Depends on", spec.depends_on.join(", ")),
            ("Scope", code(&spec.scope.to_string())),
        ];
        let evidence = evidence.iter().map(|id| ("Evidence", cite(goal, *id)));
        let facts =
            facts.into_iter().chain(evidence).chain(handovers.last().map(|handover| ("Handover", prose(handover))));
        page.list(facts.filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| format!("**{name}:** {fact}")));
    }
    page.section("The project's check", plan.project_check.map(|run| cite(goal, run)));
    for (number, review) in (1..).zip(&plan.reviews) {
        page.heading(2, &format!("Review {number}"));
        page.paragraph(&prose(&review.summary));
        page.list(review.findings.iter().map(|finding| format!("{}: {}", finding.component, prose(&finding.problem))));
    }
    page.section("Team messages", plan.messages.iter().map(|message| prose(&message.to_string())));
}

fn not_covered(goal: &Goal) -> Vec<String> {
    let areas = goal.findings.areas.iter().filter_map(|area| match &area.coverage {
        Coverage::Gap { reason } => Some(format!("{}: {}", prose(&area.name), prose(reason))),
        Coverage::Unchecked if goal.findings.standing_bugs().any(|bug| bug.report.area == area.name) => {
            Some(format!("{}: nothing but its bugs was checked.", prose(&area.name)))
        }
        Coverage::Unchecked => Some(format!("{}: it was not checked.", prose(&area.name))),
        Coverage::Check { .. } => {
            let bug = goal.findings.excuse(area, &goal.ledger)?;
            Some(format!("{}: its check fails for {bug}, which is not part of this goal.", prose(&area.name)))
        }
    });
    let others =
        goal.findings.others.iter().map(|bug| format!("{} is still open: {}", bug.id, prose(&bug.report.title)));
    let unread = goal.plan.reviews.last().into_iter().flat_map(|review| &review.unread);
    let dropped = goal.plan.dropped.iter().map(|id| format!("{id}: the coordinator dropped it from the plan."));
    let rest = format!("Any platform but {}, and whatever the evidence does not exercise.", std::env::consts::OS);
    let is_view =
        |path: &String| ["jsx", "svelte", "tsx", "vue"].iter().any(|ending| path.ends_with(&format!(".{ending}")));
    let unseen = goal
        .ledger
        .edited_paths()
        .into_iter()
        .filter(|path| goal.kind == GoalKind::Ultra && is_view(path) && !goal.plan.has_page_for(path));
    areas
        .chain(unseen.map(|path| format!("{}: no screenshot shows it.", code(&path))))
        .chain(others)
        .chain(unread.map(|path| format!("{}: the last reviewer did not read it.", code(path))))
        .chain(dropped)
        .chain([rest])
        .collect()
}

fn add_evidence(page: &mut Page, goal: &Goal) {
    let cited = cited(goal);
    page.paragraph(if cited.is_empty() { "" } else { "## Evidence" });
    for (id, evidence) in cited.into_iter().filter_map(|id| Some((id, goal.ledger.get(id)?))) {
        page.heading(3, &id.to_string());
        let files = code(&evidence.fingerprint.to_string()[..12]);
        page.paragraph(&format!("{}, on files with the hash {files}.", cite(goal, id)));
        let outcomes = evidence.proof.tests().into_iter().flat_map(TestResults::by_outcome);
        let named = |names: &BTreeSet<String>| listed(names.iter().map(|name| code(name)));
        page.list(
            outcomes
                .filter(|(_, names)| !names.is_empty())
                .map(|(outcome, names)| format!("{outcome}: {}", named(names))),
        );
        page.block(&evidence.output);
        page.list(pictures_of(goal, id).into_iter().map(|(screen, name, _)| format!("[On {screen}]({name})")));
    }
}

fn cited(Goal { findings, plan, .. }: &Goal) -> BTreeSet<EvidenceId> {
    let of_bugs = findings
        .bugs
        .iter()
        .flat_map(|bug| [bug.failure.evidence, bug.run].into_iter().chain(bug.report.support.clone()));
    let of_checks = findings.areas.iter().filter_map(|area| match area.coverage {
        Coverage::Check { run, .. } => Some(run),
        _ => None,
    });
    let of_components = plan.components.iter().flat_map(|component| component.evidence.clone());
    of_bugs.chain(of_checks).chain(of_components).chain(plan.project_check).collect()
}

fn cite(goal: &Goal, id: EvidenceId) -> String {
    let Some(Evidence { proof, .. }) = goal.ledger.get(id) else { return id.to_string() };
    let age = if goal.ledger.current(id).is_some() { "" } else { ", stale: files have changed since" };
    let known =
        if matches!(proof, Proof::Command { tests: None, .. }) { ", only its exit status is known" } else { "" };
    format!("{}, {} ({id}{known}{age})", code(proof.subject()), proof.result())
}
