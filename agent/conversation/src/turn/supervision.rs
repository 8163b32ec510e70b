//! A turn in a goal. Its supervisor is asked before each step.

use super::context::TurnContext;
use super::opening;
use crate::intent::Intent;
use crate::window::CHARS_PER_TOKEN;
use crate::{Halt, NextStep, UserMessage};

/// Records the message that starts a goal, if there is one. The model is not asked yet.
pub(crate) async fn open(mut cx: TurnContext<'_>, message: Option<UserMessage>, intent: &Intent) -> Result<(), Halt> {
    opening::announce(&cx);
    let Some(message) = message else { return Ok(()) };
    // Count these tokens now. The next turn counts only what it adds.
    let tokens = opening::add_message(&mut cx, message, intent).await? / CHARS_PER_TOKEN;
    cx.spend(tokens);
    cx.finish();
    Ok(())
}

/// Returns the turn's answer, if the supervisor ends it.
pub(super) fn before_step(cx: &mut TurnContext<'_>) -> Result<Option<String>, Halt> {
    match cx.role.supervisor.as_ref().map(|supervisor| supervisor.before_step()).transpose()? {
        Some(NextStep::Finish(answer)) => return Ok(Some(answer)),
        Some(NextStep::Take(Some(news))) => cx.state.note(news),
        Some(NextStep::Take(None)) | None => {}
    }
    Ok(None)
}
