//! `checkCommand`: when the model says that it is done, a compiler or linter is run on its changes.

use helve_gate::{Allowed, Caller, Detail, Effect, Outcome, Question, Tool, ToolError};
use helve_text_calls::render_result;
use helve_tools::RunCommand;

use super::calls::FinishedCall;
use super::context::TurnContext;
use super::small_model;
use crate::shown_call::{CHECK, ShownCall};
use crate::{Check, Halt};

/// How often the model is sent back to fix a failing check.
const MAX_ATTEMPTS: u32 = 3;

#[derive(Default)]
pub(super) struct Checks {
    is_due: bool,
    attempts: u32,
    /// The command that showed the bug which the user wants fixed. It must pass too.
    required: Option<String>,
    /// A command from the request that failed when a small model last ran it. Such a model may say that it passed.
    failed: Option<String>,
}

impl Checks {
    /// A check is due after a write, or after a command that may have fixed a failing one.
    pub(super) fn observe(&mut self, cx: &TurnContext<'_>, call: &FinishedCall) {
        let is_failing = self.attempts > 0 && cx.totals.account.check_passed == Some(false);
        self.is_due |= call.has_written || (call.outcome.ran_command && is_failing);
        match requested_command(cx, call) {
            Some(command) if call.outcome.is_error() => self.failed = Some(command.to_owned()),
            Some(command) => drop(self.failed.take_if(|failed| failed == command)),
            None => {}
        }
    }

    pub(super) fn require(&mut self, command: String) {
        self.required = Some(command);
        self.is_due = true;
    }

    /// Files have changed, and `command` has passed since.
    pub(super) fn after_passing(&mut self, cx: &TurnContext<'_>, command: &str) {
        self.is_due = cx.settings.check.command.as_deref() != Some(command);
    }

    /// Whether the turn may end. If not, the check has failed and the model has been told.
    pub(super) async fn accept(&mut self, cx: &mut TurnContext<'_>) -> Result<bool, Halt> {
        if !std::mem::take(&mut self.is_due) {
            if self.failed.is_some() {
                cx.totals.account.check_passed = Some(false);
            }
            return Ok(true);
        }
        match cx.settings.check.unapproved.take() {
            Some(command) if cx.settings.is_attended => ask_to_trust(cx, command).await?,
            Some(_) => cx.io.events.warn_once(Check::NOT_APPROVED.to_owned()),
            None => {}
        }
        let commands = [&self.required, &self.failed, &cx.settings.check.command];
        let mut commands: Vec<String> = commands.into_iter().flatten().cloned().collect();
        commands.dedup();
        for command in commands {
            let outcome = run(cx, &command, Check::TIME_LIMIT_SECONDS).await?;
            cx.totals.account.check_passed = Some(!outcome.is_error());
            if !outcome.is_error() {
                continue;
            }
            // One that could not be run has not passed, but the model cannot fix that.
            if !outcome.ran_command || self.attempts == MAX_ATTEMPTS {
                break;
            }
            self.attempts += 1;
            let result = render_result(&outcome.output.text);
            cx.state
                .note(format!("After your changes, the project's check `{command}` fails. Fix the cause.\n{result}"));
            return Ok(false);
        }
        Ok(true)
    }
}

/// The command that a small model has run with `call`, if the request has it word for word.
fn requested_command<'c>(cx: &TurnContext<'_>, call: &'c FinishedCall) -> Option<&'c str> {
    let command = call.call.arguments.get("command")?.as_str()?.trim();
    let request = small_model::request(cx);
    let is_whole = |(start, _)| {
        !request[..start].ends_with(char::is_alphanumeric)
            && !request[start + command.len()..].starts_with(char::is_alphanumeric)
    };
    (cx.role.is_small() && call.outcome.ran_command && request.match_indices(command).any(is_whole)).then_some(command)
}

/// The user's own check needs no approval. Any other command needs the same as if the model had called it.
pub(super) async fn run(cx: &mut TurnContext<'_>, command: &str, seconds: u64) -> Result<Outcome, Halt> {
    let arguments = Check::arguments(command, seconds.min(Check::TIME_LIMIT_SECONDS));
    let shown = ShownCall::start(&cx.io.events, CHECK, None, command, &arguments);
    let is_users = cx.settings.check.command.as_deref() == Some(command);
    let allowed =
        if is_users { Allowed { commands: true, ..Allowed::default() } } else { cx.shared.environment.allowed() };
    let caller = Caller { allowed, is_check: true, ..cx.caller() };
    let outcome = shown.run(&cx.own_gate(), caller, RunCommand::NAME, arguments, &cx.io.stop).await;
    cx.totals.add_command_changes(&outcome.command_changes, cx.state);
    if cx.io.stop.is_cancelled() { Err(Halt::interrupted()) } else { Ok(outcome) }
}

/// A project's check comes from the repository, so it runs only once the user has approved that exact command.
async fn ask_to_trust(cx: &mut TurnContext<'_>, command: String) -> Result<(), Halt> {
    let question = Question::new("Run this check after edits", Detail::command(&command))
        .with_caution("Your approval holds in this workspace until the command changes.");
    let caller = Caller { name: "helve.jsonc".to_owned(), ..cx.io.caller(&cx.settings) };
    match cx.settings.gate.permit(caller, Effect::TrustCheck(&command), question, &cx.io.stop).await {
        Err(ToolError::Cancelled(_)) => return Err(Halt::interrupted()),
        Err(ToolError::Refused(_) | ToolError::Rejected { .. }) => return Ok(()),
        // It was approved, but that could not be saved.
        Err(problem) => cx.io.events.warn(problem.to_string()),
        Ok(_) => {}
    }
    cx.settings.check.command = Some(command);
    Ok(())
}
