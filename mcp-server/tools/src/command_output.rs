use std::time::Duration;

use helve_gate::{COMMANDS_GROUP, Call, Hints, Meta, Output, RunningCommand, Tool, ToolError, ToolKind};
use helve_wording::{clip, count};
use regex::RegexBuilder;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::command_result;

const DEFAULT_SECONDS: u64 = 30;

/// Read a background command's new output, or wait for a line of it. With no id, list them.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct CommandOutput {
    /// From the result of `run_command`.
    #[schemars(range(min = 1))]
    id: Option<u32>,
    /// Wait until its output has this text or regular expression, or it ends.
    #[schemars(length(min = 1, max = 1000))]
    wait_for: Option<String>,
    /// The longest wait. By default 30 seconds with `wait_for`. Without that, it waits for the command's end.
    #[schemars(range(min = 1, max = 3600))]
    timeout_seconds: Option<u64>,
}

impl Tool for CommandOutput {
    const NAME: &str = "command_output";
    const GROUP: &str = COMMANDS_GROUP;
    const HINTS: Hints = Hints { read_only: false, idempotent: false, ..Hints::READS };
    const META: Meta = Meta {
        granted_by: crate::RunCommand::META.granted_by,
        is_follow_up: true,
        ..Meta::new(ToolKind::Execute, "Read output")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let Some(id) = self.id else { return Ok(list(call)) };
        let command = call.background_commands().find(id)?;
        // As it is written it counts too, since "ready (dev)" is rarely meant as a pattern.
        let compile = |wanted: &str| {
            let build = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).build();
            let literal = regex::escape(wanted);
            build(&format!("{literal}|(?:{wanted})")).or_else(|_| build(&literal)).ok()
        };
        let pattern = self.wait_for.as_deref().and_then(compile);
        let seconds = self.timeout_seconds.unwrap_or(if pattern.is_some() { DEFAULT_SECONDS } else { 0 });
        let waiting = tokio::time::timeout(Duration::from_secs(seconds), command.wait_for(pattern.as_ref()));
        let has_matched = call.patiently("the command is running", waiting).await?.unwrap_or_default();

        let mut output = command_result::of(&command.report(call.output_room())?, None, call);
        if self.wait_for.is_some() && !has_matched {
            let waited = if command.is_running() { format!(" within {seconds} s") } else { String::new() };
            output.text.extend(["\n[Nothing matched wait_for", &waited, ".]"]);
            output.reports_failure = true;
        }
        Ok(output)
    }
}

fn list(call: &Call) -> Output {
    let commands = call.background_commands().all();
    let rows = commands.iter().map(|background| {
        let RunningCommand { id, command, is_sandboxed } = &background.about;
        let state = if background.is_running() { "running" } else { "ended" };
        format!("{id}: {state}{}: {}", if *is_sandboxed { " in the sandbox" } else { "" }, clip(command, 200))
    });
    let text = rows.reduce(|one, next| format!("{one}\n{next}"));
    Output::new(
        text.unwrap_or("There is no background command.".to_owned()),
        count(commands.len(), "command", "commands"),
    )
}
