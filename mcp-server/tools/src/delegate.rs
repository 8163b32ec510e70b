use helve_gate::{AGENTS_GROUP, Call, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

/// Give a subagent a task, and get its report.
///
/// The subagent knows only the task and the project's instructions, and may do no more than its caller. Several calls
/// in a row run at once. Offered only to Helve's own agent.
#[derive(Deserialize, JsonSchema)]
pub struct Delegate {
    /// The subagent's name.
    #[schemars(length(min = 1, max = 200))]
    agent: String,
    /// What to do and what to report, with all that it needs to know.
    #[schemars(length(min = 1))]
    task: String,
}

impl Tool for Delegate {
    const NAME: &str = "delegate";
    const GROUP: &str = AGENTS_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta {
        granted_by: &["task", "agent", "customagent", "runsubagent", "subagent"],
        ..Meta::new(ToolKind::Agent, "Delegate")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let none = || ToolError::Failed("There are no subagents here.\nDo the task yourself.".to_owned());
        call.agent().and_then(|caller| caller.delegate(self.agent.trim(), self.task)).ok_or_else(none)?.await
    }
}
