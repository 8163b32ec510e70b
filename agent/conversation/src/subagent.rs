//! Subagents. Each runs a turn in a fresh conversation, inside its caller's `delegate` call.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::ToolError;

use crate::intent::Intent;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn::{SubagentResult, Subagents, Subtask, Turn, TurnContext, opening};
use crate::{Agent, EventKind, Journal, UserMessage};

/// At all depths together.
const MAX_IN_A_TURN: usize = 24;

/// One for each of the user's messages.
#[derive(Default)]
pub(crate) struct SubagentRunner {
    started: AtomicUsize,
}

impl Subagents for SubagentRunner {
    fn run<'a>(
        self: Arc<Self>,
        agent: &'a Arc<Agent>,
        task: String,
        from: &'a Subtask,
    ) -> BoxFuture<'a, Result<SubagentResult, ToolError>> {
        async move {
            if self.started.fetch_add(1, Ordering::Relaxed) >= MAX_IN_A_TURN {
                return Err(ToolError::Refused(format!(
                    "This turn has had {MAX_IN_A_TURN} subagents, which is the limit.\nDo the rest yourself."
                )));
            }
            let io = from.io.below(from.call, &agent.name);
            let mut state = State::new(Journal::below(&from.writer, &agent.name), io.events.clone());
            let mut totals = TurnTotals::default();
            let (message, intent) = match from.from_user.clone() {
                Some(message) => (message, Intent::Plain),
                None => (UserMessage { text: task, ..UserMessage::default() }, Intent::Task),
            };
            io.events.emit(EventKind::Message { text: message.text.clone() });
            let work = async {
                let role = from.caller.below(agent, &from.settings, &*from.shared.environment, &io).await?;
                let mut cx =
                    TurnContext::new(from.shared.clone(), from.settings.clone(), role, &mut state, &io, &mut totals);
                opening::begin(&mut cx, message, &intent).await?;
                let report = Turn::new(&mut cx, Some(self)).run().await;
                cx.finish();
                report
            };
            let report = work.await;
            totals.conclude(&report, &mut state, &io);
            Ok(SubagentResult { transcript: state.into_transcript(&agent.name), totals, report })
        }
        .boxed()
    }
}
