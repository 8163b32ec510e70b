use std::time::Duration;

use helve_gate::{Call, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_process::ProcessEnd;
use schemars::JsonSchema;
use serde::Deserialize;

const DEFAULT_SECONDS: u64 = 120;

/// Run a shell command in the workspace.
///
/// Returns its exit status, and its stdout and stderr together: of long output, the start and the end. It gets no
/// stdin, and whatever it leaves running is ended with it. The user approves it, or else it runs in a sandbox.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    /// The command, for `sh`. It starts in the workspace's first root.
    #[schemars(length(min = 1, max = 100_000))]
    command: String,
    /// When to end it. By default, after 120 seconds.
    #[schemars(range(min = 1, max = 86_400))]
    timeout_seconds: Option<u64>,
}

impl Tool for RunCommand {
    const NAME: &str = "run_command";
    const GROUP: &str = crate::groups::COMMANDS_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta {
        aliases: &["bash", "shell", "execute_command", "exec_command", "run_shell_command", "run_terminal_cmd"],
        for_small_models: true,
        ..Meta::new(ToolKind::Execute, "Run")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let seconds = self.timeout_seconds.unwrap_or(DEFAULT_SECONDS);
        let report = call.run_command(&self.command, Duration::from_secs(seconds)).await?;
        let (status, advice) = match report.end {
            ProcessEnd::Exited(status) => {
                (status.code().map_or_else(|| format!("ended by {status}"), |code| format!("exit status {code}")), "")
            }
            ProcessEnd::TimedOut => {
                (format!("timed out after {seconds} s"), ", and was ended. Raise timeout_seconds if it needs longer")
            }
            ProcessEnd::Cancelled => ("stopped".to_owned(), " before it had finished"),
        };
        let succeeded = matches!(report.end, ProcessEnd::Exited(status) if status.success()) && report.note.is_none();
        let output = report.output.trim_end();
        let mut lines =
            vec![format!("[Command: {status}{advice}.{}]", if output.is_empty() { " No output." } else { "" })];
        lines.extend(Some(output.to_owned()).filter(|output| !output.is_empty()));
        lines.extend(report.note.as_ref().map(|note| format!("[{note}]")));
        if matches!(report.end, ProcessEnd::Cancelled) {
            return Err(ToolError::Cancelled(lines.join("\n")));
        }
        let place = match (report.was_sandboxed, &report.note) {
            (true, Some(note)) => format!(", sandboxed. {note}"),
            (true, None) => ", sandboxed".to_owned(),
            (false, _) => String::new(),
        };
        Ok(Output { reports_failure: !succeeded, ..Output::new(lines.join("\n"), status + &place) })
    }
}
