//! Runs a reply's calls through the gate, and records their results for the model.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use helve_gate::{
    Arguments, Caller, Gate, Outcome, Picture, SKILLS_GROUP, Status, Tool, ToolError, ToolKind, arguments_of,
};
use helve_providers::Image;
use helve_text_calls::{Attempt, Malformed, ToolCall, is_file_text, render_answer};
use helve_tools::Delegate;
use helve_wording::{clip, one_line};
use helve_workspace::Digest;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::context::TurnContext;
use super::delegation::{AgentForCall, Delegation, SubagentResult, Subagents};
use super::repeats::{Repeats, Repetition};
use super::{arguments, groups, unchanged};
use crate::account::FailedChange;
use crate::shown_call::ShownCall;
use crate::{Halt, Record, TurnEnd, UserMessage};

const MAX_AT_ONCE: usize = 4;
const SKIPPED: &str =
    "Skipped, since an earlier call in this reply did not succeed.\nMake it again if it is still needed.";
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
    pub(super) repetition: Repetition,
    /// It is a write that failed, or was rejected.
    stops_later_calls: bool,
    /// How its subagent ended, if it ran one.
    report: Option<Result<String, Halt>>,
}

/// Consecutive calls of the same pace run side by side, except those that must run alone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Alone,
    Reading,
    Delegating,
}

impl Pace {
    fn of(cx: &TurnContext<'_>, attempt: &Attempt) -> Self {
        let Some(spec) = attempt.as_ref().ok().and_then(|call| cx.role.gate.registry().spec(&call.name).ok()) else {
            return Self::Alone;
        };
        match spec.meta.kind {
            ToolKind::Agent => Self::Delegating,
            // Loading a skill changes what later calls may read.
            ToolKind::Read | ToolKind::Search | ToolKind::Fetch if spec.group != SKILLS_GROUP => Self::Reading,
            _ => Self::Alone,
        }
    }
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

    /// After a malformed call, a failed write or a rejection, later writes and commands are skipped, since they may build on
    /// the call that failed.
    pub(super) async fn run(
        &mut self,
        cx: &mut TurnContext<'_>,
        attempts: Vec<Attempt>,
    ) -> Result<Vec<FinishedCall>, Halt> {
        let paced: Vec<(Pace, Attempt)> =
            attempts.into_iter().map(|attempt| (Pace::of(cx, &attempt), attempt)).collect();
        let mut finished: Vec<FinishedCall> = Vec::new();
        let mut has_malformed = false;
        for batch in paced.chunk_by(|(one, _), (next, _)| one == next && *one != Pace::Alone) {
            let has_failed = has_malformed || finished.iter().any(|call| call.stops_later_calls);
            match batch {
                _ if cx.io.stop.is_cancelled() => {
                    for _ in batch {
                        cx.state.record(Record::call_never_run());
                    }
                }
                [(_, Err(malformed))] => {
                    has_malformed = true;
                    finished.push(self.report_malformed(cx, malformed));
                }
                _ => {
                    let calls: Vec<&ToolCall> = batch.iter().flat_map(|(_, attempt)| attempt).collect();
                    finished.extend(self.run_at_once(cx, &calls, has_failed).await);
                }
            }
        }
        // Not sooner: a write in the same reply as a read was composed before the model saw the file.
        cx.record_reads(finished.iter_mut().filter_map(|call| call.outcome.output.excerpt.take()));
        self.end_step(cx).map(|()| finished)
    }

