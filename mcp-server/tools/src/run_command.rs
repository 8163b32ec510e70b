use std::time::Duration;

use helve_gate::{COMMANDS_GROUP, Call, CommandRequest, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::command_result;

const DEFAULT_SECONDS: u64 = 120;

/// Run a shell command in the workspace.
///
/// Returns its exit status, and its stdout and stderr as a terminal would show them: of long output, the start, the end
/// and a file that has the rest. It gets no stdin, and whatever it leaves running is ended with it. The user approves
/// it, or else it runs in a sandbox.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    /// The command, for `bash` where there is one. It starts in the workspace's first root.
    #[schemars(length(min = 1, max = 100_000))]
    command: String,
    /// When to end it. By default after 120 seconds, or in the background when Helve exits.
    #[schemars(range(min = 1, max = 86_400))]
    timeout_seconds: Option<u64>,
    /// For a server or watcher: return once it has started, with its first output and an id for `command_output` and `stop_command`.
    background: Option<bool>,
    /// Run it without the sandbox, as for an install that needs the network. The user is always asked.
    outside_sandbox: Option<bool>,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const GROUP: &str = COMMANDS_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta {
        aliases: &["bash", "shell", "execute_command", "exec_command", "run_shell_command", "run_terminal_cmd"],
        granted_by: &[
            "bash",
            "shell",
            "powershell",
            "execute",
            "terminal",
            "runcommands",
            "runinterminal",
            "terminalcommand",
        ],
        for_small_models: true,
        advanced: &["background", "outside_sandbox", "timeout_seconds"],
        usage: "Use background for a server.",
        ..Meta::new(ToolKind::Execute, "Run")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let is_background = self.background.unwrap_or_default();
        let seconds = self.timeout_seconds.or((!is_background).then_some(DEFAULT_SECONDS));
        let request = CommandRequest {
            command: &self.command,
            time_limit: seconds.map(Duration::from_secs),
            is_background,
            is_outside_sandbox: self.outside_sandbox.unwrap_or_default(),
        };
        let report = call.run_command(request).await?;
        let mut output = command_result::of(&report, seconds, call);
        if call.cancellation().is_cancelled() && output.reports_failure {
            return Err(ToolError::Cancelled(output.text));
        }
        if let (Some(id), None) = (report.background_id, report.ending) {
            output.text = format!(
                "{}\n[It runs until Helve exits. With id {id}, command_output(id, wait_for?) gives its new output or waits \
                 for a line, and stop_command(id) ends it.]",
                output.text
            );
        }
        Ok(output)
    }
}
