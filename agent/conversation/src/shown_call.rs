//! A call, as front ends are told of it.

use std::sync::Arc;

use helve_gate::{Arguments, Caller, Gate, Observer, Outcome, ToolKind, ToolSpec};
use tokio_util::sync::CancellationToken;

use crate::events::Events;
use crate::{ChangeSize, EventKind};

/// In place of a tool's name: Helve itself runs a check.
pub(crate) const CHECK: &str = "check";
/// In place of a tool's name: one of a goal's workers is at work.
pub(crate) const WORKER: &str = "worker";

/// `spec` is the tool's, if it is known.
pub(crate) fn call_started(
    call: u64,
    tool: &str,
    spec: Option<&ToolSpec>,
    subject: String,
    arguments: Arguments,
) -> EventKind {
    let (kind, verb) = match (spec, tool) {
        (Some(spec), _) => (spec.meta.kind, spec.verb()),
        (None, CHECK) => (ToolKind::Execute, "Check"),
        (None, WORKER) => (ToolKind::Worker, "Worker"),
        (None, _) => (ToolKind::Other, tool),
    };
    EventKind::CallStarted { call, tool: tool.to_owned(), kind, verb: verb.to_owned(), subject, arguments }
}

pub(crate) struct ShownCall {
    events: Events,
    pub(crate) number: u64,
}

impl ShownCall {
    pub(crate) fn start(
        events: &Events,
        tool: &str,
        spec: Option<&ToolSpec>,
        subject: &str,
        arguments: &Arguments,
    ) -> Arc<Self> {
        let number = events.next_call_number();
        events.emit(call_started(number, tool, spec, subject.to_owned(), arguments.clone()));
        Arc::new(Self { events: events.clone(), number })
    }

    /// Makes the call, and shows its output and its end.
    pub(crate) async fn run(
        self: Arc<Self>,
        gate: &Gate,
        caller: Caller,
        tool: &str,
        arguments: Arguments,
        stop: &CancellationToken,
    ) -> Outcome {
        let caller = Caller { observer: Some(Arc::clone(&self) as _), ..caller };
        let outcome = gate.call(caller, tool, arguments, stop).await;
        self.end(&outcome);
        outcome
    }

    pub(crate) fn end(&self, outcome: &Outcome) {
        self.events.emit(EventKind::CallEnded {
            call: self.number,
            status: outcome.status,
            summary: outcome.output.summary.clone(),
            result: outcome.output.text.clone(),
            was_asked: outcome.was_asked,
            is_auto_approved: outcome.is_auto_approved(),
            changes: outcome.written.iter().filter_map(|file| file.review.clone()).collect(),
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
