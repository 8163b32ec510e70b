//! Calls that outlive the request that made them, because a person or a command is slower than a client's time-out.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use helve_workspace::{Digest, MIB};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::validation::clip;
use crate::{Outcome, Output, Status, ToolError};

const MAX_UNFINISHED: usize = 64;
/// Beyond this many, the oldest finished job is forgotten.
const MAX_REMEMBERED: usize = 256;

/// The time limits of a caller that cannot wait for long.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// When an undecided call answers "pending".
    pub reply_within: Duration,
    /// When an undecided proposal is withdrawn.
    pub expire_after: Duration,
}

impl Default for Timeouts {
    /// Some MCP clients give up after 60 seconds.
    fn default() -> Self {
        Self { reply_within: Duration::from_secs(45), expire_after: Duration::from_mins(30) }
    }
}

/// Names a job. It is random, so one client cannot guess another's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct JobHandle(String);

impl JobHandle {
    pub fn fresh() -> Self {
        Self(format!("job-{:016x}", uuid::Uuid::new_v4().as_u64_pair().1))
    }
}

impl From<&str> for JobHandle {
    fn from(text: &str) -> Self {
        Self(text.trim().to_owned())
    }
}

impl fmt::Display for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

enum State {
    Working,
    /// With what it waits for, as the end of a sentence.
    Slow(String),
    Finished(Box<Outcome>),
}

/// One call, from its start until its result has been read. Cheap to clone.
#[derive(Clone)]
pub struct Job(Arc<Shared>);

struct Shared {
    handle: JobHandle,
    /// The same for calls with the same tool and arguments. `None` if the call cannot be rejoined.
    key: Option<Digest>,
    cancel: CancellationToken,
    state: watch::Sender<State>,
    waiters: AtomicUsize,
    is_awaited: AtomicBool,
    is_delivered: AtomicBool,
}

impl Job {
    pub(crate) fn new(key: Option<Digest>, cancel: CancellationToken) -> Self {
        Self(Arc::new(Shared {
            handle: JobHandle::fresh(),
            key,
            cancel,
            state: watch::Sender::new(State::Working),
            waiters: AtomicUsize::new(0),
            is_awaited: AtomicBool::new(false),
            is_delivered: AtomicBool::new(false),
        }))
    }

    pub fn handle(&self) -> &JobHandle {
        &self.0.handle
    }

    /// The call's outcome, or "pending" if it still waits on something slow after `reply_within`.
    ///
    /// `cancel` withdraws the call unless another request is waiting on it. Dropping the future does not.
    pub async fn wait(&self, timeouts: Option<Timeouts>, cancel: &CancellationToken) -> Outcome {
        let waiter = Waiter::join(&self.0.waiters);
        let pending = async {
            let Some(timeouts) = timeouts else { return std::future::pending().await };
            tokio::time::sleep(timeouts.reply_within).await;
            self.when(|state| match state {
                State::Slow(reason) => Some(self.pending(reason)),
                _ => None,
            })
            .await
        };
        let finished = self.when(|state| match state {
            State::Finished(outcome) => Some(Outcome::clone(outcome)),
            _ => None,
        });
        tokio::select! {
            biased;
            () = cancel.cancelled() => {
                if waiter.is_alone() {
                    self.0.cancel.cancel();
                }
                ToolError::cancelled().into()
            }
            outcome = finished => {
                self.0.is_delivered.store(true, Ordering::Relaxed);
                outcome
            }
            outcome = pending => {
                self.expect_repeats();
                outcome
            }
        }
    }

    async fn when(&self, read: impl Fn(&State) -> Option<Outcome>) -> Outcome {
        let mut states = self.0.state.subscribe();
        loop {
            if let Some(outcome) = read(&states.borrow_and_update()) {
                return outcome;
            }
            // This cannot fail, since `self` holds the sender.
            let _ = states.changed().await;
        }
    }

    fn pending(&self, reason: &str) -> Outcome {
        let text = format!("Still pending{reason}. Call wait with handle \"{}\" to get the result.", self.handle());
        Outcome::new(Status::Pending, Output::new(text, "pending"))
    }

