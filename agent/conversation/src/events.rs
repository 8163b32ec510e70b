use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use helve_providers::Notice;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::{Driver, Event, EventKind, Level};

/// The sending side of a conversation's events.
#[derive(Clone)]
pub(crate) struct Events {
    conversation: Arc<str>,
    agent: Arc<Mutex<Arc<str>>>,
    /// The calls that led to this agent, each with the subagent that it runs.
    path: Arc<[(u64, Arc<str>)]>,
    driver: Arc<dyn Driver>,
    calls_started: Arc<AtomicU64>,
    warned_of: Arc<Mutex<HashSet<String>>>,
}

impl Events {
    /// Call numbers continue after `earlier_calls`, which a replay has used.
    pub(crate) fn new(conversation: &str, agent: &str, earlier_calls: u64, driver: Arc<dyn Driver>) -> Self {
        Self {
            conversation: conversation.into(),
            agent: Arc::new(Mutex::new(agent.into())),
            path: Arc::default(),
            driver,
            calls_started: Arc::new(earlier_calls.into()),
            warned_of: Arc::default(),
        }
    }

    /// For the subagent `name`, which `call` runs.
    pub(crate) fn below(&self, call: u64, name: &str) -> Self {
        Self {
            agent: Arc::new(Mutex::new(name.into())),
            path: self.path.iter().cloned().chain([(call, name.into())]).collect(),
            calls_started: Arc::default(),
            ..self.clone()
        }
    }

    /// For what the user must see, whichever agent it comes from.
    pub(crate) fn unnested(&self) -> Self {
        Self { path: Arc::default(), ..self.clone() }
    }

    pub(crate) fn conversation(&self) -> &Arc<str> {
        &self.conversation
    }

    pub(crate) fn speak_as(&self, agent: &str) {
        *self.agent.lock() = agent.into();
    }

    pub(crate) fn next_call_number(&self) -> u64 {
        self.calls_started.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// For a lasting problem, which is found again at each message.
    pub(crate) fn warn_once(&self, message: String) {
        if self.warned_of.lock().insert(message.clone()) {
            self.unnested().warn(message);
        }
    }

    pub(crate) fn emit(&self, kind: EventKind) {
        let nest = |event, (call, name): &(u64, Arc<str>)| EventKind::Subagent {
            call: *call,
            name: Arc::clone(name),
            event: Box::new(event),
        };
        let kind = self.path.iter().rev().fold(kind, nest);
        let agent = Arc::clone(&self.agent.lock());
        self.driver.show(Event { conversation: Arc::clone(&self.conversation), agent, kind });
    }

    pub(crate) fn pass_on(&self, notice: Notice) {
        match notice {
            Notice::Warning(message) => self.warn(message),
            Notice::Retrying { cause, wait, retry, most_retries } => {
                let seconds = format!("{:.*}", usize::from(wait.as_secs() == 0), wait.as_secs_f32());
                let message = format!("{cause}\nTrying again in {seconds} s (retry {retry} of {most_retries}).");
                self.emit(EventKind::Retrying { message, cause, until: (Timestamp::now() + wait).as_millisecond() });
            }
        }
    }

    pub(crate) fn warn(&self, message: String) {
        self.emit(EventKind::Notice { level: Level::Warning, message });
    }
}
