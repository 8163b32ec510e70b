//! Handles a session's events, whether or not a tool is waiting.

use std::sync::Arc;

use super::{Session, State};
use crate::backend::Origin;
use crate::link::{Event, Events};
use crate::protocol::{BreakpointEvent, ExitedEvent, OutputEvent, ProcessEvent, read};
use crate::trace::Trace;

const NODE_NOTICES: [&str; 2] = ["Debugger attached.\n", "Waiting for the debugger to disconnect...\n"];

impl Session {
    pub(super) async fn handle_events(self: Arc<Self>, mut events: Events) {
        let mut status = None;
        let mut is_disconnected = false;
        let follow = async {
            while let Some(Event { name, body }) = events.recv().await {
                match name.as_str() {
                    "initialized" => self.initialized.notify_one(),
                    "output" => {
                        let event = read(body);
                        status = status.or_else(|| printed_status(&event));
                        self.on_output(&event);
                    }
                    "breakpoint" => self.breakpoints.update(&read::<BreakpointEvent>(body).breakpoint),
                    "process" => {
                        if let Some((process, id)) =
                            self.process.lock().as_mut().zip(read::<ProcessEvent>(body).system_process_id)
                        {
                            process.adopt(id);
                        }
                    }
                    "continued" => drop(self.change_state(|state| matches!(state, State::Stopped(_)), State::Running)),
                    "stopped" => self.on_stop(read(body)).await,
                    "exited" => status = read::<ExitedEvent>(body).exit_code,
                    "terminated" if is_disconnected => {}
                    // Delve reports the status only when it is disconnected.
                    "terminated" if status.is_none() && self.origin == Origin::Headless => {
                        is_disconnected = true;
                        self.disconnect(None).await;
                        events.close();
                    }
                    "terminated" => break,
                    _ => {}
                }
            }
        };
        tokio::select! {
            () = follow => {}
            () = self.until_ended() => {}
        }
        self.abandon(status);
    }

    fn on_output(&self, event: &OutputEvent) {
        let mut output = event.output.replace("\r\n", "\n");
        output = NODE_NOTICES.iter().fold(output, |output, line| output.replace(line, ""));
        if let Some(trace) = &mut self.breakpoints.lock().trace {
            output = trace.take_rows(&output);
        }
        // A row may have filled the trace.
        self.state.send_modify(|_| {});
        if matches!(event.category.as_str(), "stdout" | "stderr" | "important") {
            self.output.lock().push(output.as_bytes());
        }
    }

    /// Returns once the trace has all the rows that it wants, or the program no longer runs.
    pub(crate) async fn until_traced(&self) {
        let is_full = || self.breakpoints.lock().trace.as_ref().is_none_or(Trace::is_full);
        let mut states = self.state.subscribe();
        while matches!(*states.borrow_and_update(), State::Running) && !is_full() {
            let _ = states.changed().await;
        }
    }
}

/// Delve and js-debug send no `exited` event, and print a sentence instead.
fn printed_status(event: &OutputEvent) -> Option<i64> {
    let sentence = event.output.strip_prefix("Process ").filter(|_| event.category != "stdout")?;
    sentence.split_once("exited with ")?.1.split_whitespace().nth(1)?.parse().ok()
}
