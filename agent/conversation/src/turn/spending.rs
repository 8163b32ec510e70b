//! Counts a turn's new tokens: each reply, and the part of each request that has not been sent before.

use helve_providers::Usage;

use crate::TurnEnd;
use crate::halt::Halt;
use crate::window::CHARS_PER_TOKEN;

pub(super) struct Spending {
    budget: u64,
    settled: u64,
    /// How much of the conversation has been counted, as a request or as a reply.
    counted_chars: u64,
    /// The size of the request in flight, and how much of it is new.
    request_chars: u64,
    new_chars: u64,
    streamed_chars: u64,
}

impl Spending {
    pub(super) fn new(budget: u64, counted_chars: u64) -> Self {
        Self { budget, settled: 0, counted_chars, request_chars: 0, new_chars: 0, streamed_chars: 0 }
    }

    pub(super) fn total(&self) -> u64 {
        self.settled.saturating_add((self.new_chars + self.streamed_chars).div_ceil(CHARS_PER_TOKEN))
    }

    /// A budget for each of `count` subagents. 0 is no limit.
    pub(super) fn share(&self, count: usize) -> u64 {
        if self.budget == 0 { 0 } else { (self.budget.saturating_sub(self.total()) / count.max(1) as u64).max(1) }
    }

    pub(super) fn add(&mut self, tokens: u64) {
        self.settled = self.settled.saturating_add(tokens);
    }

    /// Fails if `tokens` more would go over the budget.
    pub(super) fn check_room_for(&self, tokens: u64) -> Result<(), Halt> {
        if self.budget > 0 && self.total().saturating_add(tokens) >= self.budget { Err(self.spent()) } else { Ok(()) }
    }

    /// This much of the conversation has been taken out.
    pub(super) fn forget(&mut self, chars: u64) {
        self.counted_chars = self.counted_chars.saturating_sub(chars);
    }

    /// Fails, counting nothing, if a request of this size would go over the budget.
    pub(super) fn count_request(&mut self, chars: u64) -> Result<(), Halt> {
        let new_chars = chars.saturating_sub(self.counted_chars);
        self.check_room_for(new_chars / CHARS_PER_TOKEN)?;
        (self.request_chars, self.new_chars) = (chars, new_chars);
        Ok(())
    }

    /// A reply that has begun may finish, since it may be the answer, unless it alone outruns the whole budget.
    pub(super) fn count_streamed(&mut self, text: &str) -> Result<(), Halt> {
        self.streamed_chars += text.chars().count() as u64;
        if self.budget > 0 && self.streamed_chars / CHARS_PER_TOKEN > self.budget { Err(self.spent()) } else { Ok(()) }
    }

    /// Replaces the estimate for this step by the service's figures, if it gave any.
    pub(super) fn settle(&mut self, usage: Option<Usage>, chars_with_reply: u64) {
        self.settled = match usage.filter(|usage| usage.prompt_tokens > 0 || usage.reply_tokens > 0) {
            Some(usage) => {
                let new_share = usage.prompt_tokens.saturating_mul(self.new_chars) / self.request_chars.max(1);
                self.settled.saturating_add(new_share).saturating_add(usage.reply_tokens)
            }
            None => self.total(),
        };
        self.counted_chars = chars_with_reply;
        (self.new_chars, self.streamed_chars) = (0, 0);
    }

    fn spent(&self) -> Halt {
        let budget = self.budget;
        let message = format!(
            "Stopped at the token budget of {budget} for one turn. Raise it with --token-budget or \
             `tokenBudget`, or ask for less."
        );
        Halt(TurnEnd::TokenBudget, message)
    }
}
