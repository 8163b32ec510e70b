//! Finds out whether a request is for a bug fix, and which command shows the bug.

use std::time::Instant;

use helve_process::find_program;
use helve_workspace::Workspace;
use pulldown_cmark::{Event, Parser};

use super::code::is_test;
use super::prompts;
use crate::Halt;
use crate::mentions::files_named_in;
use crate::turn::context::TurnContext;
use crate::turn::{aside, check};

/// The bug may be an endless loop.
const FIRST_RUN_SECONDS: u64 = 60;
const MAX_ANSWER_BYTES: usize = 200;
const MAX_WORDS: usize = 200;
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

/// Whether it names a test file or a test runner, or a program in a code span or before what could be its argument.
fn may_name_command(request: &str, workspace: &Workspace) -> bool {
    let is_argument = |word: &str| {
        word.starts_with('-') || is_test(word.as_ref()) || files_named_in(word, workspace).next().is_some()
    };
    let words: Vec<&str> = request.split_whitespace().take(MAX_WORDS).collect();
    tests_in(request, workspace).next().is_some()
        || quoted_commands(request).next().is_some()
        || words.windows(2).any(|pair| is_argument(pair[1]) && is_command(pair[0]))
        || words.iter().any(|word| word.ends_with("test") && *word != "test" && is_command(word))
}

fn tests_in<'a>(request: &'a str, workspace: &'a Workspace) -> impl Iterator<Item = String> + 'a {
    files_named_in(request, workspace).filter(|file| is_test(file.relative())).map(|file| file.to_string())
}

/// A single word may be a function that shares its name with a program.
fn quoted_commands(request: &str) -> impl Iterator<Item = String> {
    Parser::new(request).filter_map(|event| match event {
        Event::Code(span) if span.contains(' ') && is_command(&span) => Some(span.into_string()),
        _ => None,
    })
}

fn is_command(text: &str) -> bool {
    let program = text.split_whitespace().next().unwrap_or_default();
    program.starts_with("./") || program.contains("/bin/") || program == "cd" || find_program(program).is_some()
}

async fn is_for_a_fix(cx: &mut TurnContext<'_>, request: &str) -> Result<bool, Halt> {
    let answer = aside::ask(cx, 0, prompts::sorting(request), None, REPAIR.len(), |_| false).await?;
    Ok(answer.to_lowercase().starts_with(REPAIR))
}

/// The model may pick a command out of the request, or put one together for a test file that it names.
async fn named_command(cx: &mut TurnContext<'_>, request: &str) -> Result<Option<String>, Halt> {
    if let [only] = &quoted_commands(request).collect::<Vec<_>>()[..] {
        return Ok(Some(only.clone()));
    }
    let tests: Vec<String> = tests_in(request, cx.role.gate.workspace()).collect();
    let is_grounded = |command: &&str| {
        is_command(command) && (request.contains(command) || tests.iter().any(|test| command.ends_with(test)))
    };
    let command_in = |answer: &str| {
        let parts = answer.split(['`', '\n']).map(str::trim);
        parts.filter(|part| !["bash", "sh"].contains(part)).find(is_grounded).map(str::to_owned)
    };
    let has_enough = |answer: &str| command_in(answer).is_some();
    let question = prompts::which_command(request);
    Ok(command_in(&aside::ask(cx, 0, question, None, MAX_ANSWER_BYTES, has_enough).await?))
}
