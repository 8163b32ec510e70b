//! Tester's and Developer's tools.

use std::path::Path;

use helve_conversation::GoalKind;
use helve_gate::{Call, Hints, Meta, Output, Tool, ToolError, WORKFLOW_GROUP};
use schemars::JsonSchema;
use serde::Deserialize;

use super::support::{RECORDS, RUNS, describe, evidence_of, meta, record};
use crate::agent::GoalAgent;
use crate::state::{BugReport, Coverage, Goal, Severity, is_source};

const INTERPRETERS: [&str; 8] = ["bash", "node", "perl", "php", "python", "ruby", "sh", "tsx"];

/// List the layers and journeys that must be covered.
#[derive(Deserialize, JsonSchema)]
pub(super) struct MapLayers {
    /// Their names.
    #[schemars(length(min = 1, max = 50), inner(length(min = 1, max = 100)))]
    layers: Vec<String>,
}

impl Tool<GoalAgent> for MapLayers {
    const NAME: &str = "map_layers";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Map layers");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        record(agent, |goal| {
            for layer in &self.layers {
                goal.findings.area(layer)?;
                goal.ledger.achieve(&layer);
            }
            Ok("Recorded. Each needs record_check, record_bug or record_gap.".to_owned())
        })
    }
}

/// Run a command that checks an area, and keep it as that area's check.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordCheck {
    /// The layer or journey.
    #[schemars(length(min = 1, max = 100))]
    area: String,
    /// It exits with 0 if the area works.
    #[schemars(length(min = 1, max = 10_000))]
    command: String,
    /// The ids of bugs in other areas that make it fail.
    #[schemars(length(max = 100))]
    fails_for: Option<Vec<String>>,
}

impl Tool<GoalAgent> for RecordCheck {
    const NAME: &str = "record_check";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RUNS;
    const META: Meta = meta("Record check");

    async fn run(self, call: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let checked = evidence_of(agent, call, &self.command).await?;
        let run = checked.evidence;
        record(agent, |goal| {
            let fails_for = self.fails_for.iter().flatten().map(|id| goal.findings.bug(id).map(|bug| bug.id));
            let fails_for = fails_for.collect::<Result<_, _>>()?;
            let baseline = (goal.kind == GoalKind::Developer).then_some(run);
            cover(goal, &self.area, Coverage::Check { command: self.command, run, fails_for, baseline })?;
            let verdict = if goal.ledger.passes(run) { "Passes" } else { "Fails" };
            Ok(format!("{verdict}. {}", describe(&checked, &goal.ledger)))
        })
    }
}

/// Say that an area cannot be checked here.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordGap {
    /// The layer or journey.
    #[schemars(length(min = 1, max = 100))]
    area: String,
    /// Why not.
    #[schemars(length(min = 1, max = 2000))]
    reason: String,
}

impl Tool<GoalAgent> for RecordGap {
    const NAME: &str = "record_gap";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Record gap");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        record(agent, |goal| {
            cover(goal, &self.area, Coverage::Gap { reason: self.reason })?;
            Ok("Recorded. The report will list it as not covered.".to_owned())
        })
    }
}

/// Tester may replace a check. Developer may not remove one.
fn cover(goal: &mut Goal, name: &str, mut coverage: Coverage) -> Result<(), String> {
    let area = goal.findings.area(name)?;
    match (&area.coverage, &mut coverage) {
        (Coverage::Check { command: old, baseline: first, .. }, Coverage::Check { command, baseline, .. })
            if old == command =>
        {
            *baseline = first.or(*baseline);
        }
        (Coverage::Check { command, .. }, _) if goal.kind == GoalKind::Developer => {
            return Err(format!("{name} has the check `{command}`, which must pass. For another, name another area."));
        }
        _ => {}
    }
    goal.ledger.achieve(&(&area.name, matches!(coverage, Coverage::Gap { .. })));
    area.coverage = coverage;
    Ok(())
}

/// Record a bug: severity is critical, high, medium or low, and reproduction a command that fails because of it.
///
/// Helve runs the reproduction, and records nothing unless it fails.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordBug {
    /// The bug, in a line.
    #[schemars(length(min = 1, max = 200))]
    title: String,
    /// The layer or journey.
    #[schemars(length(min = 1, max = 100))]
    area: String,
    /// How much it matters.
    severity: Severity,
    /// A command that fails now, and will pass once the bug is fixed.
    #[schemars(length(min = 1, max = 10_000))]
    reproduction: String,
    /// What should happen.
    #[schemars(length(min = 1, max = 2000))]
    expected: String,
    /// What does happen.
    #[schemars(length(min = 1, max = 2000))]
    actual: String,
    /// The cause, and the fix that you propose.
    #[schemars(length(min = 1, max = 2000))]
    fix: String,
    /// More evidence by its ids, such as `E3` for a trace or a screenshot.
    #[schemars(length(max = 10))]
    evidence: Option<Vec<String>>,
    /// To correct a bug that is on record, its id.
    #[schemars(length(min = 1, max = 40))]
    id: Option<String>,
}

impl Tool<GoalAgent> for RecordBug {
    const NAME: &str = "record_bug";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RUNS;
    const META: Meta = meta("Record bug");

