//! Runs a reply's calls through the gate, and returns their results to the model.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use helve_gate::Tool;
use helve_gate::{Arguments, Caller, Excerpt, Gate, Loaded, Observer, Outcome, Picture};
use helve_providers::Image;
use helve_text_calls::{ToolCall, render_result};
use helve_tools::Delegate;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::delegation::{CallerAgent, Delegation, MAX_AT_ONCE};
use super::repeats::Repetition;
use super::{Turn, arguments};
use crate::event::Events;
use crate::halt::Halt;
use crate::{ChangeSize, EventKind, Record, TurnEnd, UserMessage};

const REPEAT_NOTE: &str = "\n[You made this same call before, with the same result. Do something else, or answer.]";

/// A call that the front end has been told of.
pub(crate) struct ShownCall {
    events: Events,
    pub(crate) number: u64,
}

impl ShownCall {
    pub(crate) fn start(events: &Events, tool: &str, subject: &str, arguments: &Arguments) -> Arc<Self> {
        let number = events.next_call_number();
        events.emit(EventKind::CallStarted {
            call: number,
            tool: tool.to_owned(),
            subject: subject.to_owned(),
            arguments: arguments.clone(),
        });
        Arc::new(Self { events: events.clone(), number })
    }

    pub(crate) fn end(&self, outcome: &Outcome) {
        let (summary, result) = (outcome.output.summary.clone(), outcome.output.text.clone());
        self.events.emit(EventKind::CallEnded {
            call: self.number,
            status: outcome.status,
            summary,
            result,
            was_asked: outcome.was_asked,
            is_auto_approved: outcome.is_auto_approved(),
            size: match outcome.written.as_slice() {
                [file] => Some(ChangeSize { added: file.added, removed: file.removed }),
                _ => None,
            },
        });
    }
}

impl Observer for ShownCall {
    fn output(&self, text: &str) {
        self.events.emit(EventKind::CallOutput { call: self.number, text: text.to_owned() });
    }

    fn notice(&self, message: &str) {
        self.events.warn_once(message.to_owned());
    }
}

/// A call that is ready to run.
pub(super) struct Started {
    tool: String,
    subject: String,
    arguments: Arguments,
    caller: Caller,
    shown: Arc<ShownCall>,
    delegation: Option<Arc<Delegation>>,
}

impl Started {
    pub(super) async fn run(&self, gate: &Gate, stop: &CancellationToken) -> Outcome {
        gate.call(self.caller.clone(), &self.tool, self.arguments.clone(), stop).await
    }
}

