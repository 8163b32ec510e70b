use std::sync::Arc;

use futures::future::BoxFuture;
use helve_gate::{Decision, Proposal};

use crate::{ApprovalId, Event, UserMessage};

/// The code that runs a conversation. It receives the events and gets the user's decisions.
pub trait Driver: Send + Sync {
    fn show(&self, event: Event);

    /// Takes the next message that waits, if it is no command and `can_join` the running turn.
    fn take_message(&self, can_join: &dyn Fn(&UserMessage) -> bool) -> Option<UserMessage>;

    /// Dropping the future withdraws the question.
    fn ask(&self, id: ApprovalId, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision>;
}
