use std::sync::atomic::Ordering;

use helve_gate::{Call, DEBUGGER_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::step_out::step_out;
use super::{CHANGES_DEBUGGER, Seconds};
use crate::Debugger;
use crate::protocol::Motion;
use crate::report::report;
use crate::session::State;

/// Now and then, a pause in Go lands where Delve can show only the runtime's own frames.
const PAUSE_RETRIES: u32 = 2;

/// Defines a tool that resumes the program.
macro_rules! resuming {
    ($(#[$about:meta])* $tool:ident, $name:literal, $verb:literal, $motion:ident) => {
        $(#[$about])*
        #[derive(Deserialize, JsonSchema)]
        pub(crate) struct $tool {
            #[serde(default)]
            timeout_seconds: Seconds,
        }

        impl Tool<Debugger> for $tool {
            const NAME: &str = $name;
            const GROUP: &str = DEBUGGER_GROUP;
            const HINTS: Hints = Hints::ANYTHING;
            const META: Meta = Meta { usage: "For a debug session.", ..Meta::new(ToolKind::Other, $verb) };

            async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
                resume(debugger, call, Motion::$motion, self.timeout_seconds).await
            }
        }
    };
}

resuming! {
    /// Run on, and wait until the program stops or ends. If it is running, only wait.
    ContinueExecution, "continue_execution", "Continue", Continue
}
resuming! {
    /// Run the current line.
    StepOver, "step_over", "Step over", StepOver
}
resuming! {
    /// Enter the function that the current line calls.
    StepInto, "step_into", "Step into", StepInto
}
resuming! {
    /// Run until the current function ends, and learn what it returned or threw.
    StepOut, "step_out", "Step out", StepOut
}

async fn resume(debugger: &Debugger, call: &Call, motion: Motion, timeout: Seconds) -> Result<Output, ToolError> {
    let session = debugger.session(call).await?;
    match session.state() {
        // It stopped between two calls, or the user stepped. Resuming would hide that stop from the model.
        State::Stopped(stop) if !stop.was_reported.load(Ordering::Relaxed) => {
            let mut output = report(&session, call).await;
            output.text.insert_str(0, "It had stopped here since your last call, and has not been moved on.\n");
            return Ok(output);
        }
        State::Running | State::Ended(_) if motion == Motion::Continue => {}
        _ if motion == Motion::StepOut => {
            let outcome = step_out(&session, session.stop()?, timeout, call).await?;
            let mut output = Seconds(0).then_report(&session, call).await?;
            output.text.insert_str(output.text.find('\n').map_or(0, |end| end + 1), &outcome);
            return Ok(output);
        }
        _ => session.resume(session.stop()?, motion).await?,
    }
    timeout.then_report(&session, call).await
}

/// Stop a running program wherever it is.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct PauseExecution {}

impl Tool<Debugger> for PauseExecution {
    const NAME: &str = "pause_execution";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = CHANGES_DEBUGGER;
    const META: Meta = Meta { usage: "For a debug session.", ..Meta::new(ToolKind::Other, "Pause") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let session = debugger.session(call).await?;
        let is_running = || matches!(session.state(), State::Running);
        for retries_left in (0..=PAUSE_RETRIES).rev().take_while(|_| is_running()) {
            session.pause().await.or_else(|error| if is_running() { Err(error) } else { Ok(()) })?;
            Seconds(5).wait(call, session.until_not_running()).await?;
            match session.state() {
                State::Stopped(stop) if retries_left > 0 && stop.is_pause_outside_users_code() => {
                    session.resume(stop, Motion::Continue).await?;
                }
                _ => break,
            }
        }
        let mut output = report(&session, call).await;
        if is_running() {
            output.text.insert_str(0, "It is waiting for something, and pauses once it runs code again.\n");
        }
        Ok(output)
    }
}
