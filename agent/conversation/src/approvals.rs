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

pub(crate) struct Approvals {
    events: Events,
    open: Mutex<HashMap<JobHandle, oneshot::Sender<Decision>>>,
}

impl Approvals {
    pub(crate) fn new(events: Events) -> Self {
        Self { events, open: Mutex::default() }
    }

    pub(crate) fn resolve(&self, job: &JobHandle, decision: Decision) {
        if let Some(reply) = self.open.lock().remove(job) {
            let _ = reply.send(decision);
        }
    }
}

impl Approver for Approvals {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            let (reply, answer) = oneshot::channel();
            let open = OpenApproval { approvals: self, job: proposal.job.clone() };
            self.open.lock().insert(open.job.clone(), reply);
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
        self.approvals.open.lock().remove(&self.job);
        self.approvals.events.emit(EventKind::ApprovalClosed { job: self.job.clone() });
    }
}
