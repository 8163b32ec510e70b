//! `checkCommand`: when the model says that it is done, a compiler or linter has its say.

use std::sync::Arc;

use helve_gate::{Allowed, Arguments, Caller, Decision, Detail, JobHandle, Proposal};
use helve_text_calls::render_result;

use super::Turn;
use super::calls::ShownCall;
use crate::Record;
use crate::halt::Halt;

const MAX_HANDED_BACK: u32 = 3;
const TIME_LIMIT_SECONDS: u64 = 600;

#[derive(Default)]
pub(super) struct Checks {
    /// A file has been written since the last check.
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
        let arguments: Arguments =
            [("command".to_owned(), command.clone().into()), ("timeout_seconds".to_owned(), TIME_LIMIT_SECONDS.into())]
                .into_iter()
                .collect();
        let shown = ShownCall::start(&self.door.events, "check", &command, &arguments);
        let caller = Caller {
            allowed: Allowed { commands: true, writes: false },
            observer: Some(Arc::clone(&shown) as _),
            ..self.caller()
        };
        let outcome = self.own_gate().call(caller, "run_command", arguments, &self.door.stop).await;
        shown.end(&outcome);
        if self.door.stop.is_cancelled() {
            return Err(Halt::interrupted());
        }
        // One that could not be run is nothing that the model can fix.
        self.tally.account.check_passed = outcome.ran_command.then_some(!outcome.is_error());
        if self.tally.account.check_passed != Some(false) || self.checks.handed_back == MAX_HANDED_BACK {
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
        let Some(mut check) = self.settings.check.take() else { return Ok(None) };
        if !check.is_trusted {
            if !self.settings.is_attended {
                let advice = "Run Helve in a terminal once to approve it, or put it in your own settings.";
                self.door.events.warn_once(format!(
                    "The project's `checkCommand` was not run, as you have not approved it. {advice}"
                ));
                return Ok(None);
            }
            let proposal = Proposal {
                job: JobHandle::fresh(),
                caller: "helve.jsonc".to_owned(),
                title: "Run this check after edits".to_owned(),
                detail: Detail::Command { command: check.command.clone() },
                caution: Some("Your approval holds in this workspace until the command changes.".to_owned()),
            };
            if self.door.ask(&self.settings, proposal).await? != Decision::Accept {
                return Ok(None);
            }
            check.is_trusted = true;
            if let Err(problem) = self.shared.environment.trust_check(&check.command) {
                self.door.events.warn(problem);
            }
        }
        Ok(Some(self.settings.check.insert(check).command.clone()))
    }
}
