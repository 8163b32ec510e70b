//! What the goal's tools share.

use std::time::Duration;

use helve_conversation::Check;
use helve_gate::{Call, CommandRequest, Hints, Meta, Output, ToolError, ToolKind};

use crate::agent::{Checked, GoalAgent};
use crate::state::{Goal, Ledger, why_no_check};

/// They change the goal's records, and no file.
pub(super) const RECORDS: Hints = Hints { read_only: false, ..Hints::READS };
pub(super) const RUNS: Hints = Hints::ANYTHING;

/// A goal cannot end without these tools, so even a small model is told of them.
pub(super) const fn meta(verb: &'static str) -> Meta {
    Meta { for_small_models: true, ..Meta::new(ToolKind::Other, verb) }
}

/// Changes the goal, and returns the text from `change` as the result. Only its first sentence is for the person.
pub(super) fn record(
    agent: &GoalAgent,
    change: impl FnOnce(&mut Goal) -> Result<String, String>,
) -> Result<Output, ToolError> {
    let text = agent.running.change(change).map_err(|problem| ToolError::Failed(problem.replacen(". ", ".\n", 1)))?;
    Ok(Output::new(&text, text.split(['.', '\n']).next().unwrap_or_default()))
}

/// Runs `command` as a check, and returns the gate's record of it.
pub(super) async fn evidence_of(agent: &GoalAgent, call: &Call, command: &str) -> Result<Checked, ToolError> {
    if let Some(why) = why_no_check(command) {
        return Err(ToolError::Failed(format!("That command {why}.")));
    }
    let time_limit = Some(Duration::from_secs(Check::TIME_LIMIT_SECONDS));
    let request = CommandRequest { command, time_limit, ..CommandRequest::default() };
    agent.check(command, Box::pin(call.run_command(request))).await
}

/// How a check went, with its output.
pub(super) fn describe(&Checked { evidence, is_reused }: &Checked, ledger: &Ledger) -> String {
    let note = if is_reused { "Nothing has changed since its last run, so that one counts. " } else { "" };
    match ledger.current(evidence).filter(|proof| proof.has_passed()) {
        Some(proof) => format!("{note}It gave {} ({evidence}).{}", proof.result(), ledger.quote(evidence)),
        None => format!("{note}{}", ledger.explain(evidence)),
    }
}
