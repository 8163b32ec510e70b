//! A running tool's only way to the outside: confine, permit, approve, recheck, commit.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use helve_workspace::{ConfinedPath, Digest, FileChange};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::policy::has_protected_name;
use crate::{Caller, Decision, Gate, Job, JobHandle, Output, Policy, Proposal, Status, ToolError, WrittenFile};

pub struct Call {
    gate: Gate,
    caller: Caller,
    job: Job,
    has_asked: AtomicBool,
    written: Mutex<Vec<WrittenFile>>,
}

/// A path that may be proposed for writing.
#[derive(Clone, Debug)]
pub struct WritePath {
    path: ConfinedPath,
    is_protected: bool,
}

impl Deref for WritePath {
    type Target = ConfinedPath;

    fn deref(&self) -> &ConfinedPath {
        &self.path
    }
}

/// How much of a file's new text the caller supplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKind {
    Whole,
    Passage,
}

impl Call {
    pub(crate) fn new(gate: Gate, caller: Caller, job: Job) -> Self {
        Self { gate, caller, job, has_asked: AtomicBool::new(false), written: Mutex::default() }
    }

    /// For a tool that walks a folder, and must leave out what it may not read.
    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.gate.policy)
    }

    pub fn cancellation(&self) -> &CancellationToken {
        self.job.cancellation()
    }

    pub fn roots_to_read(&self) -> Vec<ConfinedPath> {
        self.gate.workspace.confined_roots().collect()
    }

    pub fn path_to_read(&self, given: &str) -> Result<ConfinedPath, ToolError> {
        let path = self.gate.workspace.resolve(given)?;
        if self.gate.policy.is_private(&path.absolute()) {
            return Err(ToolError::Refused(format!("{path} is Helve's own data, which tools cannot use.")));
        }
        Ok(path)
    }

    pub fn path_to_write(&self, given: &str) -> Result<WritePath, ToolError> {
        let path = self.path_to_read(given)?;
        // A protected name may be a link to a file with an ordinary one.
        let given = Path::new(given);
        let named = self.gate.workspace.roots().find_map(|root| given.strip_prefix(root).ok()).unwrap_or(given);
        let is_protected =
            has_protected_name(named) || self.gate.policy.is_protected(&path.absolute(), path.relative());
        Ok(WritePath { path, is_protected })
    }

    /// Runs reading or computing off the async thread. On cancellation it is left to finish unheard.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError> + Send + 'static,
    ) -> Result<T, ToolError> {
        self.cancellation().run_until_cancelled(off_thread(work)).await.unwrap_or_else(|| Err(ToolError::cancelled()))
    }

    /// Replaces `before` (`None` for no file) by `after`, once that is approved and if the file is still unchanged.
    pub async fn write(
        &self,
        target: WritePath,
        kind: WriteKind,
        before: Option<Vec<u8>>,
        after: Vec<u8>,
    ) -> Result<WrittenFile, ToolError> {
        let change = FileChange { path: target.path, before, after };
        let (change, diff, record) = self
            .blocking(move || {
                change.check()?;
                let diff = change.diff();
                let record = WrittenFile {
                    path: change.path.clone(),
                    before: change.before.as_ref().map(Digest::of),
                    after: Digest::of(&change.after),
                    whole: kind == WriteKind::Whole,
                    added: diff.added,
                    removed: diff.removed,
                };
                Ok((change, diff.unified, record))
            })
            .await?;
        self.refuse_blind_replacement(&change, &record)?;

        if target.is_protected || !self.caller.allowed.writes {
            let verb = match (kind, &change.before) {
                (_, None) => "Create",
                (WriteKind::Whole, _) => "Replace",
                (WriteKind::Passage, _) => "Edit",
            };
            let caution = "This file can run code or steer an agent, so a change to it always needs approval.";
            self.ask(format!("{verb} {}", change.path), diff, target.is_protected.then_some(caution)).await?;
        }
        if self.cancellation().is_cancelled() {
            return Err(ToolError::cancelled());
        }
        off_thread(move || change.commit()).await?;
        self.written.lock().push(record.clone());
        Ok(record)
    }

    /// Waits on an earlier call that answered "pending", and gives its result.
    pub async fn wait_for(&self, handle: &str) -> Result<Output, ToolError> {
        let job = self.gate.jobs.find(&JobHandle::from(handle))?;
        let outcome = job.wait(self.caller.patience, self.cancellation()).await;
        match outcome.status {
            Status::Done | Status::Pending => Ok(outcome.output),
            Status::Failed => Err(ToolError::Failed(outcome.output.text)),
            Status::Refused => Err(ToolError::Refused(outcome.output.text)),
            Status::Cancelled => Err(ToolError::Cancelled(outcome.output.text)),
        }
    }

    fn refuse_blind_replacement(&self, change: &FileChange, record: &WrittenFile) -> Result<(), ToolError> {
        let Some(known_files) = &self.caller.known_files else { return Ok(()) };
        let known = known_files.get(&change.path.absolute());
        if !record.whole || change.before.as_ref().is_none_or(Vec::is_empty) || known == record.before.as_ref() {
            return Ok(());
        }
        let problem = match known {
            Some(_) => "has changed since you read it",
            None => "already exists, and you have not read all of it",
        };
        Err(ToolError::Refused(format!(
            "{} {problem}, so nothing was written. Read it with read_file first, or change a part with edit_file.",
            change.path
        )))
    }

    async fn ask(&self, title: String, diff: String, caution: Option<&str>) -> Result<(), ToolError> {
        let unanswered = || {
            let how = self.caller.how_to_be_asked;
            ToolError::Refused(match caution {
                Some(caution) => {
                    format!("Nothing was written: nobody is there to approve it. {caution} The user can {how}.")
                }
                None => format!(
                    "Nothing was written: nobody is there to approve it. \
                     The user can start Helve with `--allow writes`, or {how}."
                ),
            })
        };
        let approver = self.caller.approver.as_ref().ok_or_else(unanswered)?;
        self.has_asked.store(true, Ordering::Relaxed);
        let _waiting = self.gate.jobs.await_decision(&self.job, &title)?;
        let proposal = Arc::new(Proposal {
            job: self.job.handle().clone(),
            caller: self.caller.name.clone(),
            title,
            diff,
            caution: caution.map(str::to_owned),
        });
        let expired = async {
            match self.caller.patience {
                Some(patience) => tokio::time::sleep(patience.expire_after).await,
                None => std::future::pending().await,
            }
        };
        let decision = tokio::select! {
            biased;
            () = self.cancellation().cancelled() => return Err(ToolError::cancelled()),
            () = expired => return Err(ToolError::Cancelled(
                "The proposal expired undecided, and nothing was written. Make the call again to propose it anew.".into(),
            )),
            decision = approver.decide(proposal) => decision,
        };
        match decision {
            Decision::Accept => Ok(()),
            Decision::Unanswered => Err(unanswered()),
            Decision::Reject(reason) => Err(ToolError::Refused(match reason.trim() {
                "" => "The user rejected this, and nothing was written. Ask what they want instead.".to_owned(),
                reason => format!("The user rejected this, and nothing was written. Their reason: {reason}"),
            })),
        }
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Running the tool again is safe only while no person has seen its work and no file holds it.
    pub(crate) fn can_start_over(&self) -> bool {
        !self.has_asked.load(Ordering::Relaxed) && self.written.lock().is_empty()
    }

    pub(crate) fn take_written(&self) -> Vec<WrittenFile> {
        std::mem::take(&mut self.written.lock())
    }
}

async fn off_thread<T: Send + 'static, E: Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, ToolError>
where
    ToolError: From<E>,
{
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => Ok(result?),
        Err(error) => Err(error
            .try_into_panic()
            .map_or_else(|_| ToolError::cancelled(), |panic| std::panic::resume_unwind(panic))),
    }
}
