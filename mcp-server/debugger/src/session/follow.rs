//! Takes a session's events, whether or not a tool is waiting.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{FAREWELL_TIME, Home, Session, State};
use crate::link::{Event, Events, text};
use crate::trace::Trace;

const NODES_CHATTER: [&str; 2] = ["Debugger attached.\n", "Waiting for the debugger to disconnect...\n"];

impl Session {
    pub(super) async fn take_events(self: Arc<Self>, mut events: Events) {
        let (mut status, mut is_leaving) = (None, false);
        let follow = async {
            while let Some(Event { name, body }) = events.recv().await {
                match name.as_str() {
                    "initialized" => drop(self.is_initialized.send_replace(true)),
                    "output" => {
                        status = status.or_else(|| told_status(&body));
                        self.take_output_event(&body);
                    }
                    "breakpoint" => self.breakpoints.take_event(&body["breakpoint"]),
                    "process" => {
                        self.process.lock().iter_mut().for_each(|process| process.adopt(&body["systemProcessId"]));
                    }
                    "continued" => drop(self.change_state(|state| matches!(state, State::Stopped(_)), State::Running)),
                    "stopped" => self.take_stop(body).await,
                    "exited" => status = body["exitCode"].as_i64(),
                    // Delve tells the status only as it says goodbye.
                    "terminated"
                        if status.is_none()
                            && self.home == Home::Headless
                            && !std::mem::replace(&mut is_leaving, true) =>
                    {
                        let _ = tokio::time::timeout(FAREWELL_TIME, self.link.send("disconnect", json!({}))).await;
                        events.close();
                    }
                    "terminated" if !is_leaving => break,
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

    fn take_output_event(&self, body: &Value) {
        let mut output = text(&body["output"]).replace("\r\n", "\n");
        output = NODES_CHATTER.iter().fold(output, |output, line| output.replace(line, ""));
        if let Some(trace) = &mut self.breakpoints.lock().trace {
            output = trace.take_rows(&output);
        }
        // A row may have filled the trace.
        self.state.send_modify(|_| {});
        if matches!(text(&body["category"]), "stdout" | "stderr" | "important") {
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
fn told_status(body: &Value) -> Option<i64> {
    let sentence = text(&body["output"]).strip_prefix("Process ").filter(|_| body["category"] != "stdout")?;
    sentence.split_once("exited with ")?.1.split_whitespace().nth(1)?.parse().ok()
}
