//! Runs a reply's calls through the gate, and records their results for the model.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use helve_gate::{Arguments, Caller, Gate, Loaded, Outcome, Picture, Tool};
use helve_providers::Image;
use helve_text_calls::{ToolCall, render_result};
use helve_tools::Delegate;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::context::TurnContext;
use super::delegation::{AgentForCall, Delegation, SubagentResult, Subagents};
use super::repeats::{Repeats, Repetition};
use super::{arguments, groups};
use crate::shown_call::ShownCall;
use crate::{Halt, Record, TurnEnd, UserMessage};

const MAX_SUBAGENTS_AT_ONCE: usize = 4;
const REPEAT_NOTE: &str = "\n[You made this same call before, with the same result. Do something else, or answer.]";

pub(super) struct CallRunner {
    /// A goal's agents have none.
    subagents: Option<Arc<dyn Subagents>>,
    repeats: Repeats,
}

struct StartedCall {
    call: ToolCall,
    subject: String,
    caller: Caller,
    agent: Arc<AgentForCall>,
    shown: Arc<ShownCall>,
}

pub(super) struct FinishedCall {
    pub(super) call: ToolCall,
    pub(super) outcome: Outcome,
    /// Its tool is one that changes files.
    pub(super) is_change: bool,
    /// It, or the subagent that it ran, did change a file.
    pub(super) has_written: bool,
    /// How its subagent ended, if it ran one.
    report: Option<Result<String, Halt>>,
}

impl StartedCall {
    async fn run(&self, gate: &Gate, stop: &CancellationToken) -> Outcome {
        gate.call(self.caller.clone(), &self.call.name, self.call.arguments.clone(), stop).await
    }
}

impl CallRunner {
    pub(super) fn new(subagents: Option<Arc<dyn Subagents>>) -> Self {
        Self { subagents, repeats: Repeats::default() }
    }

    /// Calls run one after another, except that consecutive delegations run at once.
    pub(super) async fn run(
        &mut self,
        cx: &mut TurnContext<'_>,
        calls: Vec<ToolCall>,
    ) -> Result<Vec<FinishedCall>, Halt> {
        let mut finished = Vec::new();
        for batch in calls.chunk_by(|one, next| one.name == Delegate::NAME && next.name == Delegate::NAME) {
            if cx.io.stop.is_cancelled() {
                for _ in batch {
                    cx.state.record(Record::unfinished_call("", "", "The user stopped the turn before this call ran."));
                }
            } else {
                finished.extend(self.run_at_once(cx, batch).await);
            }
        }
        // Not sooner: a write in the same reply as a read was composed before the model saw the file.
        cx.record_reads(finished.iter_mut().filter_map(|call| call.outcome.output.excerpt.take()));
        self.end_step(cx).map(|()| finished)
    }

    /// Ends a step in which nothing ran, because `tool` could not be loaded.
    pub(super) fn end_step_without(&mut self, cx: &TurnContext<'_>, tool: &str, outcome: &Outcome) -> Result<(), Halt> {
        self.repeats.record(tool, &Arguments::new(), outcome);
        self.end_step(cx)
    }

    /// The conversation reads as if the model had made the call. Also returns the subagent's report.
    pub(super) async fn delegate_for_user(
        &mut self,
        cx: &mut TurnContext<'_>,
        agent: &str,
        task: &UserMessage,
    ) -> Result<(FinishedCall, String), Halt> {
        let arguments = [("agent".to_owned(), agent.into()), ("task".to_owned(), task.text.clone().into())];
        let call =
            ToolCall { name: Delegate::NAME.to_owned(), arguments: arguments.into_iter().collect(), is_raw: false };
        cx.state.record(Record::reply(&cx.role.tools.render_call(&call), "", 1));
        let started = self.start(cx, call, 1, Some(task.clone()));
        let outcome = started.run(&cx.own_gate(), &cx.io.stop).await;
        let refusal = Halt::failed(&outcome.output.text);
        let mut finished = self.finish(cx, started, outcome);
        let report = finished.report.take().ok_or(refusal)??;
        Ok((finished, report))
    }

    fn end_step(&mut self, cx: &TurnContext<'_>) -> Result<(), Halt> {
        if cx.io.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        let Some(tool) = self.repeats.end_step() else { return Ok(()) };
        let advice = "Reword the request, or use a stronger model.";
        Err(Halt(TurnEnd::RepeatedCall, format!("Stopped: the model keeps repeating the same {tool} call. {advice}")))
    }

