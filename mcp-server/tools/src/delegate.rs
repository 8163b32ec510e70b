use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Call, Hints, Output, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

/// Runs subagents. A caller that has one brings it as context, in an `Arc`.
pub trait Delegator: Send + Sync {
    fn delegate<'a>(&'a self, agent: &'a str, task: String) -> BoxFuture<'a, Result<Output, ToolError>>;
}

/// Give a subagent a task, and get its report.
///
/// The subagent knows only the task and the project's instructions, and may do no more than its caller. Several calls
/// in a row run at once. Offered only to Helve's own agent.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Delegate {
    /// The subagent's name.
    #[schemars(length(min = 1, max = 200))]
    agent: String,
    /// What to do and what to report, with all that it needs to know.
    #[schemars(length(min = 1))]
    task: String,
}

impl Tool for Delegate {
    const NAME: &str = crate::DELEGATE;
    const GROUP: &str = crate::AGENTS_GROUP;
    const HINTS: Hints = Hints::ANYTHING;

    async fn run(self, call: &Call) -> Result<Output, ToolError> {
        let none = || ToolError::Failed("There are no subagents here. Do the task yourself.".to_owned());
        call.context::<Arc<dyn Delegator>>().ok_or_else(none)?.delegate(self.agent.trim(), self.task).await
    }
}
