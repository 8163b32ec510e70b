//! The tools, by what they are for.

pub(crate) mod breakpoints;
pub(crate) mod fix;
pub(crate) mod inspection;
pub(crate) mod running;
pub(crate) mod starting;
mod step_out;

use std::time::Duration;

use helve_gate::{Call, Hints, Output, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::report::report;
use crate::session::Session;

/// For a tool that changes only the debugger's state.
const CHANGES_DEBUGGER: Hints = Hints { read_only: false, destructive: false, idempotent: true, open_world: false };

/// How long to wait for the program to stop or end, before answering that it is still running. By default, 30 seconds.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(crate) struct Seconds(#[schemars(range(max = 3600))] u64);

impl Default for Seconds {
    fn default() -> Self {
        Self(30)
    }
}

impl Seconds {
    async fn wait(self, call: &Call, until: impl Future<Output = ()>) -> Result<(), ToolError> {
        let waiting = tokio::time::timeout(Duration::from_secs(self.0), until);
        call.patiently("the program is running", waiting).await.map(drop)
    }

    async fn then_report(self, session: &Session, call: &Call) -> Result<Output, ToolError> {
        self.wait(call, session.until_not_running()).await?;
        Ok(report(session, call).await)
    }
}
