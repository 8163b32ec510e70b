//! Finds out whether a request is for a bug fix, and sees the bug happen.

use std::time::Instant;

use super::command::{may_name_command, named_command};
use super::prompts;
use crate::Halt;
use crate::turn::context::TurnContext;
use crate::turn::{aside, check};

/// The bug may be an endless loop.
const FIRST_RUN_SECONDS: u64 = 60;
const REPAIR: &str = "repair";

/// A command that has just failed.
pub(super) struct Reproduction {
    pub(super) command: String,
    pub(super) output: String,
    /// How long it took, unless it ran out of time.
    pub(super) seconds: Option<u64>,
}

impl Reproduction {
    /// The model is asked only where there is a sign of a failure, since a question may cost its server's cache.
    pub(super) async fn find(cx: &mut TurnContext<'_>, request: &str) -> Result<Option<Self>, Halt> {
        let check = cx.settings.check.command.clone().filter(|_| cx.settings.check.unapproved.is_none());
        let failed = match check.clone() {
            Some(check) => Self::run(cx, check).await?,
            None => None,
        };
        if failed.is_some() {
            // Whatever was asked for, a turn that leaves it so must not pass for a success.
            cx.totals.account.check_passed = Some(false);
        }
        if (failed.is_none() && !may_name_command(request, cx.role.gate.workspace()))
            || !is_for_a_fix(cx, request).await?
        {
            return Ok(None);
        }
        if failed.is_some() {
            return Ok(failed);
        }
        match named_command(cx, request).await?.filter(|command| Some(command) != check.as_ref()) {
            Some(command) => Self::run(cx, command).await,
            None => Ok(None),
        }
    }

    async fn run(cx: &mut TurnContext<'_>, command: String) -> Result<Option<Self>, Halt> {
        let start = Instant::now();
        let outcome = check::run(cx, &command, FIRST_RUN_SECONDS).await?;
        let seconds = Some(start.elapsed().as_secs()).filter(|seconds| *seconds < FIRST_RUN_SECONDS);
        Ok((outcome.ran_command && outcome.is_error()).then_some(Self {
            command,
            output: outcome.output.text,
            seconds,
        }))
    }
}

async fn is_for_a_fix(cx: &mut TurnContext<'_>, request: &str) -> Result<bool, Halt> {
    let answer = aside::ask(cx, 0, prompts::sorting(request), None, REPAIR.len(), |_| false).await?;
    Ok(answer.to_lowercase().starts_with(REPAIR))
}
