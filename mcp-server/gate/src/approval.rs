use std::sync::Arc;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;

use crate::JobHandle;

/// Something that a person must accept before it happens.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// The call that waits for the decision.
    pub job: JobHandle,
    /// Who asks.
    pub caller: String,
    /// What for, as in "Edit src/cart.py".
    pub title: String,
    /// The change, as a unified diff.
    pub diff: String,
    /// Why this one deserves a closer look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    /// With the person's reason, which may be empty.
    Reject(String),
    /// Nobody could be asked after all.
    Unanswered,
}

/// A way to ask a person.
pub trait Approver: Send + Sync {
    /// Dropping the future withdraws the proposal.
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision>;
}