    pub(crate) fn cancellation(&self) -> &CancellationToken {
        &self.0.cancel
    }

    pub(crate) fn finish(&self, outcome: Outcome) {
        self.0.state.send_replace(State::Finished(Box::new(outcome)));
    }

    fn is_spent(&self) -> bool {
        self.0.is_delivered.load(Ordering::Relaxed)
    }

    fn is_finished(&self) -> bool {
        matches!(*self.0.state.borrow(), State::Finished(_))
    }

    /// Whether this job is the true answer to a repeat of its call.
    fn answers_a_repeat(&self) -> bool {
        let has = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        if self.0.cancel.is_cancelled() || has(&self.0.is_delivered) {
            return false;
        }
        let still_holds = |file: &crate::WrittenFile| {
            file.path.read_if_present(64 * MIB).is_ok_and(|bytes| bytes.map(Digest::of) == file.after)
        };
        match &*self.0.state.borrow() {
            // Two clients that run the same quick command at once each mean their own.
            State::Working | State::Slow(_) => has(&self.0.is_awaited),
            // A command's or a read's result may be out of date by now.
            State::Finished(outcome) if outcome.written.is_empty() => outcome.status == Status::Refused,
            State::Finished(outcome) => outcome.written.iter().all(still_holds),
        }
    }

    /// From now on a repeat of the call means this job: a person has been asked, or the caller told "pending".
    pub(crate) fn expect_repeats(&self) {
        self.0.is_awaited.store(true, Ordering::Relaxed);
    }
}

struct Waiter<'a>(&'a AtomicUsize);

impl<'a> Waiter<'a> {
    fn join(waiters: &'a AtomicUsize) -> Self {
        waiters.fetch_add(1, Ordering::Relaxed);
        Self(waiters)
    }

    fn is_alone(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 1
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Marks a job as slow for as long as it lives.
pub(crate) struct Slow<'a>(&'a Job);

impl Drop for Slow<'_> {
    fn drop(&mut self) {
        self.0.0.state.send_replace(State::Working);
    }
}

/// The jobs that have had to wait, oldest first. Quick calls never enter.
#[derive(Default)]
pub(crate) struct Jobs(Mutex<VecDeque<Job>>);

impl Jobs {
    pub(crate) fn mark_slow<'a>(&self, job: &'a Job, reason: String) -> Result<Slow<'a>, ToolError> {
        if job.0.key.is_some() {
            self.remember(job)?;
        }
        job.0.state.send_replace(State::Slow(reason));
        Ok(Slow(job))
    }

    fn remember(&self, job: &Job) -> Result<(), ToolError> {
        let mut jobs = self.0.lock();
        if jobs.iter().any(|known| known.handle() == job.handle()) {
            return Ok(());
        }
        if jobs.iter().filter(|known| !known.is_finished()).count() >= MAX_UNFINISHED {
            return Err(ToolError::Failed(format!(
                "{MAX_UNFINISHED} calls are already pending, so this one did nothing.\nWait for those first."
            )));
        }
        if jobs.len() >= MAX_REMEMBERED
            && let Some(oldest) = jobs.iter().position(Job::is_spent).or_else(|| jobs.iter().position(Job::is_finished))
        {
            jobs.remove(oldest);
        }
        jobs.push_back(job.clone());
        Ok(())
    }

    pub(crate) fn rejoin(&self, key: Digest) -> Option<Job> {
        let latest = self.0.lock().iter().rev().find(|job| job.0.key == Some(key)).cloned();
        latest.filter(Job::answers_a_repeat)
    }

    pub(crate) fn find(&self, handle: &JobHandle) -> Result<Job, ToolError> {
        self.0.lock().iter().find(|job| job.handle() == handle).cloned().ok_or_else(|| {
            ToolError::Failed(format!(
                "No call has the handle \"{}\".\nUse the one in the \"pending\" result, or make the call again.",
                clip(&handle.0)
            ))
        })
    }

    pub(crate) fn cancel_all(&self) {
        self.0.lock().iter().for_each(|job| job.0.cancel.cancel());
    }
}
