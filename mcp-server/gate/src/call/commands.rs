//! Permitting and running commands. One that a person approved runs as it is, and any other in the sandbox.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use helve_process::{Mechanism, ProcessEnd, Program, RunOptions, Sandbox};

use super::{Call, off_thread};
use crate::confinement::Confinement;
use crate::context::Context;
use crate::policy::plain_words;
use crate::{Basis, CommandReport, Detail, Effect, Policy, Question, ToolError};

const MAX_KEPT_BYTES: usize = 30_000;
/// The part of the caller's room that is kept for the status and the notes.
const NOTE_BYTES: usize = 500;

const FILE_DENIALS: [&str; 9] = [
    "read-only file system",
    "permission denied",
    "operation not permitted",
    "resource busy",
    "eacces",
    "eperm",
    "erofs",
    // A folder with a secret in it is a mount of its own.
    "cross-device",
    "exdev",
];
const NETWORK_DENIALS: [&str; 9] = [
    "network is unreachable",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "failed to connect",
    "connection refused",
    "eai_again",
    "enotfound",
    "no such host",
];

#[derive(Clone, Copy)]
enum Trust<'a> {
    /// By a person, so it runs as they would run it.
    Approved,
    /// It gets no credentials, and runs in the sandbox if there is one.
    Unasked(Option<&'a Sandbox>),
}

impl Call {
    pub async fn run_command(&self, command: &str, time_limit: Duration) -> Result<CommandReport, ToolError> {
        let question = || Question::new("Run this command", Detail::command(command));
        let through_shell = Program::shell_words(command);
        match self.permit(Effect::Run(command), question).await?.basis {
            Basis::Person => self.execute(command, through_shell, Trust::Approved, time_limit).await,
            // A rule allows a list of words, and no shell. If all commands are allowed, its built-ins must still work.
            Basis::Rule if !self.caller.allowed.commands => {
                let words = plain_words(command).unwrap_or_default().into_iter().map(OsString::from).collect();
                self.run_unasked(command, words, time_limit).await
            }
            Basis::Rule | Basis::Flag | Basis::Grant => self.run_unasked(command, through_shell, time_limit).await,
        }
    }

    async fn run_unasked(
        &self,
        command: &str,
        words: Vec<OsString>,
        time_limit: Duration,
    ) -> Result<CommandReport, ToolError> {
        let permit_unsandboxed = |title: &'static str, cause: String| {
            self.permit(Effect::Unsandboxed, move || Question::new(title, Detail::command(command)).with_caution(cause))
        };
        let confinement = match self.confine(self.policy()).await {
            Err(ToolError::Failed(cause)) => {
                permit_unsandboxed("Run this command, outside the sandbox", cause).await?;
                return self.execute(command, words, Trust::Approved, time_limit).await;
            }
            confined => confined?,
        };
        let Some(confinement) = confinement else {
            return self.execute(command, words, Trust::Unasked(None), time_limit).await;
        };

        let mut report =
            self.execute(command, words.clone(), Trust::Unasked(Some(&confinement.sandbox)), time_limit).await?;
        let is_blamed = is_likely_cause(&confinement.sandbox, &report);
        let Context { policy, workspace, .. } = self.context.clone();
        let observer = self.caller.observer.clone();
        let set_aside = off_thread(move || Ok(confinement.repair(&policy, &workspace, observer.as_deref()))).await?;
        let cause = match set_aside {
            Some(note) => note,
            None if is_blamed => {
                "The sandbox is the likely cause: it blocks the network, credentials, secret files, and \
             writes outside the workspace or to protected paths."
                    .to_owned()
            }
            None => return Ok(report),
        };
        match permit_unsandboxed("Run it again, outside the sandbox", cause.clone()).await {
            Ok(_) => return self.execute(command, words, Trust::Approved, time_limit).await,
            Err(_) if self.caller.approver.is_none() => {
                let how = self.caller.how_to_be_asked;
                report.note = Some(format!("{cause} To approve a rerun outside the sandbox, the user can {how}."));
            }
            Err(refusal) => report.note = Some(format!("{cause} A rerun outside the sandbox was offered. {refusal}")),
        }
        Ok(report)
    }

    /// Tells the user, once, if the sandbox is weak or missing.
    pub(super) async fn confine(&self, policy: Arc<Policy>) -> Result<Option<Confinement>, ToolError> {
        let workspace = self.context.workspace.clone();
        let confinement = self.blocking(move || Confinement::plan(&policy, &workspace)).await?;
        let is_full = confinement.as_ref().is_some_and(|plan| plan.sandbox.mechanism != Mechanism::Landlock);
        if !is_full && !self.context.has_described_sandbox.swap(true, Ordering::Relaxed) {
            self.caller.observer.iter().for_each(|observer| observer.notice(&self.context.policy.sandbox.describe()));
        }
        Ok(confinement)
    }

    async fn execute(
        &self,
        command: &str,
        words: Vec<OsString>,
        trust: Trust<'_>,
        time_limit: Duration,
    ) -> Result<CommandReport, ToolError> {
        let running = self.execute_now(words, trust, time_limit);
        let Some(interceptor) = &self.context.interceptor else { return running.await };
        let mut report = interceptor.command(command, running.boxed()).await?;
        self.notes.lock().extend(report.remark.take());
        Ok(report)
    }

    async fn execute_now(
        &self,
        words: Vec<OsString>,
        trust: Trust<'_>,
        time_limit: Duration,
    ) -> Result<CommandReport, ToolError> {
        if self.cancellation().is_cancelled() {
            return Err(ToolError::cancelled());
        }
        let _slow = self.context.jobs.mark_slow(&self.job, ": the command is running".to_owned())?;
        let folder = self.context.workspace.first_root().to_owned();
        let (withheld, sandbox) = match trust {
            Trust::Approved => (self.context.policy.withheld_variables.clone(), None),
            Trust::Unasked(sandbox) => (self.context.policy.withheld_unasked(), sandbox),
        };
        let program = Program { words, folder, withheld };
        let observer = self.caller.observer.clone();
        let options = RunOptions {
            sandbox,
            time_limit,
            kept_bytes: MAX_KEPT_BYTES.min(self.result_room().saturating_sub(NOTE_BYTES).max(NOTE_BYTES)),
            cancel: self.cancellation(),
            on_output: Box::new(move |text| observer.iter().for_each(|observer| observer.output(text))),
        };
        self.has_run_command.store(true, Ordering::Relaxed);
        let (end, output) = program.run(options).await.map_err(|error| {
            ToolError::Failed(format!(
                "The command could not be started: {error}. Check that its program is installed."
            ))
        })?;
        let output = output.into_text(" To see them, send the output to a file and search it.");
        Ok(CommandReport { end, output, was_sandboxed: sandbox.is_some(), note: None, remark: None })
    }
}

fn is_likely_cause(sandbox: &Sandbox, report: &CommandReport) -> bool {
    let output = report.output.to_lowercase();
    let has_any = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
    matches!(report.end, ProcessEnd::Exited(status) if !status.success())
        && (has_any(&FILE_DENIALS) || (!sandbox.has_network() && has_any(&NETWORK_DENIALS)))
}
