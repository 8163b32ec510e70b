//! A turn that a workflow runs: it is looked in on between steps, and compacts its own context.

use super::{Intent, Turn};
use crate::context::CHARS_PER_TOKEN;
use crate::halt::Halt;
use crate::{Record, UserMessage, compact};

/// Above this share of the window, results would have little room.
const COMPACT_AT_PERCENT: u64 = 75;

impl Turn<'_> {
    /// Records the user's message, if there is one, and asks the model nothing.
    pub(crate) async fn open(mut self, message: Option<UserMessage>, request: &Intent) -> Result<(), Halt> {
        self.announce();
        let Some(message) = message else { return Ok(()) };
        if self.is_nearly_full() {
            compact::run(&self.role.model, self.state, self.io, "", self.totals).await?;
        }
        let chars = self.state.memory.chars;
        self.begin(message, request).await?;
        // The turn that sends it will take it for paid.
        self.totals.tokens += self.state.memory.chars.saturating_sub(chars) / CHARS_PER_TOKEN;
        self.role.supervisor.iter().for_each(|supervisor| supervisor.spend(self.totals.tokens));
        Ok(())
    }

    pub(crate) async fn go_on(mut self, instruction: String) -> Result<String, Halt> {
        self.take_over().await;
        self.state.record(Record::Note { content: instruction });
        let answer = self.answer().await;
        self.settle();
        answer
    }

    pub(super) async fn look_in(&mut self) -> Result<(), Halt> {
        let Some(supervisor) = self.role.supervisor.clone() else { return Ok(()) };
        let news = supervisor.before_step()?;
        if self.is_nearly_full() {
            self.make_room().await?;
        }
        if let Some(content) = news {
            self.state.record(Record::Note { content });
        }
        Ok(())
    }

    /// False if this turn is not supervised, or has nothing left to compact.
    pub(super) async fn make_room(&mut self) -> Result<bool, Halt> {
        let Some(supervisor) = self.role.supervisor.clone().filter(|_| self.has_exchanges()) else { return Ok(false) };
        let before = self.totals.tokens;
        compact::run(&self.role.model, self.state, self.io, "", self.totals).await?;
        supervisor.spend(self.totals.tokens - before);
        self.state.record(Record::Note { content: supervisor.briefing() });
        Ok(true)
    }

    fn is_nearly_full(&self) -> bool {
        self.has_exchanges()
            && self.state.memory.context(0, self.role.model.context_size()).percent >= COMPACT_AT_PERCENT
    }

    fn has_exchanges(&self) -> bool {
        self.state.memory.messages.len() > self.state.memory.opening + 1
    }
}