    async fn run(self, call: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let Self { title, area, severity, reproduction, expected, actual, fix: proposed_fix, evidence, id } = self;
        if let Some(path) = missing_test(&reproduction, call, agent) {
            return Err(ToolError::Failed(format!(
                "No bug was recorded: {path} does not exist.\nWrite the test first."
            )));
        }
        let run = evidence_of(agent, call, &reproduction).await?.evidence;
        record(agent, |Goal { findings, ledger, kind, .. }| {
            let find = |name: &String| {
                let found = ledger.find(name).filter(|id| ledger.current(*id).is_some());
                found.ok_or_else(|| format!("There is no current evidence {name:.40}. Take it again, or leave it out."))
            };
            let support = evidence.iter().flatten().map(find).collect::<Result<_, _>>()?;
            let replaced = id.map(|id| findings.bug(&id).map(|bug| bug.id)).transpose()?;
            if replaced.is_some() && *kind == GoalKind::Developer {
                return Err(
                    "A recorded bug keeps its reproduction. If it is your own and wrong, call withdraw_bug.".to_owned()
                );
            }
            let report = BugReport { title, area, severity, reproduction, expected, actual, proposed_fix, support };
            let id = findings.record_bug(replaced, report, run, ledger)?;
            ledger.achieve(&id);
            Ok(format!("Recorded {id}. {}", ledger.explain(run)))
        })
    }
}

/// A test or a script that the command is to run, and that is not there. Its failure would show no bug.
fn missing_test(command: &str, call: &Call, agent: &GoalAgent) -> Option<String> {
    let is_missing = |word: &str, is_script: bool| {
        let Ok(path) = call.workspace().resolve(word) else { return false };
        let is_run = is_source(word) && (is_script || agent.running.scanner.is_test(&path));
        // The command may have changed its folder.
        let is_below =
            |goal: &Goal| goal.ledger.files.iter().any(|(known, _)| Path::new(known).ends_with(path.relative()));
        is_run && path.kind().is_err() && !agent.running.read(is_below)
    };
    helve_shell::invocations(command).iter().find_map(|words| {
        let module =
            words.iter().skip_while(|word| word.text() != "-m").nth(1).map(|name| name.text().replace('.', "/"));
        if let Some(module) = module.filter(|module| module.contains('/') && words[0].text().contains("python")) {
            let files = [format!("{module}.py"), format!("{module}/__main__.py")];
            return files.iter().all(|file| is_missing(file, false)).then(|| files[0].clone());
        }
        let has_interpreter =
            words[0].program().is_some_and(|name| INTERPRETERS.iter().any(|own| name.starts_with(own)));
        let operands = words.iter().filter_map(|word| word.literal()).filter(|word| !word.starts_with('-'));
        let mut files = operands.map(|word| word.split("::").next().unwrap_or(word)).enumerate();
        let is_file = |word: &str| !word.contains(char::is_whitespace);
        files
            .find(|(index, word)| is_file(word) && is_missing(word, *index == 1 && has_interpreter))
            .map(|(_, word)| word.to_owned())
    })
}

/// Take back a bug that was recorded by mistake.
#[derive(Deserialize, JsonSchema)]
pub(super) struct WithdrawBug {
    /// Such as `BUG-1`.
    #[schemars(length(min = 1, max = 40))]
    id: String,
    /// Why it is none.
    #[schemars(length(min = 1, max = 2000))]
    reason: String,
}

impl Tool<GoalAgent> for WithdrawBug {
    const NAME: &str = "withdraw_bug";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;
    const META: Meta = meta("Withdraw");

    async fn run(self, _: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        record(agent, |goal| {
            let bug = goal.findings.bug(&self.id)?;
            if bug.is_inherited {
                return Err(format!("{} is Tester's finding. Fix it, or call report_blocked.", bug.id));
            }
            bug.withdrawn = Some(self.reason);
            goal.ledger.achieve(&(Self::NAME, self.id));
            Ok("Withdrawn.".to_owned())
        })
    }
}

/// Say how a bug was fixed. Helve reruns its reproduction.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordFix {
    /// Such as `BUG-1`.
    #[schemars(length(min = 1, max = 40))]
    id: String,
    /// The root cause, and what you changed.
    #[schemars(length(min = 1, max = 2000))]
    fix: String,
}

impl Tool<GoalAgent> for RecordFix {
    const NAME: &str = "record_fix";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RUNS;
    const META: Meta = meta("Record fix");

    async fn run(self, call: &Call, agent: &GoalAgent) -> Result<Output, ToolError> {
        let command =
            agent.running.change(|goal| goal.findings.bug(&self.id).map(|bug| bug.report.reproduction.clone()));
        let checked = evidence_of(agent, call, &command.map_err(ToolError::Failed)?).await?;
        record(agent, |Goal { findings, ledger, .. }| {
            findings.record_fix(&self.id, self.fix, ledger)?;
            ledger.achieve(&(Self::NAME, self.id));
            Ok(format!("Fixed. Its reproduction passes now. {}", describe(&checked, ledger)))
        })
    }
}
