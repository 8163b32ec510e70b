//! One open conversation, which runs a request at a time.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::dispatch;
use crate::events::Events;
use crate::state::State;
use crate::turn_io::TurnIo;
use crate::{Driver, Environment, Journal, Record, Request, Workflows};

/// Dropping it releases its file, so that it can be opened again.
pub struct Conversation {
    environment: Arc<dyn Environment>,
    workflows: Arc<dyn Workflows>,
    driver: Arc<dyn Driver>,
    events: Events,
    state: State,
}

impl Conversation {
    pub fn new(
        environment: Arc<impl Environment + Workflows + 'static>,
        journal: Journal,
        driver: Arc<dyn Driver>,
    ) -> Self {
        let earlier_calls = journal.records.iter().filter(|record| matches!(record, Record::Result { .. })).count();
        let events = Events::new(&journal.id, journal.agent(), earlier_calls as u64, Arc::clone(&driver));
        let workflows = Arc::clone(&environment) as _;
        Self { environment, workflows, driver, state: State::new(journal, events.clone()), events }
    }

    /// Its first event is `Message` and its last `TurnEnded`. To end it early, cancel `stop` and keep polling: a
    /// write may be under way.
    pub async fn run(&mut self, request: Request, stop: CancellationToken) {
        let io = TurnIo { events: self.events.clone(), driver: Arc::clone(&self.driver), stop };
        Box::pin(dispatch::handle(&self.environment, &*self.workflows, &mut self.state, &io, request)).await;
    }

    pub async fn close(self) {
        drop(self.state);
        self.environment.end_chat(self.events.conversation()).await;
    }
}