    /// Their results are recorded in the order of the calls.
    async fn run_at_once(&mut self, cx: &mut TurnContext<'_>, calls: &[ToolCall]) -> Vec<FinishedCall> {
        let gate = &cx.role.gate.clone();
        let stop = &cx.io.stop;
        let slots = &Semaphore::new(MAX_SUBAGENTS_AT_ONCE);
        let mut running = FuturesOrdered::new();
        for call in calls {
            let started = self.start(cx, call.clone(), calls.len(), None);
            running.push_back(async move {
                let _slot = slots.acquire().await;
                let outcome = started.run(gate, stop).await;
                (started, outcome)
            });
        }
        let mut finished = Vec::new();
        while let Some((started, outcome)) = running.next().await {
            finished.push(self.finish(cx, started, outcome));
        }
        finished
    }

    /// `sharing` is how many calls share the room and the token budget that are left.
    fn start(
        &self,
        cx: &mut TurnContext<'_>,
        mut call: ToolCall,
        sharing: usize,
        from_user: Option<UserMessage>,
    ) -> StartedCall {
        // Other settings hold for the whole turn, but turning auto-approval off takes effect at once.
        if cx.settings.allowed.writes && cx.changes_files(&call.name) {
            cx.settings.allowed.writes = cx.shared.environment.settings(&drop).is_ok_and(|now| now.allowed.writes);
        }
        let spec = cx.role.gate.registry().spec(&call.name).ok();
        let mut subject = String::new();
        if let Some(spec) = &spec {
            arguments::repair(&mut call, spec, cx.role.gate.workspace(), &cx.state.memory.skills);
            spec.subject(&call.arguments).clone_into(&mut subject);
        }
        let shown = ShownCall::start(&cx.io.events, &call.name, spec.as_deref(), &subject, &call.arguments);
        let subagents = self.subagents.clone().filter(|_| call.name == Delegate::NAME);
        let delegation = subagents.map(|subagents| Delegation::new(cx, subagents, shown.number, sharing, from_user));
        let agent = Arc::new(AgentForCall::new(cx, delegation));
        let caller = Caller {
            observer: Some(Arc::clone(&shown) as _),
            agent: Some(Arc::clone(&agent) as _),
            result_room: Some(cx.room(0) / sharing),
            ..cx.caller()
        };
        StartedCall { call, subject, caller, agent, shown }
    }

    fn finish(&mut self, cx: &mut TurnContext<'_>, started: StartedCall, mut outcome: Outcome) -> FinishedCall {
        let StartedCall { call, subject, agent, shown, .. } = started;
        let is_change = cx.changes_files(&call.name);
        let mut has_written = !outcome.written.is_empty();
        let report = agent.take_subagent_result().map(|SubagentResult { transcript, totals, report }| {
            has_written |= !totals.account.changed.is_empty();
            cx.spending.add(totals.tokens);
            cx.totals.absorb(&totals.account, transcript, cx.state);
            report
        });
        record_effects(cx, &outcome);
        if outcome.is_error() {
            if is_change {
                cx.totals.account.record_failure(&call.name, &subject, &outcome.output.text);
            }
            outcome.output.text.insert_str(0, "Error: ");
        }
        if self.repeats.record(&call.name, &call.arguments, &outcome) == Repetition::Again {
            outcome.output.text.push_str(REPEAT_NOTE);
        }
        groups::describe_new(cx, &call.name, &mut outcome.output);

        let pictures = outcome.output.pictures.drain(..).filter(|_| cx.role.model.takes_images());
        let images = pictures.map(|Picture { media_type, base64 }| Image { media_type, base64 }).collect();
        cx.state.record(Record::Result {
            tool: call.name.clone(),
            subject,
            status: outcome.status,
            summary: outcome.output.summary.clone(),
            content: render_result(&outcome.output.text).into(),
            is_auto_approved: outcome.is_auto_approved(),
            images,
        });
        if let Some(Loaded::Skill { name, folder }) = outcome.output.loaded.take() {
            cx.state.record(Record::Skill { name, folder });
        }
        shown.end(&outcome);
        FinishedCall { call, outcome, is_change, has_written, report }
    }
}

fn record_effects(cx: &mut TurnContext<'_>, outcome: &Outcome) {
    for written in &outcome.written {
        cx.totals.account.record_write(written);
        cx.totals.save_change(&written.path.to_string(), cx.state);
        if let Some(record) = cx.state.memory.seen.after_write(written) {
            cx.state.record(record);
        }
    }
    cx.totals.account.commands += u32::from(outcome.ran_command);
}
