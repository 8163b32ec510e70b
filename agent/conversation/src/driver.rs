use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Decision, Proposal};

use crate::{ApprovalId, Event};

/// The code that runs a conversation. It receives the events and gets the user's decisions.
pub trait Driver: Send + Sync {
    fn show(&self, event: Event);

    /// Dropping the future withdraws the question.
    fn ask(&self, id: ApprovalId, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision>;
}
