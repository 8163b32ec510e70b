//! Fixes a bug with a small model, which often knows the fix but cannot get there with tools.
//!
//! Helve takes the steps: it sees the command fail, finds the code, and runs the command after each try. The model only
//! writes functions, each time in a new and short conversation.

mod code;
mod command;
mod evidence;
mod prompts;
mod reproduction;

use helve_gate::{Outcome, Tool, WrittenFile};
use helve_syntax::{Item, words};
use helve_tools::{EditFile, RunCommand};
use helve_wording::count;

use self::code::{Code, Source};
use self::prompts::Approach;
use self::reproduction::Reproduction;
use super::context::TurnContext;
use super::{aside, check, rewriting};
use crate::shown_call::ShownCall;
use crate::{Check, Halt};

/// For the rounds that would otherwise only repeat an earlier one.
const TEMPERATURE: f64 = 0.8;
const MAX_TRIES: u32 = 10;
/// A try may loop for ever, so its run gets this many times as long as the first took.
const PATIENCE: u64 = 5;
const LEAST_SECONDS: u64 = 20;

pub(super) enum Repair {
    /// No fix was asked for, or no command shows the bug.
    NotNeeded,
    /// The command fails, but it leads to no code that could be rewritten. The model has been told of the failure.
    NotPossible {
        command: String,
    },
    Fixed {
        answer: String,
        command: String,
    },
    Failed {
        answer: String,
    },
}

pub(super) async fn attempt(cx: &mut TurnContext<'_>, request: &str) -> Result<Repair, Halt> {
    let has_tools = [EditFile::NAME, RunCommand::NAME].iter().all(|tool| cx.role.gate.registry().offers(tool));
    if !cx.role.is_small() || !has_tools || cx.role.gate.policy().read_only.is_some() {
        return Ok(Repair::NotNeeded);
    }
    let Some(reproduction) = Reproduction::find(cx, request).await? else { return Ok(Repair::NotNeeded) };
    cx.totals.account.check_passed = Some(false);
    let failure = evidence::of(&reproduction.output, &cx.role.gate);
    let code = Code::find(&cx.role.gate, request, &reproduction.command, &failure).await;
    if code.sources.is_empty() {
        cx.state.note(prompts::failure(&reproduction.command, &failure));
        return Ok(Repair::NotPossible { command: reproduction.command });
    }
    Tries { cx, request, reproduction, first_failure: failure, code, count: 0 }.run().await
}

struct Tries<'t, 'a> {
    cx: &'t mut TurnContext<'a>,
    request: &'t str,
    reproduction: Reproduction,
    first_failure: String,
    code: Code,
    count: u32,
}

