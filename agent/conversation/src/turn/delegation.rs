//! Subagents. Each runs a turn of its own in a fresh conversation, inside its caller's `delegate` call.

use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::Tool;
use helve_gate::{Output, ToolError};
use helve_text_calls::ToolCall;
use helve_tools::Delegate;
use parking_lot::Mutex;

use super::intent::Intent;
use super::{Shared, Turn};
use crate::halt::Halt;
use crate::history::Writer;
use crate::role::Role;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{EventKind, Journal, Record, Settings, TurnEnd, UserMessage};

/// Of one caller's subagents.
pub(super) const MAX_AT_ONCE: usize = 4;
/// At all depths together.
const MAX_IN_A_TURN: usize = 24;

/// What one `delegate` call needs of its caller, and what it leaves for it.
pub(super) struct Delegation {
    shared: Shared,
    settings: Settings,
    caller: Role,
    io: TurnIo,
    writer: Writer,
    call: u64,
    /// The task as the user gave it, with its mentions and images.
    from_user: Option<UserMessage>,
    finished: Mutex<Option<Finished>>,
}

struct Finished {
    record: Record,
    totals: TurnTotals,
    result: Result<String, Halt>,
}

pub(super) struct CallerAgent {
    pub(super) gate: helve_gate::Gate,
    pub(super) skills: Vec<String>,
    pub(super) delegation: Option<std::sync::Arc<Delegation>>,
}

impl helve_gate::CallingAgent for CallerAgent {
    fn delegate<'a>(&'a self, agent: &'a str, task: String) -> BoxFuture<'a, Result<Output, ToolError>> {
        let none = || ToolError::Failed("There are no subagents here. Do the task yourself.".to_owned());
        async move { self.delegation.as_ref().ok_or_else(none)?.run(agent, task).await }.boxed()
    }

    fn has_skill(&self, name: &str) -> bool {
        self.skills.iter().any(|loaded| loaded == name)
    }

    fn describe_group(&self, group: &str) -> String {
        crate::prompt::describe_group(self.gate.registry(), group)
    }
}

impl Delegation {
    async fn run(&self, name: &str, task: String) -> Result<Output, ToolError> {
        let agent = self.settings.agents.subagent(name.trim_start_matches('@')).map_err(ToolError::Failed)?;
        if self.shared.subagents_started.fetch_add(1, Ordering::Relaxed) >= MAX_IN_A_TURN {
            return Err(ToolError::Refused(format!(
                "This turn has had {MAX_IN_A_TURN} subagents, which is the limit. Do the rest yourself."
            )));
        }
        let io = TurnIo { events: self.io.events.below(self.call, &agent.name), ..self.io.clone() };
        let mut state = State::new(Journal::below(&self.writer, &agent.name), io.events.clone());
        let mut totals = TurnTotals::default();
        let (message, request) = match self.from_user.clone() {
            Some(message) => (message, Intent::Plain),
            None => (UserMessage { text: task, ..UserMessage::default() }, Intent::Task),
        };
        io.events.emit(EventKind::Message { text: message.text.clone() });
        let work = async {
            let role = self.caller.below(agent, &self.settings, &*self.shared.environment, &io).await?;
            let turn = Turn::new(self.shared.clone(), self.settings.clone(), role, &mut state, &io, &mut totals);
            turn.take(Some(message), &request).await
        };
        let result = work.await;
        totals.conclude(&result, &mut state, &io);

        let report = report(&agent.name, &result, &totals);
        let record = state.into_transcript(&agent.name);
        *self.finished.lock() = Some(Finished { record, totals, result });
        report
    }
}

fn report(name: &str, result: &Result<String, Halt>, totals: &TurnTotals) -> Result<Output, ToolError> {
    let paths: Vec<&str> = totals.account.changed.iter().map(|file| file.path.as_str()).collect();
    let changes = if paths.is_empty() { String::new() } else { format!("\n[It changed {}.]", paths.join(", ")) };
    match result {
        Ok(report) => Ok(Output::new(format!("{report}{changes}"), format!("{} tokens", totals.tokens))),
        Err(Halt(TurnEnd::Interrupted, _)) => {
            Err(ToolError::Cancelled(format!("The {name} agent was stopped.{changes}")))
        }
        Err(Halt(_, cause)) => Err(ToolError::Failed(format!("The {name} agent gave no report. {cause}{changes}"))),
    }
}

impl Turn<'_> {
    /// `siblings` is how many share what is left of the token budget.
    pub(super) fn delegation(&self, call: u64, siblings: usize, from_user: Option<UserMessage>) -> Delegation {
        // The check is run once, when the primary agent is done.
        let mut settings = Settings { check: crate::Check::default(), ..self.settings.clone() };
        settings.limits.token_budget = self.spending.share(siblings);
        let (shared, caller, io) = (self.shared.clone(), self.role.clone(), self.io.clone());
        Delegation {
            shared,
            settings,
            caller,
            io,
            writer: self.state.writer(),
            call,
            from_user,
            finished: Mutex::default(),
        }
    }

    /// Makes what the subagent did part of this turn, and returns how it ended. `None` if it never began.
    pub(super) fn absorb(&mut self, delegation: &Delegation) -> Option<Result<String, Halt>> {
        let Finished { record, totals, result } = delegation.finished.lock().take()?;
        self.spending.add(totals.tokens);
        self.totals.account.absorb(&totals.account);
        self.nudge.has_acted |= !totals.account.changed.is_empty();
        totals.account.changed.iter().for_each(|file| self.record_change(&file.path));
        self.state.record(record);
        Some(result)
    }

    /// The conversation reads as if the model had made the call, and then repeated the report.
    pub(super) async fn delegate_for_user(&mut self, agent: &str, message: &UserMessage) -> Result<String, Halt> {
        let arguments = [("agent".to_owned(), agent.into()), ("task".to_owned(), message.text.clone().into())];
        let call =
            ToolCall { name: Delegate::NAME.to_owned(), arguments: arguments.into_iter().collect(), is_raw: false };
        self.record_reply(self.role.tools.render_call(&call), String::new(), 1);
        let started = self.start_call(call, 1, Some(message.clone()));
        let outcome = started.run(&self.own_gate(), &self.io.stop).await;
        let refusal = outcome.output.text.clone();
        let report = self.finish_call(started, outcome).1.unwrap_or(Err(Halt::failed(refusal)))?;

        self.record_reply(report.clone(), report.clone(), 0);
        self.io.events.emit(EventKind::Text { text: report.clone() });
        self.io.events.emit(EventKind::ReplyEnded { text: report.clone(), is_final: true });
        if self.may_end().await? { Ok(report) } else { self.answer().await }
    }

    fn record_reply(&mut self, content: String, text: String, calls: usize) {
        self.state.record(Record::Reply { content, text, reasoning: String::new(), calls, stopped: false });
    }
}
