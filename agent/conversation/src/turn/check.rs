//! `checkCommand`: when the model says that it is done, a compiler or linter has its say.

use std::sync::Arc;

use helve_gate::{Allowed, Arguments, Caller, Detail, Effect, Question, ToolError};
use helve_text_calls::render_result;

use super::Turn;
use super::calls::ShownCall;
use crate::halt::Halt;
use crate::{Check, Record};

const MAX_HANDED_BACK: u32 = 3;

#[derive(Default)]
pub(super) struct Checks {
    /// A file has been written since the last check, or a command has run since it failed.
    pub(super) is_due: bool,
    handed_back: u32,
}

impl Turn<'_> {
    /// False if the check has failed, and the model has been told.
    pub(super) async fn may_end(&mut self) -> Result<bool, Halt> {
        if !std::mem::take(&mut self.checks.is_due) {
            return Ok(true);
        }
        let Some(command) = self.trusted_check().await? else { return Ok(true) };
        let arguments: Arguments = [
            ("command".to_owned(), command.clone().into()),
            ("timeout_seconds".to_owned(), Check::TIME_LIMIT_SECONDS.into()),
        ]
        .into_iter()
        .collect();
        let shown = ShownCall::start(&self.io.events, "check", &command, &arguments);
        let caller = Caller {
            allowed: Allowed { commands: true, writes: false },
            observer: Some(Arc::clone(&shown) as _),
            ..self.caller()
        };
        let outcome = self.own_gate().call(caller, "run_command", arguments, &self.io.stop).await;
        shown.end(&outcome);
        if self.io.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        self.totals.account.check_passed = Some(!outcome.is_error());
        // One that could not be run has not passed, but is nothing that the model can fix.
        if !outcome.is_error() || !outcome.ran_command || self.checks.handed_back == MAX_HANDED_BACK {
            return Ok(true);
        }
        self.checks.handed_back += 1;
        let result = render_result(&outcome.output.text);
        self.state.record(Record::Note {
            content: format!("After your changes, the project's check `{command}` fails. Fix the cause.\n{result}"),
        });
        Ok(false)
    }

    /// A project's check is the repository's word, so it runs only once the user has approved that exact command.
    async fn trusted_check(&mut self) -> Result<Option<String>, Halt> {
        match self.settings.check.unapproved.take() {
            Some(command) if self.settings.is_attended => self.offer_check(command).await?,
            Some(_) => self.io.events.warn_once(Check::NOT_APPROVED.to_owned()),
            None => {}
        }
        Ok(self.settings.check.command.clone())
    }

    async fn offer_check(&mut self, command: String) -> Result<(), Halt> {
        let question = Question::new("Run this check after edits", Detail::command(&command))
            .with_caution("Your approval holds in this workspace until the command changes.");
        let caller = Caller { name: "helve.jsonc".to_owned(), ..self.io.caller(&self.settings) };
        match self.settings.gate.permit(caller, Effect::TrustCheck(&command), question, &self.io.stop).await {
            Err(ToolError::Cancelled(_)) => return Err(Halt::interrupted()),
            Err(ToolError::Refused(_)) => return Ok(()),
            // It was approved, but that could not be saved.
            Err(problem) => self.io.events.warn(problem.to_string()),
            Ok(_) => {}
        }
        self.settings.check.command = Some(command);
        Ok(())
    }
}
