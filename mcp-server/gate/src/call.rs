//! A running tool's only way to the outside: confine, permit, approve, recheck, commit.

mod commands;
mod confinement;
mod elision;
mod launches;
mod nested;
mod network;
mod paths;
mod servers;
mod survey;
mod writes;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::commands::CommandReport;
pub use self::launches::{Containment, LaunchRequest, Launcher, Sockets};
pub use self::paths::WritePath;
pub use self::servers::{ServerLocation, ServerQuestion};
pub use self::writes::WriteKind;
use crate::{
    Caller, Decision, Detail, Gate, Job, JobHandle, Outcome, Output, Proposal, Status, ToolError, WrittenFile,
};

pub struct Call {
    gate: Gate,
    caller: Caller,
    job: Job,
    has_asked: AtomicBool,
    has_run_command: AtomicBool,
    written: Mutex<Vec<WrittenFile>>,
    /// What the gate adds to the tool's result.
    notes: Mutex<Vec<String>>,
}

impl Call {
    pub(crate) fn new(gate: Gate, caller: Caller, job: Job) -> Self {
        let (written, notes) = Default::default();
        Self { gate, caller, job, has_asked: false.into(), has_run_command: false.into(), written, notes }
    }

    pub fn cancellation(&self) -> &CancellationToken {
        self.job.cancellation()
    }

    /// How long a result the caller has room for. A tool that can cut its own more helpfully than the gate should.
    pub fn result_room(&self) -> usize {
        self.caller.result_room.unwrap_or(usize::MAX)
    }

    /// What the caller, or else the gate, has brought for the tools that want a `T`.
    pub fn context<T: Any>(&self) -> Option<&T> {
        self.caller.context.iter().chain(self.gate.context.iter().rev()).find_map(|item| item.downcast_ref())
    }

    /// Runs reading or computing off the async thread. On cancellation it is left to finish unheard.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.cancellation().run_until_cancelled(off_thread(work)).await.unwrap_or_else(|| Err(ToolError::cancelled()))
    }

    /// Waits for something slow, during which an impatient caller is told "pending" because of `reason`.
    pub async fn patiently<T>(&self, reason: &str, work: impl Future<Output = T>) -> Result<T, ToolError> {
        let _slow = self.gate.jobs.mark_slow(&self.job, format!(": {reason}"))?;
        let cancelled = || ToolError::Cancelled(format!("The call was cancelled while {reason}."));
        self.cancellation().run_until_cancelled(work).await.ok_or_else(cancelled)
    }

    /// Waits on an earlier call that answered "pending", and gives its result.
    pub async fn wait_for(&self, handle: &str) -> Result<Output, ToolError> {
        let job = self.gate.jobs.find(&JobHandle::from(handle))?;
        let outcome = job.wait(self.caller.timeouts, self.cancellation()).await;
        match outcome.status {
            Status::Done | Status::Pending => Ok(outcome.output),
            Status::Failed => Err(ToolError::Failed(outcome.output.text)),
            Status::Refused => Err(ToolError::Refused(outcome.output.text)),
            Status::Cancelled => Err(ToolError::Cancelled(outcome.output.text)),
        }
    }

    /// The user's answer, or `None` if they gave none.
    pub async fn ask_user(&self, question: String, choices: Vec<String>) -> Result<Option<String>, ToolError> {
        Ok(match self.propose(question, Detail::Question { choices }, None).await? {
            Decision::Answer(answer) => Some(answer),
            _ => None,
        })
    }

    /// Succeeds only if it is accepted, with the user's own text if they have amended it. With a `caution`, no flag
    /// could have allowed this in advance.
    async fn approve(&self, title: String, detail: Detail, caution: Option<&str>) -> Result<Option<String>, ToolError> {
        let (undone, way) = match detail {
            Detail::Write { .. } => ("written", "start Helve with `--allow writes`"),
            Detail::Command { .. } => ("run", "start Helve with `--allow commands`"),
            Detail::Fetch { .. } => ("fetched", "name the host in `permissions.allow.network`"),
            Detail::Read | Detail::Question { .. } | Detail::Plan { .. } => {
                ("read", "name it in `permissions.allow.read`")
            }
        };
        let how = self.caller.how_to_be_asked;
        let elision = matches!(detail, Detail::Write { .. }).then(|| elision::warning(detail.text())).flatten();
        let cautions: Vec<&str> = caution.into_iter().chain(elision.as_deref()).collect();
        let shown = (!cautions.is_empty()).then(|| cautions.join(" "));
        Err(ToolError::Refused(match (self.propose(title, detail, shown).await?, caution) {
            (Decision::Accept, _) => return Ok(None),
            (Decision::Amend(text), _) => return Ok(Some(text)),
            (Decision::Unanswered, Some(caution)) => {
                format!("Nothing was {undone}: nobody is there to approve it. {caution} The user can {how}.")
            }
            (Decision::Unanswered, None) => {
                format!("Nothing was {undone}: nobody is there to approve it. The user can {way}, or {how}.")
            }
            (Decision::Reject(reason) | Decision::Answer(reason), _) => match reason.trim() {
                "" => format!("The user rejected this, and nothing was {undone}. Ask what they want instead."),
                reason => format!("The user rejected this, and nothing was {undone}. Their reason: {reason}"),
            },
        }))
    }

    async fn propose(&self, title: String, detail: Detail, caution: Option<String>) -> Result<Decision, ToolError> {
        let Some(approver) = &self.caller.approver else { return Ok(Decision::Unanswered) };
        self.has_asked.store(true, Ordering::Relaxed);
        self.job.expect_repeats();
        let _slow = self
            .gate
            .jobs
            .mark_slow(&self.job, format!(", nothing written: the user has not yet decided on \"{title}\""))?;
        let (job, caller) = (self.job.handle().clone(), self.caller.name.clone());
        let proposal = Arc::new(Proposal { job, caller, title, detail, caution });
        let expired = async {
            match self.caller.timeouts {
                Some(timeouts) => tokio::time::sleep(timeouts.expire_after).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancellation().cancelled() => Err(ToolError::cancelled()),
            () = expired => Err(ToolError::Cancelled(
                "The proposal expired undecided, and nothing was written. Make the call again to \
                 propose it anew.".into(),
            )),
            decision = approver.decide(proposal) => Ok(decision),
        }
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Running the tool again is safe only while no person has seen its work and nothing has come of it.
    pub(crate) fn can_start_over(&self) -> bool {
        let has = |flag: &AtomicBool| flag.load(Ordering::Relaxed);
        !has(&self.has_asked) && !has(&self.has_run_command) && self.written.lock().is_empty()
    }

    pub(crate) fn record_effects(&self, outcome: &mut Outcome) {
        outcome.output.text.extend(self.notes.lock().iter().flat_map(|note| ["\n", note]));
        outcome.written = std::mem::take(&mut self.written.lock());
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
