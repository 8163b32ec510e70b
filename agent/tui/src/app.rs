//! Holds the components, and hands each what happens.

mod commands;
mod input;
mod layout;
mod suggestions;

use std::sync::Arc;

use helve_conversation::{Event, EventKind, Journal};
use helve_gate::{Decision, JobHandle, Proposal};
use helve_host::models::Models;
use helve_host::{AgentEnvironment, AgentOptions, Host};
use tokio::sync::{mpsc, oneshot};

use self::commands::Pick;
use crate::approvals::Approvals;
use crate::chat::Chat;
use crate::composer::{Composer, Query};
use crate::list::{Choice, Picker};
use crate::mcp::Mcp;
use crate::transcript::{Call, Entry, Tone};
use crate::viewport::Viewport;

pub(crate) type Updates = mpsc::UnboundedSender<Update>;

/// What comes of work in the background.
pub(crate) enum Update {
    Entry(Entry),
    ClientsCall(Box<Call>),
    Models {
        listed: anyhow::Result<Models>,
        is_to_pick: bool,
    },
    Suggestions(Query, Vec<Choice<bool>>),
    EarlierMessages(Vec<String>),
    /// By an MCP client.
    Asked(Arc<Proposal>, oneshot::Sender<Decision>),
    Withdrawn(JobHandle),
}

pub(crate) struct App {
    environment: Arc<AgentEnvironment>,
    chat: Chat,
    view: Viewport,
    /// Those that were left for a subagent's, to go back to.
    outer_views: Vec<Viewport>,
    composer: Composer,
    approvals: Approvals,
    picker: Option<Picker<Pick>>,
    files: Option<helve_workspace::Picker>,
    mcp: Option<Mcp>,
    model: String,
    updates: Updates,
    is_done: bool,
}

impl App {
    pub(crate) fn new(host: Host, mut options: AgentOptions, journal: Journal, updates: Updates) -> Self {
        options.agent.get_or_insert_with(|| journal.agent().to_owned());
        let (files, model) = (helve_workspace::Picker::new(host.workspace(), &[]).ok(), options.model.clone());
        let environment = Arc::new(AgentEnvironment::new(host, options));
        Self {
            chat: Chat::open(&environment, journal),
            environment,
            view: Viewport::default(),
            outer_views: Vec::new(),
            composer: Composer::new(),
            approvals: Approvals::default(),
            picker: None,
            files,
            mcp: None,
            model: model.unwrap_or_default(),
            updates,
            is_done: false,
        }
    }

    /// All that the first frame need not wait for.
    pub(crate) fn look_around(&mut self) {
        self.list_models(false);
        self.composer.add_earlier(self.chat.transcript.messages().map(|(_, text)| text.to_owned()).collect());
        let history = self.host().history();
        self.in_background(move || {
            let summaries = history.list().unwrap_or_default().into_iter().rev();
            Update::EarlierMessages(summaries.map(|summary| summary.first_message).collect())
        });
    }

    pub(crate) fn is_done(&self) -> bool {
        self.is_done
    }

    /// Waiting for the user takes no CPU.
    pub(crate) fn is_animated(&self) -> bool {
        self.chat.is_busy() && self.approvals.count() == 0
    }

    pub(crate) async fn next_event(&mut self) -> Option<Event> {
        self.chat.conversation.next_event().await
    }

    pub(crate) fn take_event(&mut self, Event { kind, .. }: Event) {
        match &kind {
            EventKind::TurnStarted { model, .. } => self.model.clone_from(model),
            EventKind::ApprovalRequested { proposal } => {
                self.approvals.add(Arc::clone(proposal), None, !self.composer.is_empty());
            }
            EventKind::ApprovalClosed { job } => self.approvals.withdraw(job),
            EventKind::Rewound { .. } => self.show_end(),
            _ => {}
        }
        self.chat.add(kind).into_iter().rev().for_each(|message| self.composer.take_back(message));
    }

    pub(crate) fn take_update(&mut self, update: Update) {
        match update {
            Update::Entry(entry) => self.chat.transcript.push(entry),
            Update::ClientsCall(call) => self.chat.transcript.push_clients_call(call),
            Update::Models { listed, is_to_pick } => self.show_models(listed, is_to_pick),
            Update::Suggestions(query, choices) => self.composer.menu.answer(&query, choices),
            Update::EarlierMessages(texts) => self.composer.add_earlier(texts),
            Update::Asked(proposal, reply) => self.approvals.add(proposal, Some(reply), !self.composer.is_empty()),
            Update::Withdrawn(job) => self.approvals.withdraw(&job),
        }
    }

    /// Waits until all is saved. Returns the conversation's id, if it has anything in it.
    pub(crate) async fn close(self) -> Option<String> {
        if let Some(mcp) = self.mcp {
            mcp.stop(self.environment.host()).await;
        }
        let Chat { id, conversation, transcript, .. } = self.chat;
        conversation.close().await;
        transcript.messages().next().map(|_| id)
    }

    fn host(&self) -> &Host {
        self.environment.host()
    }

    /// No picker is open, and no row is selected.
    fn is_at_rest(&self) -> bool {
        self.picker.is_none() && self.view.selected.is_none()
    }

    fn show_end(&mut self) {
        self.outer_views.clear();
        self.view = Viewport::default();
    }

    fn tell(&mut self, tone: Tone, message: impl Into<String>) {
        self.chat.transcript.push(Entry::Notice(tone, message.into()));
    }

    fn in_background(&self, work: impl FnOnce() -> Update + Send + 'static) {
        let updates = self.updates.clone();
        tokio::task::spawn_blocking(move || updates.send(work()).is_ok());
    }
}
