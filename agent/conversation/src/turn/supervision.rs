//! A turn in a goal. Its supervisor is asked before each step, and it compacts its own context.

use super::context::TurnContext;
use super::opening;
use crate::intent::Intent;
use crate::items::ItemKind;
use crate::window::CHARS_PER_TOKEN;
use crate::{Halt, NextStep, UserMessage, compact};

/// Above this share of the window, results would have little room.
const COMPACT_AT_PERCENT: u64 = 75;

/// Records the message that starts a goal, if there is one. The model is not asked yet.
pub(crate) async fn open(cx: &mut TurnContext<'_>, message: Option<UserMessage>, intent: &Intent) -> Result<(), Halt> {
    opening::announce(cx);
    let Some(message) = message else { return Ok(()) };
    if is_nearly_full(cx) {
        compact::run(&cx.role.model, cx.state, cx.io, "", cx.totals).await?;
    }
    let chars_before = cx.state.memory.items.chars();
    opening::add_message(cx, message, intent).await?;
    // Count these tokens now. The next turn counts only what it adds.
    cx.totals.tokens += cx.state.memory.items.chars().saturating_sub(chars_before) / CHARS_PER_TOKEN;
    if let Some(supervisor) = &cx.role.supervisor {
        supervisor.spend(cx.totals.tokens);
    }
    Ok(())
}

pub(super) async fn before_step(cx: &mut TurnContext<'_>) -> Result<NextStep, Halt> {
    let Some(supervisor) = &cx.role.supervisor else { return Ok(NextStep::Take(None)) };
    let next = supervisor.before_step()?;
    if let NextStep::Take(news) = &next {
        if is_nearly_full(cx) {
            make_room(cx).await?;
        }
        if let Some(news) = news {
            cx.state.note(news);
        }
    }
    Ok(next)
}

/// False if this turn is not in a goal, or has nothing left to compact.
pub(super) async fn make_room(cx: &mut TurnContext<'_>) -> Result<bool, Halt> {
    let Some(supervisor) = cx.role.supervisor.clone().filter(|_| has_replies(cx)) else { return Ok(false) };
    let tokens_before = cx.totals.tokens;
    compact::run(&cx.role.model, cx.state, cx.io, "", cx.totals).await?;
    supervisor.spend(cx.totals.tokens - tokens_before);
    cx.state.note(supervisor.briefing());
    Ok(true)
}

fn is_nearly_full(cx: &TurnContext<'_>) -> bool {
    cx.window().percent >= COMPACT_AT_PERCENT && has_replies(cx)
}

fn has_replies(cx: &TurnContext<'_>) -> bool {
    cx.state.memory.items.list().iter().any(|item| item.kind == ItemKind::Reply)
}
