//! Holds the components, and routes input and updates to them.

mod commands;
mod input;
mod layout;
mod oversight;
mod pickers;
mod serving;
mod suggestions;

use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_acp::{Hub, Launch};
use helve_conversation::{Environment, EventKind, Journal};
use helve_gate::{Allowed, RunningCommand};
use helve_host::{AgentEnvironment, AgentOptions, Host};
use helve_session::{Approval, Command, Content, Text, Tone};

use self::pickers::Pick;
use crate::approvals::Cards;
use crate::chat::{Chat, VIEWER};
use crate::composer::Composer;
use crate::list::Picker;
use crate::mcp_log::McpLog;
use crate::update::{Update, Updates};
use crate::viewport::Viewport;

/// The end of a turn that worked for this long rings the bell.
const LONG_TURN: Duration = Duration::from_secs(10);

/// What only the owner of the terminal can do.
pub(crate) enum TerminalRequest {
    Bell,
    Copy(String),
    /// This message, in the user's editor.
    Edit(String),
}

pub(crate) struct App {
    hub: Arc<Hub>,
    chat: Chat,
    view: Viewport,
    /// The views to go back to from a subagent's.
    outer_views: Vec<Viewport>,
    composer: Composer,
    approvals: Cards,
    picker: Option<Picker<Pick>>,
    files: Option<helve_workspace::Picker>,
    is_serving: bool,
    model: String,
    /// As of the last message or switch. Reading the settings for each frame would be slow.
    allowed: Allowed,
    background: Vec<RunningCommand>,
    terminal_requests: Vec<TerminalRequest>,
    updates: Updates,
    is_done: bool,
}

impl App {
    pub(crate) fn new(host: Host, mut options: AgentOptions, journal: Journal, updates: Updates) -> Self {
        options.agent.get_or_insert_with(|| journal.agent().to_owned());
        let files = helve_workspace::Picker::new(host.workspace(), &[]).ok();
        let model = options.model.clone();
        let hub =
            helve_acp::open_hub(Launch { host, are_roots_given: true, options: options.clone(), saves_model: false });
        hub.observe_mcp(Arc::new(McpLog(updates.clone())));
        let asked = updates.clone();
        hub.client_approvals.watch(move |approval| asked.send(Update::ClientAsked(approval)).is_ok());
        let (chat, _) = Chat::join(hub.chats.start(AgentEnvironment::new(hub.host().clone(), options), journal));
        Self {
            allowed: chat.open.environment.allowed(),
            chat,
            hub,
            view: Viewport::default(),
            outer_views: Vec::new(),
            composer: Composer::new(),
            approvals: Cards::default(),
            picker: None,
            files,
            is_serving: false,
            model: model.unwrap_or_default(),
            background: Vec::new(),
            terminal_requests: Vec::new(),
            updates,
            is_done: false,
        }
    }

