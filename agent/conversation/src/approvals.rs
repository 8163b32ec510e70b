//! Carries the gate's questions out as events, and the answers back in.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Approver, Decision, JobHandle, Proposal};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::EventKind;
use crate::event::Events;

/// Those of all of a conversation's agents.
#[derive(Clone, Default)]
pub(crate) struct OpenApprovals(Arc<Mutex<HashMap<JobHandle, oneshot::Sender<Decision>>>>);

/// One agent's way of asking.
pub(crate) struct Approvals {
    pub(crate) events: Events,
    pub(crate) open: OpenApprovals,
}

impl OpenApprovals {
    pub(crate) fn resolve(&self, job: &JobHandle, decision: Decision) {
        if let Some(reply) = self.0.lock().remove(job) {
            let _ = reply.send(decision);
        }
    }
}

impl Approver for Approvals {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            let (reply, answer) = oneshot::channel();
            let open = OpenApproval { approvals: self, job: proposal.job.clone() };
            self.open.0.lock().insert(open.job.clone(), reply);
            self.events.emit(EventKind::ApprovalRequested { proposal });
            answer.await.unwrap_or(Decision::Unanswered)
        }
        .boxed()
    }
}

struct OpenApproval<'a> {
    approvals: &'a Approvals,
    job: JobHandle,
}

impl Drop for OpenApproval<'_> {
    fn drop(&mut self) {
        self.approvals.open.0.lock().remove(&self.job);
        self.approvals.events.emit(EventKind::ApprovalClosed { job: self.job.clone() });
    }
}
