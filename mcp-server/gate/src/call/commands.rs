//! Permitting and running commands. One that a person approved runs as it is, and any other in the sandbox.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use helve_process::{Mechanism, ProcessEnd, Program, Trace};
use parking_lot::Mutex;

use super::{Call, off_thread};
use crate::command_changes::{BackgroundWatch, Watch};
use crate::confinement::{Confinement, Needs};
use crate::context::Context;
use crate::execution::{Execution, Guard};
use crate::policy::Verdict;
use crate::{BackgroundCommands, Basis, CommandReport, Detail, Effect, Grant, Period, Question, ToolError, reading};

/// The part of the caller's room that is kept for the status and the notes.
const NOTE_BYTES: usize = 900;
const LEAST_OUTPUT_BYTES: usize = 300;

#[derive(Clone, Copy, Default)]
pub struct CommandRequest<'a> {
    pub command: &'a str,
    pub time_limit: Option<Duration>,
    /// The call returns once it has started.
    pub is_background: bool,
    /// A person must then approve it, whatever is allowed in advance.
    pub is_outside_sandbox: bool,
}

/// A command that may run.
struct PermittedCommand {
    words: Vec<OsString>,
    withheld: Vec<String>,
    confinement: Option<Confinement>,
}

impl Call {
    pub async fn run_command(&self, request: CommandRequest<'_>) -> Result<CommandReport, ToolError> {
        if request.is_background {
            self.context.background.check_room()?;
        }
        let permitted = self.permit_command(request).await?;
        let running = self.execute(request, permitted);
        let mut report = match &self.context.interceptor {
            Some(interceptor) => interceptor.command(request.command, running.boxed()).await?,
            None => running.await?,
        };
        self.notes.lock().extend(report.remark.take());
        Ok(report)
    }

    pub fn background_commands(&self) -> &BackgroundCommands {
        &self.context.background
    }

    /// How long a command's output may be in this call's result, in bytes.
    pub fn output_room(&self) -> usize {
        self.result_room().saturating_sub(NOTE_BYTES).max(LEAST_OUTPUT_BYTES)
    }

    /// What the caller can do about a command that the sandbox may have stopped, as a sentence.
    pub fn way_out_of_sandbox(&self) -> String {
        if self.caller.approver.is_some() {
            "If that is the cause, run it again with outside_sandbox true, which asks the user.".to_owned()
        } else {
            format!("To approve a run with outside_sandbox, the user can {}.", self.caller.how_to_be_asked)
        }
    }

    async fn permit_command(&self, request: CommandRequest<'_>) -> Result<PermittedCommand, ToolError> {
        let command = request.command;
        let Context { policy, workspace, .. } = self.context.clone();
        let text = command.to_owned();
        let mut line = self.blocking(move || Ok(reading::examine(&text, &policy, &workspace))).await?;
        let policy = &self.context.policy;
        let sandbox = &policy.sandbox;
        line.needs_network = !sandbox.network
            && sandbox.mechanism().is_some()
            && (request.is_background || line.fetches() || (line.installs() && sandbox.hosts.is_empty()));
        let approved = || PermittedCommand {
            words: Program::shell_words(command),
            withheld: policy.withheld_variables.clone(),
            confinement: None,
        };
        let grants = &self.context.grants;
        let grant = Grant::Command(line.text.clone());
        let permit_unsandboxed = async |cause: String| {
            let reach = grants.reach(&grant).map(|reach| format!("\n{reach}")).unwrap_or_default();
            let title = format!("Run this command, outside the sandbox{reach}");
            let question = move || Question::new(title, Detail::command(command)).with_caution(cause);
            self.permit(Effect::Unsandboxed, question).await?;
            grants.add(grant.clone(), command)
        };
        if request.is_outside_sandbox {
            self.check(Effect::Run(&line))?;
            let is_approved_repeat = grants.has(&grant) && policy.running_line(&line) <= Verdict::Default;
            if !is_approved_repeat {
                permit_unsandboxed("It can do all that you can, so this always needs approval.".to_owned()).await?;
            }
            return Ok(approved());
        }
        let title = if request.is_background { "Run this command in the background" } else { "Run this command" };
        let basis = self.permit(Effect::Run(&line), || Question::new(title, Detail::command(command))).await?.basis;
        let words = match basis {
            Basis::Person | Basis::Grant => return Ok(approved()),
            // A repeat runs where the person let it run, also if a rule would do for the sandbox.
            _ if grants.has(&grant) => return Ok(approved()),
            Basis::Flag => Program::shell_words(command),
            Basis::Rule | Basis::KeptRule => line.words_as_judged(),
        };
        match self.confine(Needs::of_command(&line, basis == Basis::KeptRule && line.needs_network)).await {
            Err(ToolError::Failed(cause)) => permit_unsandboxed(cause).await.map(|()| approved()),
            confinement => {
                Ok(PermittedCommand { words, withheld: policy.withheld_unasked(), confinement: confinement? })
            }
        }
    }