    /// Call it after the first frame, which need not wait for any of this.
    pub(crate) fn start_background_work(&mut self) {
        self.list_models(false);
        let updates = self.updates.clone();
        let commands = self.host().background_commands().clone();
        tokio::spawn(commands.follow(move |running| drop(updates.send(Update::Background(running)))));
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

    /// False while the user is asked, so that waiting takes no CPU.
    pub(crate) fn is_animated(&self) -> bool {
        self.chat.is_busy() && self.approvals.count() == 0
    }

    pub(crate) async fn next_from_session(&mut self) -> Option<helve_session::Update> {
        self.chat.updates.recv().await
    }

    pub(crate) fn take_from_session(&mut self, update: helve_session::Update) {
        use helve_session::Update;
        match update {
            Update::Transcript(change) => self.chat.transcript.apply(change),
            Update::Status(status) => {
                let has_ended_late = self.chat.set_status(status).is_some_and(|worked| worked >= LONG_TURN);
                self.terminal_requests.extend(has_ended_late.then_some(TerminalRequest::Bell));
            }
            Update::Queue(queue) => self.chat.queue = queue.waiting,
            Update::Asked(approval) => self.show_approval(approval, false),
            Update::Returned(drafts) => self.composer.take_back(drafts),
            Update::Finished(finished) => self.composer.take_back(finished.unkept.into_iter().collect()),
            Update::Said(_) | Update::Decided(_) | Update::Taken(_) => {}
            Update::Options { .. } => self.show_options(),
            Update::Event(event) => match &event.kind {
                EventKind::TurnStarted { model, .. } => {
                    self.model.clone_from(model);
                    self.allowed = self.environment().allowed();
                }
                EventKind::Rewound { .. } => self.show_end(),
                _ => {}
            },
        }
    }

    pub(crate) fn take_update(&mut self, update: Update) {
        match update {
            Update::Notice(text) => self.chat.transcript.push(Content::Notice(text)),
            Update::ClientCall(call) => self.chat.transcript.push_client_call(call),
            Update::ClientAsked(approval) => self.show_approval(approval, true),
            Update::Background(running) => self.background = running,
            Update::ApprovalClosed => self.approvals.remove_closed(),
            Update::Models { listed, opens_picker } => self.show_models(listed, opens_picker),
            Update::Suggestions(query, choices) => self.composer.menu.answer(&query, choices),
            Update::EarlierMessages(texts) => self.composer.add_earlier(texts),
        }
    }

    /// It pauses while the user is asked.
    pub(crate) fn update_stopwatch(&mut self) {
        if let Some(stopwatch) = &mut self.chat.stopwatch {
            stopwatch.set_running(!self.approvals.holds_up_chat(), Instant::now());
        }
    }

    pub(crate) fn take_terminal_requests(&mut self) -> Vec<TerminalRequest> {
        std::mem::take(&mut self.terminal_requests)
    }

    pub(crate) fn take_edited(&mut self, edited: anyhow::Result<String>) {
        match edited {
            Ok(text) => self.composer.set_text(text.trim_end()),
            Err(error) => self.tell(Tone::Error, error.to_string()),
        }
    }

    /// Waits until all is saved. Returns the conversation's id, if it has anything in it.
    pub(crate) async fn close(self) -> Option<String> {
        self.hub.close().await;
        self.chat.transcript.messages().next().map(|_| self.chat.open.id.clone())
    }

    fn host(&self) -> &Host {
        self.hub.host()
    }

    fn environment(&self) -> &AgentEnvironment {
        &self.chat.open.environment
    }

    fn show_options(&mut self) {
        self.allowed = self.environment().allowed();
        if let Some(model) = self.environment().options().model {
            self.model = model;
        }
    }

    /// Its effect is applied at once, so that the very next key sees it.
    fn command(&mut self, command: Command) {
        self.chat.viewer.command(command);
        while let Ok(update) = self.chat.updates.try_recv() {
            self.take_from_session(update);
        }
    }

    fn show_approval(&mut self, approval: Approval, is_from_client: bool) {
        let (watched, updates) = (approval.clone(), self.updates.clone());
        tokio::spawn(async move {
            watched.closed().await;
            // The chat's own decisions are in its transcript.
            if let Some(decided) = watched.decided().filter(|decided| is_from_client && decided.by != VIEWER) {
                let _ = updates.send(Update::Notice(Text::new(Tone::Info, &decided.report)));
            }
            let _ = updates.send(Update::ApprovalClosed);
        });
        self.terminal_requests.push(TerminalRequest::Bell);
        self.approvals.add(approval, is_from_client, !self.composer.is_empty());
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
        self.chat.transcript.push(Content::Notice(Text::new(tone, message)));
    }

    fn in_background(&self, work: impl FnOnce() -> Update + Send + 'static) {
        let updates = self.updates.clone();
        tokio::task::spawn_blocking(move || updates.send(work()).is_ok());
    }
}