    /// Earlier results are out of the model's sight, so it has reason to make the same calls again.
    pub(super) fn allow_repeats(&mut self) {
        self.repeats = Repeats::default();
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
        let arguments = arguments_of([("agent", agent.into()), ("task", task.text.clone().into())]);
        let call = ToolCall { name: Delegate::NAME.to_owned(), arguments, is_raw: false };
        cx.state.record(Record::reply(&cx.without_keys(cx.role.tools.render_call(&call)), "", 1));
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

    fn report_malformed(&mut self, cx: &mut TurnContext<'_>, malformed: &Malformed) -> FinishedCall {
        let name = malformed.tools.first().map_or("call", String::as_str).to_owned();
        let started = self.start(cx, ToolCall { name, arguments: Arguments::new(), is_raw: false }, 1, None);
        let mut outcome = Outcome::from(ToolError::Failed(malformed.reason.clone()));
        malformed.problem().clone_into(&mut outcome.output.summary);
        self.finish(cx, started, outcome)
    }

    /// Their results are recorded in the order of the calls.
    async fn run_at_once(
        &mut self,
        cx: &mut TurnContext<'_>,
        calls: &[&ToolCall],
        skips_changes: bool,
    ) -> Vec<FinishedCall> {
        let gate = &cx.role.gate.clone();
        let stop = &cx.io.stop;
        let slots = &Semaphore::new(MAX_AT_ONCE);
        let mut running = FuturesOrdered::new();
        for call in calls {
            let is_skipped =
                skips_changes && cx.role.gate.registry().spec(&call.name).is_ok_and(|spec| spec.hints.destructive);
            let started = self.start(cx, ToolCall::clone(call), calls.len(), None);
            running.push_back(async move {
                let _slot = slots.acquire().await;
                let outcome = if is_skipped {
                    ToolError::Cancelled(SKIPPED.to_owned()).into()
                } else {
                    started.run(gate, stop).await
                };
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
        // Other settings hold for the whole turn, but the user can switch this one at any time.
        if !is_read_only(cx, &call.name) {
            cx.settings.allowed = cx.shared.environment.allowed();
        }
        let spec = cx.role.gate.registry().spec(&call.name).ok();
        let mut subject = String::new();
        if let Some(spec) = &spec {
            arguments::normalise(&mut call, spec, cx.role.gate.workspace(), &cx.state.memory.skills);
            spec.subject(&call.arguments).clone_into(&mut subject);
        }
        let shown = ShownCall::start(&cx.io.events, &call.name, spec.as_deref(), &subject, &call.arguments);
        let subagents = self.subagents.clone().filter(|_| call.name == Delegate::NAME);
        let delegation = subagents.map(|subagents| Delegation::new(cx, subagents, shown.number, sharing, from_user));
        let agent = Arc::new(AgentForCall::new(cx, delegation));
        let caller = Caller {
            observer: Some(Arc::clone(&shown) as _),
            agent: Some(Arc::clone(&agent) as _),
            result_room: Some(cx.room_for_each(0, sharing)),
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
        let passage = passage_of(cx, &call);
        record_effects(cx, &outcome, &passage);
        if outcome.is_error() {
            if is_change {
                // As the account names a changed file, so that a later change to it can clear this.
                let path = cx.role.gate.workspace().resolve(&subject).ok().filter(|_| !subject.is_empty());
                let path = path.map_or_else(|| subject.clone(), |path| path.to_string());
                let failure = FailedChange::new(&call.name, &path, &outcome.output.summary);
                cx.totals.account.record_failure(FailedChange { passage, ..failure });
            }
            outcome.output.text.insert_str(0, "Error: ");
        } else {
            cx.totals.account.record_success(&call.name);
        }
        let repetition = self.repeats.record(&call.name, &call.arguments, &outcome);
        if repetition == Repetition::Again {
            outcome.output.text.push_str(REPEAT_NOTE);
        }
        let label = label_of(&call, &subject);
        if outcome.ran_command
            && !outcome.is_error()
            && let Some(shorter) = unchanged::leave_out(&outcome.output.text, &label, cx.state.memory.items.list())
        {
            outcome.output.text = shorter;
        }
        // A small model is measured with bare results, and almost always makes one call at a time.
        let is_labelled = !cx.role.is_small() || !cx.state.memory.ends_with_reply();
        let content = render_answer(if is_labelled { &label } else { "" }, &outcome.output.text);

        let pictures = outcome.output.pictures.drain(..).filter(|_| cx.role.model.takes_images());
        let images = pictures.map(|Picture { media_type, base64 }| Image { media_type, base64 }).collect();
        cx.state.record(Record::Result {
            tool: call.name.clone(),
            subject,
            call: label,
            status: outcome.status,
            summary: outcome.output.summary.clone(),
            content: content.into(),
            is_auto_approved: outcome.is_auto_approved(),
            images,
        });
        groups::record_loaded(cx, &call.name, outcome.output.loaded.take());
        shown.end(&outcome);
        let is_rejected = outcome.status == Status::Refused && (outcome.was_asked || !is_read_only(cx, &call.name));
        let stops_later_calls = is_rejected || (is_change && outcome.is_error());
        FinishedCall { call, outcome, is_change, has_written, repetition, stops_later_calls, report }
    }
}

fn is_read_only(cx: &TurnContext<'_>, tool: &str) -> bool {
    cx.role.gate.registry().spec(tool).is_ok_and(|spec| spec.hints.read_only)
}

/// The tool and its arguments other than file text, on one line. If one is cut, a hash keeps unlike calls apart.
fn label_of(call: &ToolCall, subject: &str) -> String {
    let mut words = vec![call.name.clone(), clip(subject.trim(), 100)];
    let mut is_cut = words[1] != subject.trim();
    for (name, value) in call.arguments.iter().filter(|(name, _)| !is_file_text(name)) {
        match value.as_str().map_or_else(|| value.to_string(), str::to_owned) {
            text if text == subject => {}
            text if text.len() <= 60 => words.push(format!("{name}={text}")),
            _ => is_cut = true,
        }
    }
    if is_cut {
        let hash = Digest::of(Value::Object(call.arguments.clone()).to_string()).to_string();
        words.push(format!("#{hash:.6}"));
    }
    one_line(&words.join(" "))
}

/// The text that a call changes a part of a file with. It is empty for any other call.
fn passage_of(cx: &TurnContext<'_>, call: &ToolCall) -> String {
    let is_whole = cx.role.gate.registry().spec(&call.name).is_ok_and(|spec| spec.meta.content.is_some());
    let texts = call.arguments.iter().filter(|(name, _)| is_file_text(name) && !is_whole);
    texts.filter_map(|(_, text)| Some(format!("{:.1000}\n", text.as_str()?))).collect()
}

fn record_effects(cx: &mut TurnContext<'_>, outcome: &Outcome, passage: &str) {
    for written in &outcome.written {
        cx.totals.account.record_write(written, passage);
        cx.totals.save_change(&written.path.to_string(), cx.state);
        if let Some(record) = cx.state.memory.seen.after_write(written) {
            cx.state.record(record);
        }
    }
    cx.totals.add_command(outcome, cx.state);
}
