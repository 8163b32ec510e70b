//! The cards of all open approvals, the chat's and the MCP clients'. One is shown at a time.

mod card;
mod options;

use std::collections::VecDeque;

use helve_session::Approval;

pub(crate) use self::card::Card;

#[derive(Default)]
pub(crate) struct Cards {
    queue: VecDeque<Card>,
    /// The last plan that was edited or remarked on. Stop closes its card, and a retry brings it back.
    stopped_plan: Option<Card>,
    /// The user was writing a message when the first card came, so keys still go to the message box.
    pub(crate) is_set_aside: bool,
}

impl Cards {
    pub(crate) fn add(&mut self, approval: Approval, is_from_client: bool, is_typing: bool) {
        self.remove_closed();
        if self.queue.is_empty() {
            self.is_set_aside = is_typing;
        }
        let earlier =
            self.stopped_plan.take_if(|card| card.approval.proposal.detail.text() == approval.proposal.detail.text());
        let mut card = Card::new(approval, is_from_client);
        if let Some(earlier) = earlier {
            card.go_on_from(earlier);
        }
        self.queue.push_back(card);
    }

    pub(crate) fn remove_closed(&mut self) {
        let (closed, open): (VecDeque<_>, _) = self.queue.drain(..).partition(|card| card.approval.is_closed());
        self.queue = open;
        self.stopped_plan = closed.into_iter().rfind(Card::has_plan_review).or(self.stopped_plan.take());
    }

    /// For a chat that has been left, and may go on without this viewer.
    pub(crate) fn remove_chats_own(&mut self) {
        self.remove_closed();
        self.queue.retain(|card| card.is_from_client);
    }

    pub(crate) fn count(&self) -> usize {
        self.queue.len()
    }

    /// Whether the chat's turn is waiting for the user.
    pub(crate) fn holds_up_chat(&self) -> bool {
        self.queue.iter().any(|card| !card.is_from_client)
    }

    pub(crate) fn shown(&mut self) -> Option<&mut Card> {
        self.queue.front_mut()
    }

    pub(crate) fn focused(&mut self) -> Option<&mut Card> {
        if self.is_set_aside { None } else { self.shown() }
    }
}
