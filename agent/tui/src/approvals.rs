//! The cards of all open approvals, the chat's and the MCP clients'. One is shown at a time.

mod card;
mod options;

use std::collections::VecDeque;

use helve_session::Approval;

pub(crate) use self::card::Card;

#[derive(Default)]
pub(crate) struct Cards {
    cards: VecDeque<Card>,
    /// The user was writing a message when the first card came, so keys still go to the message box.
    pub(crate) is_set_aside: bool,
}

impl Cards {
    pub(crate) fn add(&mut self, approval: Approval, is_from_client: bool, is_typing: bool) {
        self.remove_closed();
        if self.cards.is_empty() {
            self.is_set_aside = is_typing;
        }
        self.cards.push_back(Card::new(approval, is_from_client));
    }

    pub(crate) fn remove_closed(&mut self) {
        self.cards.retain(|card| !card.approval.is_closed());
    }

    pub(crate) fn count(&self) -> usize {
        self.cards.len()
    }

    /// Whether the chat's turn is waiting for the user.
    pub(crate) fn holds_up_chat(&self) -> bool {
        self.cards.iter().any(|card| !card.is_from_client)
    }

    pub(crate) fn shown(&mut self) -> Option<&mut Card> {
        self.cards.front_mut()
    }

    pub(crate) fn focused(&mut self) -> Option<&mut Card> {
        if self.is_set_aside { None } else { self.shown() }
    }
}
