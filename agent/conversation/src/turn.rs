//! One turn: ask the model, run its calls, return their results, and go on until it answers.

mod calls;
mod listen;
mod repeats;
mod spending;

use std::sync::Arc;

use helve_providers::{Message, ProviderError, Role};
use helve_text_calls::{Malformed, ToolSet};
use tokio_util::sync::CancellationToken;

use self::repeats::Repeats;
use self::spending::Spending;
use crate::approvals::Approvals;
use crate::event::Events;
use crate::state::State;
use crate::{Account, Environment, EventKind, TurnEnd, TurnSetup, prompt};

const MAX_BAD_REPLIES: u32 = 3;

struct Turn<'a> {
    setup: TurnSetup,
    tools: Arc<ToolSet>,
    state: &'a mut State,
    events: &'a Events,
    approvals: &'a Arc<Approvals>,
    stop: &'a CancellationToken,
    account: Account,
    spending: Spending,
    repeats: Repeats,
}

/// Why a turn ends without an answer, with a message for the user.
struct Halt(TurnEnd, String);

impl Halt {
    fn interrupted() -> Self {
        Self(TurnEnd::Interrupted, "Interrupted.".to_owned())
    }
}

impl From<ProviderError> for Halt {
    fn from(error: ProviderError) -> Self {
        if error.is_overflow() {
            let message = format!("The conversation no longer fits the model's context. Start a new one.\n{error}");
            return Self(TurnEnd::ContextLimit, message);
        }
        Self(TurnEnd::Failed, error.to_string())
    }
}

pub(crate) async fn run(
    environment: &dyn Environment,
    state: &mut State,
    events: &Events,
    approvals: &Arc<Approvals>,
    stop: &CancellationToken,
    prompt: String,
) {
    let end = |result: Result<String, Halt>, account, tokens| {
        let (end, message) =
            result.map_or_else(|Halt(end, message)| (end, message), |answer| (TurnEnd::Answered, answer));
        events.emit(EventKind::TurnEnded { end, message, account, tokens });
    };
    let setup = match stop.run_until_cancelled(environment.prepare_turn(&|message| events.warn(message))).await {
        Some(Ok(setup)) => setup,
        Some(Err(message)) => return end(Err(Halt(TurnEnd::Failed, message)), Account::default(), 0),
        None => return end(Err(Halt::interrupted()), Account::default(), 0),
    };
    let mut turn = Turn {
        tools: Arc::new(prompt::tool_set(&setup.gate)),
        spending: Spending::new(setup.limits.token_budget, state.messages()),
        setup,
        state,
        events,
        approvals,
        stop,
        account: Account::default(),
        repeats: Repeats::default(),
    };
    let result = turn.answer(prompt).await;
    end(result, turn.account, turn.spending.total());
}

impl Turn<'_> {
    async fn answer(&mut self, prompt: String) -> Result<String, Halt> {
        let model = &self.setup.model;
        let provider = model.service().provider().name.clone();
        self.events.emit(EventKind::TurnStarted { provider, model: model.name().to_owned() });
        if self.state.messages().is_empty() {
            for message in prompt::opening(&self.setup.gate, &self.tools) {
                self.state.push(message);
            }
        }
        self.state.push(Message::new(Role::User, prompt));

        let max_steps = self.setup.limits.max_steps;
        let mut bad_replies = 0;
        for step in 1..=max_steps {
            self.spending.check()?;
            self.events.emit(EventKind::StepStarted { step });
            let reply = self.listen().await?;
            self.state.push_reply(&reply.transcript);
            let is_final = reply.calls.is_empty() && reply.malformed.is_none();
            self.events.emit(EventKind::ReplyEnded { text: reply.text.clone(), is_final });

            if is_final {
                return Ok(reply.text);
            }
            if let Some(malformed) = reply.malformed {
                bad_replies += 1;
                self.send_back(&malformed, bad_replies)?;
            } else {
                bad_replies = 0;
                self.run_calls(reply.calls).await?;
            }
        }
        let message = format!("Stopped at the limit of {max_steps} steps. Raise it with --max-steps, or ask for less.");
        Err(Halt(TurnEnd::StepLimit, message))
    }

    fn send_back(&mut self, malformed: &Malformed, bad_replies: u32) -> Result<(), Halt> {
        let reason = &malformed.reason;
        self.events.emit(EventKind::ReplyMalformed { problem: malformed.problem().to_owned() });
        for tool in &malformed.tools {
            if self.changes_files(tool) {
                self.account.record_failure(tool, "", malformed.problem());
            }
        }
        self.state.push(Message::new(
            Role::User,
            helve_text_calls::render_result(&format!("Error: Nothing was run. {reason}")),
        ));
        if bad_replies < MAX_BAD_REPLIES {
            return Ok(());
        }
        let message = format!(
            "Stopped after {MAX_BAD_REPLIES} malformed replies in a row. The last: {} Try again, or use a stronger model.",
            malformed.problem()
        );
        Err(Halt(TurnEnd::BadReplies, message))
    }

    fn changes_files(&self, tool: &str) -> bool {
        self.setup.gate.registry().spec(tool).is_ok_and(|spec| spec.hints.destructive && !spec.hints.open_world)
    }
}