    /// Tells the user, once, if the sandbox is weak or missing.
    pub(super) async fn confine(&self, needs: Needs) -> Result<Option<Confinement>, ToolError> {
        let Context { policy, workspace, .. } = self.context.clone();
        let confinement = self.blocking(move || Confinement::plan(&policy, &workspace, needs)).await?;
        let is_full = confinement.as_ref().is_some_and(|plan| plan.sandbox.mechanism != Mechanism::Landlock);
        if !is_full && !self.context.has_described_sandbox.swap(true, Ordering::Relaxed) {
            self.tell_user(&self.context.policy.sandbox.describe());
        }
        Ok(confinement)
    }

    pub(super) fn guard(&self, confinement: Option<Confinement>) -> Guard {
        Guard {
            policy: self.policy(),
            workspace: self.context.workspace.clone(),
            confinement,
            approver: self.caller.approver.clone(),
            observer: self.caller.observer.clone(),
        }
    }

    /// What comes before a check's line.
    fn check_prelude(&self, command: &str) -> Option<String> {
        let prelude = self.context.interceptor.as_ref().and_then(|interceptor| interceptor.check_prelude());
        let prelude = prelude.or_else(|| self.caller.is_check.then(String::new))?;
        let options = if helve_shell::suits_pipefail(command) { "set -o pipefail; " } else { "" };
        helve_process::platform::has_pipefail().then(|| format!("{options}{prelude}"))
    }

    async fn execute(
        &self,
        request: CommandRequest<'_>,
        permitted: PermittedCommand,
    ) -> Result<CommandReport, ToolError> {
        let PermittedCommand { mut words, withheld, confinement } = permitted;
        if let (Some(prelude), Some(line)) = (self.check_prelude(request.command), words.last_mut()) {
            *line = [prelude.as_ref(), line.as_os_str()].into_iter().collect();
        }
        let _slow = self.context.jobs.mark_slow(&self.job, ": the command is running".to_owned())?;
        let is_sandboxed = confinement.is_some();
        let only_reads = confinement.as_ref().is_some_and(Confinement::only_reads);
        self.record_background(Period::During, !only_reads).await;
        let watcher = self.context.watcher().filter(|_| !only_reads);
        let watch = self.blocking(move || Ok(watcher.map(Watch::begin))).await?;
        self.has_run_command.store(true, Ordering::Relaxed);
        let program = Program { words, folder: self.context.workspace.first_root().to_owned(), withheld };
        let execution = Execution::start(&program, self.guard(confinement), request.time_limit, request.is_background)
            .map_err(|error| ToolError::not_started(&error))?;
        let trace = execution.trace();

        if !request.is_background {
            let log = execution.log();
            let is_offline = execution.is_offline();
            let show = |text: &str| self.caller.observer.iter().for_each(|observer| observer.output(text));
            let finished =
                execution.run(self.cancellation(), show).await.map_err(|error| ToolError::not_started(&error))?;
            self.record_changes(watch, trace).await?;
            let output = log.lock().take(self.output_room());
            return Ok(CommandReport {
                output,
                was_sandboxed: is_sandboxed,
                only_reads,
                is_offline,
                ..finished.report()
            });
        }
        let is_watched = watch.is_some();
        let changes = BackgroundWatch::new(watch, Arc::clone(&trace), self.turn.clone(), self.caller.observer.clone());
        let command = self.context.background.add(request.command, is_sandboxed, execution, changes);
        if self.cancellation().run_until_cancelled(command.wait_for_start()).await.is_none() {
            command.stop().await;
        }
        // Between turns, its changes cannot be told from the user's.
        self.command_changes.lock().has_gaps |= is_watched && command.is_running() && !trace.lock().is_whole();
        let report = command.report(self.output_room())?;
        if report.ending.as_ref().is_none_or(|ending| ending.end != ProcessEnd::Cancelled) {
            self.caller.observer.iter().for_each(|observer| observer.output(&report.output));
        }
        Ok(report)
    }

    /// It is not cancelled, so that what a stopped command did can be undone too.
    async fn record_changes(&self, watch: Option<Watch>, trace: Arc<Mutex<Trace>>) -> Result<(), ToolError> {
        let Some(watch) = watch else { return Ok(()) };
        let turn = self.turn.clone();
        let (changes, gap) = off_thread(move || Ok(watch.end(&trace.lock(), &turn))).await?;
        self.command_changes.lock().extend(changes);
        gap.inspect(|gap| self.tell_user(gap));
        Ok(())
    }
}
