use helve_gate::{COMMANDS_GROUP, Call, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::command_result;

/// End a background command, and all that it has started.
///
/// Returns its last output.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopCommand {
    /// From the result of `run_command`.
    #[schemars(range(min = 1))]
    id: u32,
}

impl Tool for StopCommand {
    const NAME: &str = "stop_command";
    const GROUP: &str = COMMANDS_GROUP;
    const HINTS: Hints = Hints { read_only: false, ..Hints::READS };
    const META: Meta = Meta {
        granted_by: crate::RunCommand::META.granted_by,
        is_follow_up: true,
        ..Meta::new(ToolKind::Execute, "Stop command")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let command = call.background_commands().find(self.id)?;
        command.stop().await;
        Ok(Output { reports_failure: false, ..command_result::of(&command.report(call.output_room())?, None, call) })
    }
}
