//! Runs a reply's calls through the gate, and returns their results to the model.

use std::sync::Arc;

use helve_gate::{Caller, Outcome};
use helve_providers::{Message, Role};
use helve_text_calls::{ToolCall, is_safe_in_result, render_result};
use helve_workspace::{MIB, PlainText, TextFile};
use serde_json::Value;

use super::repeats::Repetition;
use super::{Halt, Turn};
use crate::{EventKind, TurnEnd};

const REPEAT_NOTE: &str = "\n[You made this same call before, with the same result. Do something else, or answer.]";

impl Turn<'_> {
    pub(super) async fn run_calls(&mut self, calls: Vec<ToolCall>) -> Result<(), Halt> {
        let mut results = Vec::new();
        let mut excerpts = Vec::new();
        for call in calls {
            if self.stop.is_cancelled() {
                results.push(render_result("Error: The user stopped the turn before this call ran."));
                continue;
            }
            let outcome = self.run_call(call).await;
            results.push(render_result(&outcome.output.text));
            excerpts.extend(outcome.output.excerpt.filter(|_| is_safe_in_result(&outcome.output.text)));
        }
        // Only now: a write in the same reply as a read was composed without having seen its result.
        for excerpt in excerpts {
            self.state.seen.record_read(excerpt);
        }
        self.state.push(Message::new(Role::User, results.join("\n")));

        if self.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        match self.repeats.end_step() {
            Some(tool) => Err(Halt(
                TurnEnd::RepeatedCall,
                format!(
                    "Stopped: the model keeps repeating the same {tool} call. Reword the request, or use a stronger model."
                ),
            )),
            None => Ok(()),
        }
    }

    /// The outcome's text is exactly what the model receives.
    async fn run_call(&mut self, mut call: ToolCall) -> Outcome {
        if call.is_raw {
            self.settle_final_line_break(&mut call);
        }
        let ToolCall { name: tool, arguments, .. } = call;
        let gate = &self.setup.gate;
        let subject = gate.registry().spec(&tool).map(|spec| spec.subject(&arguments).to_owned()).unwrap_or_default();
        self.state.calls_made += 1;
        let id = self.state.calls_made;
        let started = EventKind::CallStarted {
            call: id,
            tool: tool.clone(),
            subject: subject.clone(),
            arguments: arguments.clone(),
        };
        self.events.emit(started);

        let mut outcome = gate.call(self.caller(), &tool, arguments.clone(), self.stop).await;
        for written in &outcome.written {
            self.state.seen.record_write(written);
            self.account.record_write(written);
        }
        if outcome.is_error() {
            if self.changes_files(&tool) {
                self.account.record_failure(&tool, &subject, &outcome.output.text);
            }
            outcome.output.text.insert_str(0, "Error: ");
        }
        if self.repeats.record(&tool, arguments, &outcome) == Repetition::Again {
            outcome.output.text.push_str(REPEAT_NOTE);
        }
        let (summary, result) = (outcome.output.summary.clone(), outcome.output.text.clone());
        self.events.emit(EventKind::CallEnded { call: id, status: outcome.status, summary, result });
        outcome
    }

    fn caller(&self) -> Caller {
        Caller {
            name: self.events.agent.to_string(),
            allowed: self.setup.allowed,
            approver: self.setup.is_attended.then(|| Arc::clone(self.approvals) as _),
            how_to_be_asked: "run it in a terminal to be asked",
            known_files: Some(self.state.seen.known_files()),
            ..Caller::default()
        }
    }

    /// Between raw tags, the line breaks before `</content>` are the model's layout as often as its intent. The file
    /// gets exactly one, or none if it is empty or had none.
    fn settle_final_line_break(&self, call: &mut ToolCall) {
        let Some(path) = call.arguments.get("path").and_then(Value::as_str).map(str::to_owned) else { return };
        let Some(Value::String(content)) = call.arguments.get_mut("content") else { return };
        let ending = if content.contains("\r\n") { "\r\n" } else { "\n" };
        content.truncate(content.trim_end_matches(['\r', '\n']).len());
        if !content.is_empty() && !self.lacks_final_line_break(&path) {
            content.push_str(ending);
        }
    }

    fn lacks_final_line_break(&self, path: &str) -> bool {
        let bytes = self.setup.gate.workspace().resolve(path).and_then(|path| path.read(MIB));
        let file = bytes.ok().and_then(|bytes| TextFile::decode(&bytes));
        file.is_some_and(|file| !file.text.is_empty() && !PlainText::new(&file.text).as_str().ends_with('\n'))
    }
}
