//! The two forms in which a window can get a session: as events, or as the transcript.

use std::sync::Arc;

use futures::future::BoxFuture;
use helve_conversation::{Environment, EventKind, Level};
use helve_gate::{ApprovalMode, Decision};
use helve_session::{Approval, Change, Snapshot, Update};

use super::approve;
use crate::chat::{OpenChat, View};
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
    fn start(&mut self, Snapshot { events, .. }: Snapshot) {
        self.send(Arc::unwrap_or_clone(events));
    }

    fn show(&mut self, update: Update) {
        let event = match update {
            Update::Event(event) => event,
            Update::Decided(message) => return self.send(vec![EventKind::Notice { level: Level::Info, message }]),
            _ => return,
        };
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
    pub(super) chat: Arc<OpenChat>,
}

impl TranscriptView {
    fn update(&self) -> ChatUpdate {
        ChatUpdate { session_id: self.chat.id.clone(), ..ChatUpdate::default() }
    }

    /// A change to the settings file is not announced, so the mode is also looked up for each status.
    fn with_mode(&self) -> ChatUpdate {
        ChatUpdate { approval_mode: Some(ApprovalMode::of(self.chat.environment.allowed())), ..self.update() }
    }

    fn with_options(&self) -> ChatUpdate {
        ChatUpdate { agent: Some(self.chat.environment.options().agent().to_owned()), ..self.with_mode() }
    }
}

impl View for TranscriptView {
    fn start(&mut self, Snapshot { entries, status, queue, .. }: Snapshot) {
        self.client.tell(&ChatUpdate {
            instance: Some(self.chat.instance.clone()),
            changes: entries.into_iter().map(|entry| Change::Put { entry }).collect(),
            status: Some(status),
            queue: Some(queue),
            ..self.with_options()
        });
    }

    fn show(&mut self, update: Update) {
        self.client.tell(&match update {
            Update::Transcript(change) => ChatUpdate { changes: vec![change], ..self.update() },
            Update::Status(status) => ChatUpdate { status: Some(status), ..self.with_mode() },
            Update::Queue(queue) => ChatUpdate { queue: Some(queue), ..self.update() },
            Update::Returned(returned) => ChatUpdate { returned, ..self.update() },
            Update::Options { is_model } => ChatUpdate { has_new_model: is_model, ..self.with_options() },
            Update::Taken(id) => ChatUpdate { taken: Some(id), ..self.update() },
            Update::Finished(ref finished) if let Some(draft) = finished.for_message_box() => {
                ChatUpdate { returned: vec![draft.clone()], ..self.update() }
            }
            Update::Event(ref event) if let EventKind::AgentChanged { name } = &event.kind => {
                ChatUpdate { agent: Some(name.clone()), ..self.update() }
            }
            _ => return,
        });
    }

    fn ask(&self, approval: &Approval) -> BoxFuture<'static, Decision> {
        approve::ask(&self.client, Some(&self.chat.id), approval)
    }
}
