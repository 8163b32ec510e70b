//! A permitted command from its start to its end, with the repairs that its sandbox needs.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use helve_process::{Ending, Log, Program, Progress, RunOptions, Running, Trace};
use helve_workspace::Workspace;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::confinement::{Confinement, Doubtful, Survey};
use crate::{Approver, CommandReport, Observer, Place, Policy, Verdict};

/// A background command gets this long to finish a protected path that it is making, before that is set aside.
const REPAIR_DELAY: Duration = Duration::from_millis(500);

/// The sandbox of a program, and whom to tell and ask about its repairs.
pub(crate) struct Guard {
    pub(crate) policy: Arc<Policy>,
    pub(crate) workspace: Workspace,
    pub(crate) confinement: Option<Confinement>,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) observer: Option<Arc<dyn Observer>>,
}

/// Dropping it ends the command.
pub(crate) struct Execution {
    running: Option<Running>,
    log: Arc<Mutex<Log>>,
    trace: Arc<Mutex<Trace>>,
    guard: Guard,
    is_background: bool,
}

pub(crate) struct Finished {
    pub(crate) ending: Ending,
    /// What the sandbox forbade, if there was one.
    pub(crate) limits: Option<String>,
    pub(crate) was_blocked: bool,
    /// What had to be repaired.
    pub(crate) repairs: Option<String>,
}

impl Finished {
    /// Without the output.
    pub(crate) fn report(&self) -> CommandReport {
        CommandReport {
            ending: Some(self.ending.clone()),
            limits: self.limits.clone(),
            was_blocked: self.was_blocked,
            repairs: self.repairs.clone(),
            ..CommandReport::default()
        }
    }
}

impl Guard {
    /// For a program that has ended, where there is no waiting for a thread or a person.
    pub(crate) fn repair_now(&mut self, trace: &Trace) {
        let Some(mut confinement) = self.confinement.take() else { return };
        let Self { policy, workspace, .. } = self;
        let (note, doubtful) =
            confinement.repair(Survey::of(policy, workspace), trace, workspace, self.observer.as_ref());
        self.tell(note.as_deref());
        self.ask_later(doubtful);
    }

    async fn repair(&mut self, trace: &Mutex<Trace>) -> Option<(Option<String>, Doubtful)> {
        let confinement = self.confinement.as_mut().filter(|confinement| !confinement.only_reads())?;
        let policy = Arc::clone(&self.policy);
        let workspace = self.workspace.clone();
        let after = tokio::task::spawn_blocking(move || Survey::of(&policy, &workspace)).await.ok()?;
        Some(confinement.repair(after, &trace.lock(), &self.workspace, self.observer.as_ref()))
    }

    fn ask_later(&self, mut doubtful: Doubtful) {
        if let (Some(approver), Ok(runtime)) = (self.approver.clone(), tokio::runtime::Handle::try_current())
            && !doubtful.is_empty()
        {
            runtime.spawn(async move { doubtful.ask(&*approver).await });
        }
    }

    fn tell(&self, notice: Option<&str>) {
        if let Some((observer, notice)) = self.observer.as_ref().zip(notice) {
            observer.notice(notice);
        }
    }

    fn is_protected(&self, absolute: &Path) -> bool {
        let Self { policy, workspace, .. } = self;
        self.confinement.is_some()
            && Place::in_each_root(absolute, workspace).any(|place| policy.writing(place) > Verdict::Default)
    }
}

impl Execution {
    pub(crate) fn start(
        program: &Program,
        guard: Guard,
        time_limit: Option<Duration>,
        is_background: bool,
    ) -> io::Result<Self> {
        let is_traced = guard.confinement.as_ref().is_none_or(|confinement| !confinement.only_reads());
        let options = RunOptions {
            sandbox: guard.confinement.as_ref().map(|confinement| &confinement.sandbox),
            time_limit,
            traced: guard.workspace.roots().filter(|_| is_traced).map(Path::to_owned).collect(),
            output_folder: guard.policy.output_folder.clone(),
        };
        let running = Running::start(program, options)?;
        let (log, trace) = (Arc::clone(&running.log), Arc::clone(&running.trace));
        Ok(Self { running: Some(running), log, trace, guard, is_background })
    }

    /// Whether its `localhost` is not this machine's.
    pub(crate) fn is_offline(&self) -> bool {
        self.guard.confinement.as_ref().is_some_and(|confinement| !confinement.has_whole_network())
    }

    pub(crate) fn log(&self) -> Arc<Mutex<Log>> {
        Arc::clone(&self.log)
    }

    pub(crate) fn trace(&self) -> Arc<Mutex<Trace>> {
        Arc::clone(&self.trace)
    }

    /// Runs to the end, or until `stop`. If the future is dropped, the command is ended and repaired all the same.
    pub(crate) async fn run(mut self, stop: &CancellationToken, on_output: impl Fn(&str)) -> io::Result<Finished> {
        let running = self.running.as_mut().ok_or(io::ErrorKind::NotFound)?;
        let mut is_stopped = false;
        let mut repair_at = None;
        let ending = loop {
            tokio::select! {
                biased;
                () = stop.cancelled(), if !is_stopped => {
                    is_stopped = true;
                    running.stop();
                }
                () = sleep_until(repair_at.unwrap_or_else(Instant::now)), if repair_at.is_some() => {
                    repair_at = None;
                    if let Some((note, doubtful)) = self.guard.repair(&running.trace).await {
                        self.guard.tell(note.as_deref());
                        self.guard.ask_later(doubtful);
                    }
                }
                progress = running.next() => match progress {
                    Progress::Output(text) => on_output(&text),
                    Progress::Touched(path) if self.is_background && self.guard.is_protected(&path) => {
                        repair_at.get_or_insert_with(|| Instant::now() + REPAIR_DELAY);
                    }
                    Progress::Touched(_) => {}
                    Progress::Ended(ending) => break ending?,
                },
            }
        };
        let mut repairs = None;
        if let Some((note, mut doubtful)) = self.guard.repair(&running.trace).await {
            repairs = note;
            if let Some(approver) = self.guard.approver.as_deref().filter(|_| !self.is_background && !is_stopped) {
                stop.run_until_cancelled(doubtful.ask(approver)).await;
            } else {
                self.guard.ask_later(doubtful);
            }
        }
        self.guard.tell(repairs.as_deref().filter(|_| self.is_background));
        let was_blocked = self.guard.confinement.as_ref().is_some_and(Confinement::has_blocked);
        let limits = self.guard.confinement.take().map(|confinement| confinement.limits());
        self.running = None;
        Ok(Finished { ending, limits, was_blocked, repairs })
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            drop(running);
            self.guard.repair_now(&self.trace.lock());
        }
    }
}
