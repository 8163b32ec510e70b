//! The open session, and the UI's copy of what it shows.

use std::sync::Arc;
use std::time::Instant;

use helve_conversation::Journal;
use helve_host::AgentEnvironment;
use helve_session::{Queued, Session, Status, Update, Viewer};
use tokio::sync::mpsc;

use crate::transcript::Transcript;

pub(crate) struct Chat {
    pub(crate) id: String,
    pub(crate) session: Session,
    pub(crate) viewer: Viewer,
    pub(crate) updates: mpsc::UnboundedReceiver<Update>,
    pub(crate) transcript: Transcript,
    pub(crate) status: Status,
    pub(crate) queue: Vec<Queued>,
    pub(crate) busy_since: Option<Instant>,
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
            busy_since: None,
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.busy_since.is_some()
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        self.busy_since = status.activity.as_ref().map(|_| self.busy_since.unwrap_or_else(Instant::now));
        self.status = status;
    }
}
