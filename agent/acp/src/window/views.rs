//! The two forms in which a window can get a session: as events, or as the transcript.

use std::sync::Arc;

use futures::future::BoxFuture;
use helve_conversation::{EventKind, Journal};
use helve_gate::{ApprovalMode, Decision};
use helve_host::AgentEnvironment;
use helve_session::{Approval, Change, Snapshot, Update};

use super::approve;
use crate::chat::View;
use crate::client::Client;
use crate::protocol::{ChatUpdate, Events};

pub(super) struct EventView {
    pub(super) client: Client,
    pub(super) session: String,
}

impl EventView {
    fn send(&self, events: Vec<EventKind>) {
        if !events.is_empty() {
            self.client.tell(&Events { session_id: self.session.clone(), events });
        }
    }
}

impl View for EventView {
    fn replay(&mut self, journal: &Journal, environment: &AgentEnvironment) {
        self.send(journal.replay(environment));
    }

    fn show(&mut self, update: Update) {
        let Update::Event(event) = update else { return };
        match Arc::unwrap_or_clone(event).kind {
            EventKind::ApprovalRequested { .. } | EventKind::ApprovalClosed { .. } => {}
            event => self.send(vec![event]),
        }
    }

    fn ask(&self, approval: &Approval) -> BoxFuture<'static, Decision> {
        approve::ask(&self.client, Some(&self.session), approval)
    }
}

pub(super) struct TranscriptView {
    pub(super) client: Client,
    pub(super) session: String,
    /// The primary agent that the session starts with.
    pub(super) agent: String,
    pub(super) approval_mode: ApprovalMode,
}

impl View for TranscriptView {
    fn start(&mut self, Snapshot { entries, status, queue, .. }: Snapshot) {
        self.client.tell(&ChatUpdate {
            session_id: self.session.clone(),
            changes: entries.into_iter().map(|entry| Change::Put { entry }).collect(),
            status: Some(status),
            queue: Some(queue),
            agent: Some(self.agent.clone()),
            approval_mode: Some(self.approval_mode),
            returned: Vec::new(),
        });
    }

    fn show(&mut self, update: Update) {
        let mut sent = ChatUpdate { session_id: self.session.clone(), ..ChatUpdate::default() };
        match update {
            Update::Transcript(change) => sent.changes.push(change),
            Update::Status(status) => sent.status = Some(status),
            Update::Queue(queue) => sent.queue = Some(queue),
            Update::Returned(drafts) => sent.returned = drafts,
            Update::Event(event) => match &event.kind {
                EventKind::AgentChanged { name } => sent.agent = Some(name.clone()),
                _ => return,
            },
            _ => return,
        }
        self.client.tell(&sent);
    }

    fn ask(&self, approval: &Approval) -> BoxFuture<'static, Decision> {
        approve::ask(&self.client, Some(&self.session), approval)
    }
}
