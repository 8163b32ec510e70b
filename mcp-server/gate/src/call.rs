//! A running tool's only way to the outside: confine, permit, approve, recheck, commit.

mod commands;
mod launches;
mod nested;
mod network;
mod paths;
mod permit;
mod writes;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve_workspace::TurnId;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::commands::CommandRequest;
pub use self::launches::{Containment, LaunchRequest, Launcher, Sockets};
pub use self::nested::OtherTools;
pub use self::paths::WritePath;
pub use self::permit::Permit;
pub use self::writes::WriteKind;
use crate::context::Context;
use crate::{
    Caller, CallingAgent, CommandChanges, Job, JobHandle, Outcome, Output, Period, Status, ToolError, WrittenFile,
};

pub struct Call {
    context: Context,
    tools: Box<dyn OtherTools>,
    caller: Caller,
    turn: TurnId,
    job: Job,
    has_asked: AtomicBool,
    has_run_command: AtomicBool,
    written: Mutex<Vec<WrittenFile>>,
    command_changes: Mutex<CommandChanges>,
    /// What the gate adds to the tool's result.
    notes: Mutex<Vec<String>>,
}

impl Call {
    pub(crate) fn new(context: Context, tools: Box<dyn OtherTools>, caller: Caller, job: Job) -> Self {
        Self {
            context,
            tools,
            turn: caller.turn.clone().unwrap_or_else(TurnId::fresh),
            caller,
            job,
            has_asked: false.into(),
            has_run_command: false.into(),
            written: Mutex::default(),
            command_changes: Mutex::default(),
            notes: Mutex::default(),
        }
    }

    pub fn cancellation(&self) -> &CancellationToken {
        self.job.cancellation()
    }

    /// The longest result that the caller has room for, in bytes. The gate cuts the middle out of a longer one.
    pub fn result_room(&self) -> usize {
        self.caller.result_room.unwrap_or(usize::MAX)
    }

    /// See [`Caller::view_room`]. With `None`, text must be exact and in the documented plain form.
    pub fn view_room(&self) -> Option<usize> {
        self.caller.view_room.filter(|_| !self.is_nested()).map(|room| room.min(self.result_room()))
    }

    /// The id of the chat that the caller is in.
    pub fn chat(&self) -> Option<&Arc<str>> {
        self.caller.chat.as_ref()
    }

    /// `None` unless Helve's own agent is calling.
    pub fn agent(&self) -> Option<&dyn CallingAgent> {
        self.caller.agent.as_deref()
    }

    /// Runs reading or computing off the async thread. If the call is cancelled, its result is dropped.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.cancellation().run_until_cancelled(off_thread(work)).await.unwrap_or_else(|| Err(ToolError::cancelled()))
    }

    /// Waits for something slow, during which a caller with timeouts is told "pending" because of `reason`.
    pub async fn patiently<T>(&self, reason: &str, work: impl Future<Output = T>) -> Result<T, ToolError> {
        let _slow = self.context.jobs.mark_slow(&self.job, format!(": {reason}"))?;
        let cancelled = || ToolError::Cancelled(format!("The call was cancelled while {reason}."));
        self.cancellation().run_until_cancelled(work).await.ok_or_else(cancelled)
    }

    /// Waits on an earlier call that answered "pending", and gives its result.
    pub async fn wait_for(&self, handle: &str) -> Result<Output, ToolError> {
        let job = self.context.jobs.find(&JobHandle::from(handle))?;
        let outcome = job.wait(self.caller.timeouts, self.cancellation()).await;
        match outcome.status {
            Status::Done | Status::Pending => Ok(outcome.output),
            Status::Failed => Err(ToolError::Failed(outcome.output.text)),
            Status::Refused => Err(ToolError::Refused(outcome.output.text)),
            Status::Cancelled => Err(ToolError::Cancelled(outcome.output.text)),
        }
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.caller
    }

    pub fn tell_user(&self, notice: &str) {
        self.caller.observer.iter().for_each(|observer| observer.notice(notice));
    }

    /// For a program whose changes to files are not recorded.
    fn note_unwatched_program(&self) {
        self.has_run_command.store(true, Ordering::Relaxed);
        self.command_changes.lock().has_gaps = true;
    }

    /// What background commands change during this call, or just before it, belongs to its turn.
    pub(crate) async fn amid_background<T>(&self, writes: bool, work: impl Future<Output = T>) -> T {
        self.record_background(Period::During, false).await;
        let result = work.await;
        self.record_background(if self.caller.turn.is_some() { Period::During } else { Period::After }, writes).await;
        result
    }

    /// It `force_snapshot` just before the call changes files itself, so that undo has both in order.
    async fn record_background(&self, period: fn(TurnId) -> Period, force_snapshot: bool) {
        let changes = self.context.background.enter_period(period(self.turn.clone()), force_snapshot).await;
        self.command_changes.lock().extend(changes);
    }

    /// Running the tool again is safe only while no person has seen its work and nothing has come of it.
    pub(crate) fn can_start_over(&self) -> bool {
        let has = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        !has(&self.has_asked) && !has(&self.has_run_command) && self.written.lock().is_empty()
    }

    pub(crate) fn record_effects(&self, outcome: &mut Outcome) {
        outcome.output.text.extend(self.notes.lock().iter().flat_map(|note| ["\n", note]));
        outcome.written = std::mem::take(&mut self.written.lock());
        outcome.command_changes = std::mem::take(&mut self.command_changes.lock());
        outcome.ran_command = self.has_run_command.load(Ordering::Relaxed);
        outcome.was_asked = self.has_asked.load(Ordering::Relaxed);
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
) -> Result<T, ToolError> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(ToolError::cancelled()),
    })
}
