//! Permitting and running commands. One that a person approved runs as it is, and any other in the sandbox.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use helve_process::{Mechanism, ProcessEnd, Program, RunOptions, Sandbox};

use super::confinement::Confinement;
use super::{Call, off_thread};
use crate::policy::plain_words;
use crate::{Detail, Policy, ToolError, Verdict};

const MAX_KEPT_BYTES: usize = 30_000;
/// Of the caller's room, for the status and the notes.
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

pub struct CommandReport {
    pub end: ProcessEnd,
    /// Stdout and stderr as they came, without their middle if they were long.
    pub output: String,
    pub was_sandboxed: bool,
    /// What the caller should know of the sandbox's part in a failure.
    pub note: Option<String>,
    /// What the gate's interceptor has to say of it.
    pub remark: Option<String>,
}

impl Call {
    pub async fn run_command(&self, command: &str, time_limit: Duration) -> Result<CommandReport, ToolError> {
        let shown = || Detail::Command { command: command.to_owned() };
        let through_shell = Program::shell_words(command);
        let decided = self.gate.decided_commands.as_ref();
        let was_approved = decided.and_then(|decided| decided.lock().get(command).copied());
        let caution = match self.gate.policy.running(command) {
            Verdict::Deny(reason) => {
                return Err(ToolError::Refused(format!(
                    "This command may not be run: {reason}. Do without it, or ask the user."
                )));
            }
            _ if was_approved == Some(false) => {
                return Err(ToolError::Refused("The user has already rejected this command. Do without it.".into()));
            }
            Verdict::Default if self.caller.allowed.commands || was_approved == Some(true) => {
                return self.run_unasked(command, through_shell, time_limit).await;
            }
            Verdict::Allow => {
                let words = plain_words(command).unwrap_or_default().into_iter().map(OsString::from).collect();
                // With commands allowed anyway, the shell's built-ins must go on working.
                let words = if self.caller.allowed.commands { through_shell } else { words };
                return self.run_unasked(command, words, time_limit).await;
            }
            Verdict::Default => None,
            Verdict::Ask(reason) => Some(reason),
        };
        let lasts = decided.is_some() && caution.is_none();
        let title =
            format!("Run this command{}", if lasts { "\nIts repeats will run in the sandbox, unasked." } else { "" });
        let approved = self.approve(title, shown(), caution).await;
        if let Some(decided) = decided.filter(|_| self.has_asked.load(Ordering::Relaxed)) {
            decided.lock().insert(command.to_owned(), approved.is_ok());
        }
        approved?;
        self.execute(command, through_shell, Trust::Approved, time_limit).await
    }

    async fn run_unasked(
        &self,
        command: &str,
        words: Vec<OsString>,
        time_limit: Duration,
    ) -> Result<CommandReport, ToolError> {
        let shown = || Detail::Command { command: command.to_owned() };
        let confinement = match self.confine(self.policy()).await {
            Err(ToolError::Failed(cause)) => {
                self.approve("Run this command, outside the sandbox".to_owned(), shown(), Some(&cause)).await?;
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
        let (policy, workspace, observer) = (self.policy(), self.gate.workspace.clone(), self.caller.observer.clone());
        let set_aside = off_thread(move || Ok(confinement.put_right(&policy, &workspace, observer.as_deref()))).await?;
        let cause = match set_aside {
            Some(note) => note,
            None if is_blamed => {
                "The sandbox is the likely cause: it blocks the network, credentials, secret files, and \
             writes outside the workspace or to protected paths."
                    .to_owned()
            }
            None => return Ok(report),
        };
        match self.approve("Run it again, outside the sandbox".to_owned(), shown(), Some(&cause)).await {
            Ok(_) => return self.execute(command, words, Trust::Approved, time_limit).await,
            Err(_) if self.caller.approver.is_none() => {
                let how = self.caller.how_to_be_asked;
                report.note = Some(format!("{cause} To approve a rerun outside the sandbox, the user can {how}."));
            }
            Err(refusal) => report.note = Some(format!("{cause} A rerun outside the sandbox was offered. {refusal}")),
        }
        Ok(report)
    }

    /// Tells the user, once, if the sandbox is not all that it could be.
    pub(super) async fn confine(&self, policy: Arc<Policy>) -> Result<Option<Confinement>, ToolError> {
        let workspace = self.gate.workspace.clone();
        let confinement = self.blocking(move || Confinement::plan(&policy, &workspace)).await?;
        let is_full = confinement.as_ref().is_some_and(|plan| plan.sandbox.mechanism != Mechanism::Landlock);
        if !is_full && !self.gate.has_described_sandbox.swap(true, Ordering::Relaxed) {
            self.caller.observer.iter().for_each(|observer| observer.notice(&self.gate.policy.sandbox.describe()));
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
        let Some(interceptor) = &self.gate.interceptor else { return running.await };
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
        let _slow = self.gate.jobs.mark_slow(&self.job, ": the command is running".to_owned())?;
        let folder = self.gate.workspace.first_root().to_owned();
        let (withheld, sandbox) = match trust {
            Trust::Approved => (self.gate.policy.withheld_variables.clone(), None),
            Trust::Unasked(sandbox) => (self.gate.policy.withheld_unasked(), sandbox),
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
