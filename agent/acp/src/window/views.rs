//! The two forms in which a window can get a session: as events, or as the transcript.

use std::sync::Arc;

use futures::future::BoxFuture;
use helve_conversation::{Environment, EventKind, Journal, TurnEnd};
use helve_gate::{ApprovalMode, Decision};
use helve_host::AgentEnvironment;
use helve_session::{Approval, Change, Finished, Snapshot, Status, Update};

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
    pub(super) environment: Arc<AgentEnvironment>,
}

impl TranscriptView {
    /// A change to the settings is not announced, so the mode is looked up each time.
    fn with_status(&self, status: Status) -> ChatUpdate {
        let approval_mode = Some(ApprovalMode::of(self.environment.allowed()));
        ChatUpdate { session_id: self.session.clone(), status: Some(status), approval_mode, ..ChatUpdate::default() }
    }
}

impl View for TranscriptView {
    fn start(&mut self, Snapshot { entries, status, queue, .. }: Snapshot) {
        self.client.tell(&ChatUpdate {
            changes: entries.into_iter().map(|entry| Change::Put { entry }).collect(),
            queue: Some(queue),
            agent: Some(self.environment.options().agent().to_owned()),
            ..self.with_status(status)
        });
    }

    fn show(&mut self, update: Update) {
        let mut sent = ChatUpdate { session_id: self.session.clone(), ..ChatUpdate::default() };
        match update {
            Update::Transcript(change) => sent.changes.push(change),
            Update::Status(status) => sent = self.with_status(status),
            Update::Queue(queue) => sent.queue = Some(queue),
            Update::Returned(drafts) => sent.returned = drafts,
            // One that has failed otherwise stays in the chat, to be retried.
            Update::Finished(Finished {
                end: TurnEnd::ContextLimit | TurnEnd::Interrupted,
                unkept: Some(draft),
                ..
            }) => {
                sent.returned.push(draft);
            }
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
