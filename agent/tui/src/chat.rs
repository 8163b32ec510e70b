//! The open session, and the UI's copy of what it shows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_conversation::Journal;
use helve_host::AgentEnvironment;
use helve_session::{Queued, Session, Status, Update, Viewer};
use tokio::sync::mpsc;

use crate::stopwatch::Stopwatch;
use crate::transcript::Transcript;

pub(crate) struct Chat {
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) viewer: Viewer,
    pub(crate) updates: mpsc::UnboundedReceiver<Update>,
    pub(crate) transcript: Transcript,
    pub(crate) status: Status,
    pub(crate) queue: Vec<Queued>,
    /// `None` between turns.
    pub(crate) stopwatch: Option<Stopwatch>,
}

impl Chat {
    pub(crate) fn open(environment: &Arc<AgentEnvironment>, journal: Journal) -> Self {
        let id = journal.id().to_owned();
        let session = Session::start(Arc::clone(environment) as _, journal);
        let (viewer, snapshot, updates) = session.subscribe();
        let folder = environment.host().workspace().first_root().display().to_string();
        Self {
            id,
            session,
            viewer,
            updates,
            transcript: Transcript::new(folder, snapshot.entries),
            status: snapshot.status,
            queue: snapshot.queue.waiting,
            stopwatch: None,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.stopwatch.is_some()
    }

    /// If that ends a turn, returns how long it worked.
    pub(crate) fn set_status(&mut self, status: Status) -> Option<Duration> {
        self.status = status;
        if self.status.activity.is_some() {
            self.stopwatch.get_or_insert_default();
            return None;
        }
        self.stopwatch.take().map(|stopwatch| stopwatch.elapsed(Instant::now()))
    }
}