impl Turn<'_> {
    pub(super) async fn run_calls(&mut self, calls: Vec<ToolCall>) -> Result<(), Halt> {
        let mut excerpts = Vec::new();
        for together in calls.chunk_by(|one, next| one.name == Delegate::NAME && next.name == Delegate::NAME) {
            if self.io.stop.is_cancelled() {
                for _ in together {
                    self.state.record(Record::unfinished_call(
                        "",
                        "",
                        "The user stopped the turn before this call ran.",
                    ));
                }
            } else {
                excerpts.extend(self.run_together(together).await);
            }
        }
        // Only now: a write in the same reply as a read was composed without having seen its result.
        self.record_reads(excerpts);
        self.end_step()
    }

    pub(super) fn end_step(&mut self) -> Result<(), Halt> {
        if self.io.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        self.repeats.end_step().map_or(Ok(()), |tool| {
            let advice = "Reword the request, or use a stronger model.";
            Err(Halt(
                TurnEnd::RepeatedCall,
                format!("Stopped: the model keeps repeating the same {tool} call. {advice}"),
            ))
        })
    }

    /// They run at once, and their results are recorded in order.
    async fn run_together(&mut self, calls: &[ToolCall]) -> Vec<Excerpt> {
        let (gate, stop, slots) = (&self.role.gate.clone(), &self.io.stop, &Semaphore::new(MAX_AT_ONCE));
        let mut running = FuturesOrdered::new();
        for call in calls {
            let started = self.start_call(call.clone(), calls.len(), None);
            running.push_back(async move {
                let _slot = slots.acquire().await;
                let outcome = started.run(gate, stop).await;
                (started, outcome)
            });
        }
        let mut excerpts = Vec::new();
        while let Some((started, outcome)) = running.next().await {
            excerpts.extend(self.finish_call(started, outcome).0);
        }
        excerpts
    }

    /// `siblings` is how many calls run together, and `from_user` a task that the user gave a subagent.
    pub(super) fn start_call(
        &mut self,
        mut call: ToolCall,
        siblings: usize,
        from_user: Option<UserMessage>,
    ) -> Started {
        // Other settings hold for the turn, but someone who turns off auto-approval means now.
        if self.settings.allowed.writes && self.changes_files(&call.name) {
            self.settings.allowed.writes = self.shared.environment.settings(&drop).is_ok_and(|now| now.allowed.writes);
        }
        let gate = &self.role.gate;
        if let Ok(spec) = gate.registry().spec(&call.name) {
            arguments::repair(&mut call, &spec, gate.workspace(), &self.state.memory.skills);
        }
        let ToolCall { name: tool, arguments, .. } = call;
        let subject = gate.registry().spec(&tool).map(|spec| spec.subject(&arguments).to_owned()).unwrap_or_default();
        let shown = ShownCall::start(&self.io.events, &tool, &subject, &arguments);
        let delegation = (tool == Delegate::NAME).then(|| Arc::new(self.delegation(shown.number, siblings, from_user)));
        let agent = CallerAgent {
            gate: gate.clone(),
            skills: self.state.memory.skills.keys().cloned().collect(),
            delegation: delegation.clone(),
        };
        let caller = Caller {
            observer: Some(Arc::clone(&shown) as _),
            agent: Some(Arc::new(agent)),
            result_room: Some(self.room(0) / siblings),
            ..self.caller()
        };
        Started { tool, subject, arguments, caller, shown, delegation }
    }

    /// Returns what it showed of a file, and how its subagent ended.
    pub(super) fn finish_call(
        &mut self,
        started: Started,
        mut outcome: Outcome,
    ) -> (Option<Excerpt>, Option<Result<String, Halt>>) {
        let Started { tool, subject, arguments, shown, delegation, .. } = started;
        let delegated = delegation.and_then(|delegation| self.absorb(&delegation));
        self.take_account(&tool, &subject, &outcome);
        self.nudge.record(&tool, &arguments, self.changes_files(&tool), &outcome);
        if outcome.is_error() {
            outcome.output.text.insert_str(0, "Error: ");
        }
        if self.repeats.record(&tool, arguments, &outcome) == Repetition::Again {
            outcome.output.text.push_str(REPEAT_NOTE);
        }
        self.load_group(&tool, &mut outcome);
        let (summary, content) = (outcome.output.summary.clone(), render_result(&outcome.output.text));
        let (status, is_auto_approved) = (outcome.status, outcome.is_auto_approved());
        let pictures = outcome.output.pictures.drain(..).filter(|_| self.role.model.takes_images());
        let images = pictures.map(|Picture { media_type, base64 }| Image { media_type, base64 }).collect();
        self.state.record(Record::Result { tool, subject, status, summary, content, is_auto_approved, images });
        if let Some(Loaded::Skill { name, folder }) = outcome.output.loaded.take() {
            self.state.record(Record::Skill { name, folder });
        }
        shown.end(&outcome);
        (outcome.output.excerpt, delegated)
    }

    fn take_account(&mut self, tool: &str, subject: &str, outcome: &Outcome) {
        for written in &outcome.written {
            self.totals.account.record_write(written);
            self.record_change(&written.path.to_string());
            if let Some(record) = self.state.memory.seen.after_write(written) {
                self.state.record(record);
            }
        }
        self.totals.account.commands += u32::from(outcome.ran_command);
        self.checks.is_due |= outcome.ran_command && self.totals.account.check_passed == Some(false);
        if outcome.is_error() && self.changes_files(tool) {
            self.totals.account.record_failure(tool, subject, &outcome.output.text);
        }
    }

    pub(super) fn record_change(&mut self, path: &str) {
        self.checks.is_due = true;
        if let Some(file) = self.totals.account.changed.iter().find(|file| file.path == path) {
            self.state.record(Record::Changed(file.clone()));
        }
    }

    pub(super) fn record_reads(&mut self, excerpts: Vec<Excerpt>) {
        for excerpt in excerpts {
            if let Some(record) = self.state.memory.seen.after_read(excerpt) {
                self.state.record(record);
            }
        }
    }

    pub(super) fn caller(&self) -> Caller {
        Caller {
            name: if self.role.is_subagent() { format!("{} agent", self.role.agent.name) } else { String::new() },
            known_files: Some(self.state.memory.seen.known_files()),
            result_room: Some(self.room(0)),
            turn: Some(self.shared.id.clone()),
            readable: self.state.memory.readable.clone(),
            ..self.io.caller(&self.settings)
        }
    }
}
