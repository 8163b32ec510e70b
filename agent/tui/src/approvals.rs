//! All that waits for the user's decision, whether an agent or an MCP client asks. One is shown at a time.

mod card;

use std::collections::VecDeque;
use std::sync::Arc;

use helve_gate::{Decision, JobHandle, Proposal};
use tokio::sync::oneshot;

pub(crate) use self::card::Card;

#[derive(Default)]
pub(crate) struct Approvals {
    /// One of the conversation's has no sender, and is answered by a command.
    waiting: VecDeque<(Card, Option<oneshot::Sender<Decision>>)>,
    /// The user was writing a message when it came, so keys go on going there.
    pub(crate) is_set_aside: bool,
}

impl Approvals {
    pub(crate) fn add(&mut self, proposal: Arc<Proposal>, reply: Option<oneshot::Sender<Decision>>, is_typing: bool) {
        if self.waiting.is_empty() {
            self.is_set_aside = is_typing;
        }
        self.waiting.push_back((Card::new(proposal), reply));
    }

    pub(crate) fn withdraw(&mut self, job: &JobHandle) {
        self.waiting.retain(|(card, _)| card.proposal.job != *job);
    }

    pub(crate) fn withdraw_conversations(&mut self) {
        self.waiting.retain(|(_, reply)| reply.is_some());
    }

    pub(crate) fn count(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn shown(&mut self) -> Option<&mut Card> {
        self.waiting.front_mut().map(|(card, _)| card)
    }

    pub(crate) fn focused(&mut self) -> Option<&mut Card> {
        if self.is_set_aside { None } else { self.shown() }
    }

    pub(crate) fn is_from_client(&self) -> bool {
        self.waiting.front().is_some_and(|(_, reply)| reply.is_some())
    }

    /// Decides the one that is shown. Returns what to tell the conversation, if it is that one's.
    pub(crate) fn decide(&mut self, decision: Decision) -> Option<(JobHandle, Decision)> {
        match self.waiting.pop_front()? {
            (card, None) => Some((card.proposal.job.clone(), decision)),
            (_, Some(reply)) => {
                let _ = reply.send(decision);
                None
            }
        }
    }
}
