//! What the goal's tools share.

use std::time::Duration;

use helve_conversation::Check;
use helve_gate::{Call, CommandRequest, Hints, Meta, Output, ToolError, ToolKind};

use crate::agent::GoalAgent;
use crate::state::{EvidenceId, Goal, proves_nothing};

/// They change the goal's records, and no file.
pub(super) const RECORDS: Hints = Hints { read_only: false, ..Hints::READS };
pub(super) const RUNS: Hints = Hints::ANYTHING;

/// A goal cannot end without these tools, so even a small model is told of them.
pub(super) const fn meta(verb: &'static str) -> Meta {
    Meta { for_small_models: true, ..Meta::new(ToolKind::Other, verb) }
}

/// Changes the goal, and returns the sentence from `change` as the result.
pub(super) fn record(
    agent: &GoalAgent,
    change: impl FnOnce(&mut Goal) -> Result<String, String>,
) -> Result<Output, ToolError> {
    let text = agent.running.change(change).map_err(ToolError::Failed)?;
    Ok(Output::new(&text, text.split(['.', '\n']).next().unwrap_or_default()))
}

/// Runs `command` like any other, and returns the gate's record of it.
pub(super) async fn evidence_of(agent: &GoalAgent, call: &Call, command: &str) -> Result<EvidenceId, ToolError> {
    if proves_nothing(command) {
        return Err(ToolError::Failed("That command does not touch the project. Give one that tests it.".to_owned()));
    }
    let time_limit = Some(Duration::from_secs(Check::TIME_LIMIT_SECONDS));
    let request = CommandRequest { command, time_limit, ..CommandRequest::default() };
    let (ran, evidence) = agent.as_check(call.run_command(request)).await;
    ran.and_then(|_| evidence.ok_or_else(ToolError::cancelled))
}
