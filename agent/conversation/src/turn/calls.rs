//! Runs a reply's calls through the gate, and returns their results to the model.

use std::sync::Arc;

use helve_gate::{Arguments, Caller, Excerpt, Observer, Outcome};
use helve_text_calls::{ToolCall, render_result};
use helve_tools::LOAD_TOOLS;
use helve_tools::skills::LoadedSkills;

use super::repeats::Repetition;
use super::{Turn, layout};
use crate::event::Events;
use crate::halt::Halt;
use crate::{EventKind, Record, TurnEnd};

const REPEAT_NOTE: &str = "\n[You made this same call before, with the same result. Do something else, or answer.]";

/// A call that the front end has been told of.
pub(super) struct ShownCall {
    events: Events,
    number: u64,
}

impl ShownCall {
    pub(super) fn start(events: &Events, tool: &str, subject: &str, arguments: &Arguments) -> Arc<Self> {
        let number = events.next_call_number();
        events.emit(EventKind::CallStarted {
            call: number,
            tool: tool.to_owned(),
            subject: subject.to_owned(),
            arguments: arguments.clone(),
        });
        Arc::new(Self { events: events.clone(), number })
    }

    pub(super) fn end(&self, outcome: &Outcome) {
        let (summary, result) = (outcome.output.summary.clone(), outcome.output.text.clone());
        self.events.emit(EventKind::CallEnded {
            call: self.number,
            status: outcome.status,
            summary,
            result,
            was_asked: outcome.was_asked,
            is_auto_approved: outcome.is_auto_approved(),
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

impl Turn<'_> {
    pub(super) async fn run_calls(&mut self, calls: Vec<ToolCall>) -> Result<(), Halt> {
        let mut excerpts = Vec::new();
        for call in calls {
            if self.door.stop.is_cancelled() {
                self.state.record(Record::unfinished_call("The user stopped the turn before this call ran."));
            } else {
                excerpts.extend(self.run_call(call).await);
            }
        }
        // Only now: a write in the same reply as a read was composed without having seen its result.
        self.record_reads(excerpts);

        if self.door.stop.is_cancelled() {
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

    async fn run_call(&mut self, mut call: ToolCall) -> Option<Excerpt> {
        // Other settings hold for the turn, but someone who turns off auto-approval means now.
        if self.settings.allowed.writes && self.changes_files(&call.name) {
            self.settings.allowed.writes = self.environment.settings(&drop).is_ok_and(|now| now.allowed.writes);
        }
        let gate = &self.settings.gate;
        layout::remove(&mut call, gate.workspace());
        if gate.registry().spec(&call.name).is_ok_and(|spec| spec.hints.read_only) {
            layout::find_in_skill(&mut call, gate.workspace(), self.state.memory.skills.values());
        }
        let ToolCall { name: tool, arguments, .. } = call;
        let subject = gate.registry().spec(&tool).map(|spec| spec.subject(&arguments).to_owned()).unwrap_or_default();
        let shown = ShownCall::start(&self.door.events, &tool, &subject, &arguments);
        let skills = Arc::new(LoadedSkills::new(self.state.memory.skills.clone()));
        let caller = Caller {
            observer: Some(Arc::clone(&shown) as _),
            context: vec![Arc::clone(&skills) as _, Arc::clone(&self.groups) as _],
            ..self.caller()
        };

        let mut outcome = gate.call(caller, &tool, arguments.clone(), &self.door.stop).await;
        self.take_account(&tool, &subject, &outcome);
        if outcome.is_error() {
            outcome.output.text.insert_str(0, "Error: ");
        }
        if self.repeats.record(&tool, arguments, &outcome) == Repetition::Again {
            outcome.output.text.push_str(REPEAT_NOTE);
        }
        self.load_group(&tool, &subject, &mut outcome);
        let (summary, content) = (outcome.output.summary.clone(), render_result(&outcome.output.text));
        let (status, is_auto_approved) = (outcome.status, outcome.is_auto_approved());
        self.state.record(Record::Result { tool, subject, status, summary, content, is_auto_approved });
        for (name, folder) in skills.all() {
            if !self.state.memory.skills.contains_key(&name) {
                self.state.record(Record::Skill { name, folder });
            }
        }
        shown.end(&outcome);
        outcome.output.excerpt
    }

    /// A call to a tool that was not described yet runs all the same, and its result describes the whole group.
    fn load_group(&mut self, tool: &str, subject: &str, outcome: &mut Outcome) {
        let own_group = self.settings.gate.registry().spec(tool).map(|spec| spec.group.as_str()).unwrap_or_default();
        let name = if tool == LOAD_TOOLS { subject.trim() } else { own_group };
        let Some(description) = self.groups.0.get(name).filter(|_| !self.state.memory.groups.contains(name)) else {
            return;
        };
        if tool != LOAD_TOOLS {
            outcome.output.text.extend(["\n\n", description]);
        }
        self.state.record(Record::Group { name: name.to_owned() });
    }

    fn take_account(&mut self, tool: &str, subject: &str, outcome: &Outcome) {
        for written in &outcome.written {
            self.checks.is_due = true;
            self.tally.account.record_write(written);
            let path = written.path.to_string();
            if let Some(file) = self.tally.account.changed.iter().find(|file| file.path == path) {
                self.state.record(Record::Changed(file.clone()));
            }
            if let Some(record) = self.state.memory.seen.after_write(written) {
                self.state.record(record);
            }
        }
        self.nudge.record(tool, self.changes_files(tool), outcome);
        self.tally.account.commands += u32::from(outcome.ran_command);
        if outcome.is_error() && self.changes_files(tool) {
            self.tally.account.record_failure(tool, subject, &outcome.output.text);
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
            allowed: self.settings.allowed,
            approver: self.door.approver(&self.settings),
            how_to_be_asked: "run it in a terminal to be asked",
            known_files: Some(self.state.memory.seen.known_files()),
            result_room: Some(self.room(0)),
            turn: Some(self.id.clone()),
            readable: self.state.memory.readable.clone(),
            ..Caller::default()
        }
    }
}
