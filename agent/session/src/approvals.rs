//! Questions that wait for the user. A chat has one set of them, and the MCP clients of a process have another.

use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_conversation::ApprovalId;
use helve_gate::{Approver, Decision, Proposal, printable};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug)]
pub struct Approval {
    pub id: ApprovalId,
    pub proposal: Arc<Proposal>,
    closed: CancellationToken,
    decided: Arc<OnceLock<Decided>>,
}

/// What the other viewers are told of a decision.
#[derive(Clone, Debug)]
pub struct Decided {
    /// The viewer's name.
    pub by: String,
    pub report: String,
}

impl Approval {
    /// It has been decided, perhaps by another viewer, or withdrawn.
    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    pub fn decided(&self) -> Option<&Decided> {
        self.decided.get()
    }

    /// Drops `work` as soon as the approval closes. If it is closed already, `work` never starts.
    pub async fn while_open<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.closed.run_until_cancelled(work).await
    }

    pub fn closed(&self) -> impl Future<Output = ()> + use<> {
        self.closed.clone().cancelled_owned()
    }
}

#[derive(Default)]
pub struct Approvals(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    waiting: Vec<(Approval, oneshot::Sender<Decision>)>,
    watchers: Vec<Watcher>,
}

type Watcher = Box<dyn Fn(Approval) -> bool + Send>;

impl Approvals {
    /// Returns the open approvals. `watcher` gets each later one, until it returns false.
    pub fn watch(&self, watcher: impl Fn(Approval) -> bool + Send + 'static) -> Vec<Approval> {
        let mut inner = self.0.lock();
        inner.watchers.push(Box::new(watcher));
        inner.waiting.iter().map(|(approval, _)| approval.clone()).collect()
    }

    /// The first answer counts. Returns `None` for any later one.
    pub fn answer(&self, id: ApprovalId, decision: Decision, by: &str) -> Option<Decided> {
        let (approval, reply) = self.close(id)?;
        let verb = match decision {
            Decision::Accept | Decision::Remember(_) => "Accepted",
            Decision::Amend(_) => "Edited and accepted",
            Decision::Reject(_) => "Rejected",
            Decision::Answer(_) => "Answered",
            Decision::Unanswered => "Skipped",
        };
        let title = printable(approval.proposal.title.lines().next().unwrap_or_default());
        let decided = Decided { by: by.to_owned(), report: format!("{verb} from {by}: {title:.200}") };
        let _ = approval.decided.set(decided.clone());
        let _ = reply.send(decision);
        Some(decided)
    }

    pub(crate) fn is_any_waiting(&self) -> bool {
        !self.0.lock().waiting.is_empty()
    }

    /// Dropping the future withdraws the question.
    pub(crate) async fn ask(&self, id: ApprovalId, proposal: Arc<Proposal>) -> Decision {
        let (reply, decision) = oneshot::channel();
        let approval = Approval { id, proposal, closed: CancellationToken::new(), decided: Arc::default() };
        let _close = CloseOnDrop(self, id);
        {
            let mut inner = self.0.lock();
            inner.watchers.retain(|watcher| watcher(approval.clone()));
            inner.waiting.push((approval, reply));
        }
        decision.await.unwrap_or(Decision::Unanswered)
    }

    fn close(&self, id: ApprovalId) -> Option<(Approval, oneshot::Sender<Decision>)> {
        let (approval, reply) = self.0.lock().waiting.extract_if(.., |(approval, _)| approval.id == id).next()?;
        approval.closed.cancel();
        Some((approval, reply))
    }
}

impl Approver for Approvals {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        self.ask(ApprovalId::fresh(), proposal).boxed()
    }
}

struct CloseOnDrop<'a>(&'a Approvals, ApprovalId);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.close(self.1);
    }
}

#[cfg(test)]
mod tests {
    use helve_gate::{Detail, JobHandle};

    use super::*;

    fn fetch(job: &JobHandle, url: &str) -> Arc<Proposal> {
        let detail = Detail::Fetch { url: url.to_owned() };
        Arc::new(Proposal { job: job.clone(), ..Proposal::new("", detail) })
    }

    fn open(approvals: &Approvals) -> Vec<Approval> {
        approvals.watch(|_| false)
    }

    #[test]
    fn a_late_answer_does_not_decide_the_next_question_of_the_same_job() {
        let approvals = Approvals::default();
        let job = JobHandle::fresh();
        let mut asking = approvals.decide(fetch(&job, "https://example.com"));
        assert_eq!((&mut asking).now_or_never(), None);
        let first = open(&approvals).remove(0);
        approvals.answer(first.id, Decision::Accept, "a phone");
        assert_eq!(asking.now_or_never(), Some(Decision::Accept));

        let mut redirected = approvals.decide(fetch(&job, "https://example.org"));
        assert_eq!((&mut redirected).now_or_never(), None);
        assert!(approvals.answer(first.id, Decision::Accept, "a desk").is_none());
        assert_eq!(first.decided().unwrap().by, "a phone");
        assert_eq!((&mut redirected).now_or_never(), None);
        approvals.answer(open(&approvals)[0].id, Decision::Reject(String::new()), "a desk");
        assert_eq!(redirected.now_or_never(), Some(Decision::Reject(String::new())));
    }

    #[test]
    fn a_withdrawn_question_closes() {
        let approvals = Approvals::default();
        let mut asking = approvals.decide(fetch(&JobHandle::fresh(), "https://example.com"));
        assert_eq!((&mut asking).now_or_never(), None);
        let approval = open(&approvals).remove(0);
        assert!(!approval.is_closed());
        drop(asking);
        assert!(approval.is_closed() && open(&approvals).is_empty());
    }
}