/// Why the tries end early.
enum Stop {
    Halted(Halt),
    /// With a sentence for the user.
    Refused(String),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl Tries<'_, '_> {
    async fn run(mut self) -> Result<Repair, Halt> {
        let ending = self.all_rounds().await;
        let command = &self.reproduction.command;
        match ending {
            Ok(true) => {
                self.cx.totals.account.check_passed = Some(true);
                let answer = format!("I changed {}, and `{command}` now passes.", self.code.changes());
                Ok(Repair::Fixed { answer, command: command.clone() })
            }
            Ok(false) => {
                let tries = count(self.count as usize, "try", "tries");
                let advice = "Say where you suspect the bug, or use a stronger model.";
                let answer = format!("`{command}` still failed after {tries}, so the files are as they were. {advice}");
                Ok(Repair::Failed { answer })
            }
            Err(Stop::Refused(reason)) => {
                Ok(Repair::Failed { answer: format!("`{command}` has not passed. {reason}") })
            }
            Err(Stop::Halted(halt)) => Err(halt),
        }
    }

    /// Returns whether the command passes.
    async fn all_rounds(&mut self) -> Result<bool, Stop> {
        for (first, temperature) in rounds(&self.code, self.request) {
            let mut failure = self.first_failure.clone();
            for approach in [first, Approach::Diagnose] {
                let is_spent = self.count >= MAX_TRIES.min(self.cx.settings.limits.max_steps);
                if is_spent || !self.rewrite(&approach, temperature, &failure).await? {
                    break;
                }
                let outcome = self.run_command().await?;
                if !outcome.is_error() {
                    return Ok(true);
                }
                // Another failure may be the rest of the bug. The same one gives nothing to build on.
                failure = evidence::of(&outcome.output.text, &self.cx.role.gate);
                if failure == self.first_failure {
                    break;
                }
            }
            for index in 0..self.code.sources.len() {
                self.write(index, self.code.sources[index].original.clone()).await?;
            }
        }
        Ok(false)
    }

    /// Returns whether any file has changed, in a way that has not been tried yet.
    async fn rewrite(&mut self, approach: &Approach, temperature: Option<f64>, failure: &str) -> Result<bool, Stop> {
        self.count += 1;
        let prompt = prompts::for_try(approach, self.request, &self.code, &self.reproduction.command, failure);
        let code = &self.code;
        let has_enough = |reply: &str| code.is_answered_by(reply);
        let reply = aside::ask(self.cx, self.count, prompt, temperature, code.reply_room(), has_enough).await?;
        let rewritten = self.code.take_up(&reply);
        let has_changed = !rewritten.is_empty();
        for (index, text) in rewritten {
            self.write(index, text).await?;
        }
        Ok(has_changed)
    }

    async fn write(&mut self, index: usize, text: String) -> Result<(), Stop> {
        let Self { cx, code, .. } = self;
        let source = &mut code.sources[index];
        if source.text == text {
            return Ok(());
        }
        let path = source.path.to_string();
        let edit = rewriting::edit_between(&source.path, &source.text, &text);
        let spec = cx.role.gate.registry().spec(&edit.name).ok();
        let shown = ShownCall::start(&cx.io.events, &edit.name, spec.as_deref(), &path, &edit.arguments);
        cx.settings.allowed = cx.shared.environment.allowed();
        let outcome = shown.run(&cx.role.gate, cx.caller(), &edit.name, edit.arguments, &cx.io.stop).await;
        let Some(written) = outcome.written.first() else { return Err(stop_for(cx, &outcome)) };
        source.text = rewriting::text_of(&source.path, &cx.role.gate).unwrap_or_else(|| text.clone());
        record_net_change(cx, source, written);
        // Somebody else's work is in it now, which a later try or a new round would take back.
        if source.text != text {
            return Err(Stop::Refused(format!(
                "{path} holds other changes than mine now, so I have left it as it is."
            )));
        }
        Ok(())
    }

    async fn run_command(&mut self) -> Result<Outcome, Stop> {
        let Reproduction { command, seconds, .. } = &self.reproduction;
        let limit = seconds.map_or(Check::TIME_LIMIT_SECONDS, |seconds| (seconds * PATIENCE).max(LEAST_SECONDS));
        let outcome = check::run(self.cx, command, limit).await?;
        if outcome.ran_command { Ok(outcome) } else { Err(stop_for(self.cx, &outcome)) }
    }
}

/// How each round begins, with its temperature. A round starts from the files as they were.
fn rounds(code: &Code, request: &str) -> Vec<(Approach, Option<f64>)> {
    let mut functions = code.functions();
    let is_named = |function: &Item| words(request).any(|word| word == function.name);
    functions.sort_by_key(|function| !is_named(function));
    let inspections = functions.iter().map(|function| Approach::Inspect(function.name.clone()));
    // Only its documentation says what a function is for. And written anew, the wrong one could pass all the same.
    let (plain, varied) = match &functions[..] {
        [first, others @ ..] if first.is_documented && (others.is_empty() || is_named(first)) => {
            let rewrite = Approach::Rewrite(first.name.clone());
            let plain = [Approach::Correct, Approach::Diagnose, rewrite.clone()];
            (plain.into_iter().chain(inspections.skip(1).take(2)).collect(), vec![rewrite, Approach::Diagnose])
        }
        [_, _, ..] => ([Approach::Diagnose].into_iter().chain(inspections).collect(), vec![Approach::Diagnose]),
        _ => (vec![Approach::Correct, Approach::Diagnose], vec![Approach::Diagnose]),
    };
    let varied = varied.into_iter().cycle().map(|approach| (approach, Some(TEMPERATURE)));
    Vec::into_iter(plain).map(|approach| (approach, None)).chain(varied).take(MAX_TRIES as usize).collect()
}

fn stop_for(cx: &TurnContext<'_>, outcome: &Outcome) -> Stop {
    if cx.io.stop.is_cancelled() { Halt::interrupted().into() } else { Stop::Refused(outcome.output.text.clone()) }
}

/// Tries that were taken back do not belong in the account.
fn record_net_change(cx: &mut TurnContext<'_>, source: &Source, written: &WrittenFile) {
    let path = source.path.to_string();
    cx.totals.account.changed.retain(|file| file.path != path);
    if source.text != source.original {
        let (added, removed) = source.lines_changed();
        cx.totals.account.record_write(&WrittenFile { added, removed, ..written.clone() }, "");
        cx.totals.save_change(&path, cx.state);
    }
}
