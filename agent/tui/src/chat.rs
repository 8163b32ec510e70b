//! The open session, and the UI's copy of what it shows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_host::AgentEnvironment;
use helve_session::{Approval, OpenChat, Queued, Status, Update, Viewer};
use tokio::sync::mpsc;

use crate::stopwatch::Stopwatch;
use crate::transcript::Transcript;

/// How other viewers know this one.
pub(crate) const VIEWER: &str = "the terminal";

pub(crate) struct Chat {
    pub(crate) open: Arc<OpenChat<AgentEnvironment>>,
    pub(crate) viewer: Viewer,
    pub(crate) updates: mpsc::UnboundedReceiver<Update>,
    pub(crate) transcript: Transcript,
    pub(crate) status: Status,
    pub(crate) queue: Vec<Queued>,
    /// `None` between turns.
    pub(crate) stopwatch: Option<Stopwatch>,
}

impl Chat {
    /// Also returns the approvals that wait in it.
    pub(crate) fn join(open: Arc<OpenChat<AgentEnvironment>>) -> (Self, Vec<Approval>) {
        let (viewer, snapshot, updates) = open.session.subscribe(VIEWER);
        let folder = open.environment.host().workspace().first_root().display().to_string();
        let chat = Self {
            open,
            viewer,
            updates,
            transcript: Transcript::new(folder, snapshot.entries),
            stopwatch: snapshot.status.activity.is_some().then(Stopwatch::default),
            status: snapshot.status,
            queue: snapshot.queue.waiting,
        };
        (chat, snapshot.approvals)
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
