//! Passes the gate's questions to the driver, with an event before and after each.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{Approver, Decision, JobHandle, Proposal};

use crate::events::Events;
use crate::{ApprovalId, Driver, EventKind};

/// Each agent has its own, so that the events name it.
pub(crate) struct AgentApprover {
    pub(crate) events: Events,
    pub(crate) driver: Arc<dyn Driver>,
}

impl Approver for AgentApprover {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            let id = ApprovalId::fresh();
            let _open = OpenApproval { events: &self.events, id, job: proposal.job.clone() };
            self.events.emit(EventKind::ApprovalRequested { id, proposal: Arc::clone(&proposal) });
            self.driver.ask(id, proposal).await
        }
        .boxed()
    }
}

struct OpenApproval<'a> {
    events: &'a Events,
    id: ApprovalId,
    job: JobHandle,
}

impl Drop for OpenApproval<'_> {
    fn drop(&mut self) {
        self.events.emit(EventKind::ApprovalClosed { id: self.id, job: self.job.clone() });
    }
}
