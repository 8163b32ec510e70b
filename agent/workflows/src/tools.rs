//! The tools with which agents keep a goal's records. They exist only inside a goal.

mod findings;
mod team;

use std::sync::Arc;
use std::time::Duration;

use helve_conversation::WORKFLOW_GROUP;
use helve_gate::{Call, Hints, Output, Registry, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use self::findings::{MapLayers, RecordBug, RecordCheck, RecordFix, RecordGap, WithdrawBug};
use self::team::{AnswerQuestion, ResumeComponent, SendMessage, SetArtDirection, SetPlan, SubmitReview};
use crate::agent::{CHECK_SECONDS, GoalAgent, GoalRole};
use crate::state::{EvidenceId, Goal, proves_nothing};

/// They change the goal's records, and no file.
const RECORDS: Hints = Hints { read_only: false, ..Hints::READS };
const RUNS: Hints = Hints::ANYTHING;

pub(crate) fn of(role: &GoalRole) -> Registry {
    let none = Registry::default();
    let own = match role {
        GoalRole::Tester => {
            none.with::<MapLayers>().with::<RecordCheck>().with::<RecordGap>().with::<RecordBug>().with::<WithdrawBug>()
        }
        GoalRole::Developer => {
            none.with::<RecordBug>().with::<WithdrawBug>().with::<RecordFix>().with::<RecordCheck>().with::<RecordGap>()
        }
        GoalRole::Coordinator => none
            .with::<SetPlan>()
            .with::<SetArtDirection>()
            .with::<ResumeComponent>()
            .with::<SendMessage>()
            .with::<AnswerQuestion>(),
        GoalRole::Worker(_) => none.with::<SendMessage>(),
        GoalRole::Reviewer => return none.with::<SubmitReview>(),
    };
    own.with::<ReportBlocked>()
}

/// For the reference.
pub fn all() -> Registry {
    let of_team = of(&GoalRole::Coordinator).with::<SubmitReview>();
    of_team
        .with::<MapLayers>()
        .with::<RecordCheck>()
        .with::<RecordGap>()
        .with::<RecordBug>()
        .with::<WithdrawBug>()
        .with::<RecordFix>()
}

fn agent(call: &Call) -> Result<&Arc<GoalAgent>, ToolError> {
    call.context().ok_or_else(|| ToolError::Failed("This tool works only inside a goal.".to_owned()))
}

/// Changes the goal, and gives the model the sentence that comes of it.
fn record(call: &Call, change: impl FnOnce(&mut Goal) -> Result<String, String>) -> Result<Output, ToolError> {
    let text = agent(call)?.running.change(change).map_err(ToolError::Failed)?;
    Ok(Output::new(&text, text.split(['.', '\n']).next().unwrap_or_default()))
}

/// Runs `command` like any other, and returns the gate's record of it.
async fn evidence_of(call: &Call, command: &str) -> Result<EvidenceId, ToolError> {
    if proves_nothing(command) {
        return Err(ToolError::Failed("That command does not touch the project. Give one that tests it.".to_owned()));
    }
    let (ran, evidence) = agent(call)?.as_check(call.run_command(command, Duration::from_secs(CHECK_SECONDS))).await;
    ran.and_then(|_| evidence.ok_or_else(ToolError::cancelled))
}

/// Give up, if nothing that you can do would help.
#[derive(Deserialize, JsonSchema)]
struct ReportBlocked {
    /// What is in the way, and what would remove it.
    #[schemars(length(min = 1, max = 2000))]
    reason: String,
}

impl Tool for ReportBlocked {
    const NAME: &str = "report_blocked";
    const GROUP: &str = WORKFLOW_GROUP;
    const HINTS: Hints = RECORDS;

    async fn run(self, call: &Call) -> Result<Output, ToolError> {
        let agent = agent(call)?;
        match agent.role {
            GoalRole::Worker(_) => agent.notes.lock().gave_up = Some(self.reason),
            _ => agent.running.block(format!("The {} gave up: {}", agent.name(), self.reason)),
        }
        Ok(Output::new("Noted.", "noted"))
    }
}
