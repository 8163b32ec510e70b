//! The commands that belong to the UI. All others go to the session.

use std::sync::Arc;

use anyhow::Result;
use helve_conversation::{Action, Journal, Request, Restore, UserMessage};
use helve_host::{AgentEnvironment, AgentOptions};
use helve_session::{Command, Content, Draft, OpenChat, Tone};

use super::pickers::Pick;
use super::{App, TerminalRequest};
use crate::chat::Chat;

pub(super) const COMMANDS: [(&str, &str); 13] = [
    ("agent", "Choose the primary agent"),
    ("approvals", "Choose between asking, accepting edits, and running in the sandbox"),
    ("copy", "Copy the last answer"),
    ("diff", "Show what the last turn changed, or with `chat` the whole chat"),
    ("editor", "Write a message in your own editor"),
    ("effort", "Choose how hard the model thinks"),
    ("help", "Show the keys and commands"),
    ("history", "Reopen an earlier conversation"),
    ("mcp", "Serve the tools to other agents, and approve their changes here"),
    ("model", "Choose the model"),
    ("new", "Start a new conversation"),
    ("quit", "Leave Helve"),
    ("serve", "Open this chat in a browser, here or on your phone"),
];

impl App {
    pub(super) async fn send(&mut self, Draft { text, picked, .. }: Draft) {
        self.show_end();
        let result = self.route(Request::parse_typed(UserMessage { text, picked, ..UserMessage::default() })).await;
        self.report(result);
    }

    pub(super) fn report(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.tell(Tone::Error, format!("{error:#}"));
        }
    }

    async fn route(&mut self, request: Request) -> Result<()> {
        let (name, words) = match &request.action {
            Action::Named { name, words } => (name.as_str(), words.as_str()),
            Action::Rewind(what) if *what == Restore::default() && self.chat.transcript.messages().next().is_some() => {
                self.pick_message();
                return Ok(());
            }
            // Queued, it would take back the turn that is running.
            Action::Undo(_) if self.chat.is_busy() => {
                self.tell(Tone::Info, "Changes can be undone once this turn has ended. Esc stops it.");
                return Ok(());
            }
            Action::Permissions(words) if words.is_empty() => return self.pick_grant(),
            Action::Background(words) if words.is_empty() => {
                self.pick_background_command();
                return Ok(());
            }
            _ => ("", ""),
        };
        match (name, words) {
            ("agent", "") if !self.chat.is_busy() => self.pick_agent(),
            ("agent", name) => self.choose(Pick::Agent(name.to_owned())).await?,
            ("approvals", _) => self.pick_mode(),
            ("copy", _) => self.copy_answer(),
            ("diff", words) => self.show_diff(words)?,
            ("editor", words) => self.terminal_requests.push(TerminalRequest::Edit(words.to_owned())),
            ("effort", "") => self.pick_effort(),
            ("effort", level) => self.choose(Pick::Effort(level.to_owned())).await?,
            ("model", "") => self.list_models(true),
            ("model", id) => self.choose(Pick::Model(id.to_owned())).await?,
            ("history", "") => self.pick_conversation()?,
            ("history", id) => self.choose(Pick::Conversation(id.to_owned())).await?,
            ("new", _) => self.open(self.start_chat(self.host().new_journal())).await,
            ("mcp", words) => self.serve_mcp(words).await?,
            ("serve", words) => self.serve_browsers(words).await?,
            ("help", _) => self.chat.transcript.push(Content::Reply { text: self.help(), is_streaming: false }),
            ("quit" | "exit", _) => self.is_done = true,
            _ => self.command(Command::Send(request)),
        }
        Ok(())
    }

    fn copy_answer(&mut self) {
        let Some(answer) = self.chat.transcript.last_answer() else {
            return self.tell(Tone::Info, "There is no answer to copy yet.");
        };
        self.terminal_requests.push(TerminalRequest::Copy(answer.to_owned()));
        self.tell(Tone::Info, "The last answer was sent to the clipboard. Your terminal must allow that (OSC 52).");
    }

    fn help(&self) -> String {
        let others = self.host().slash_commands(&self.host().config_or_default());
        let mut names: Vec<&str> =
            COMMANDS.iter().map(|(name, _)| *name).chain(others.iter().map(|other| &*other.name)).collect();
        names.sort_unstable();
        format!("{}\nCommands: /{}", include_str!("help.md"), names.join(" /"))
    }

    pub(super) fn start_chat(&self, journal: Journal) -> Arc<OpenChat<AgentEnvironment>> {
        let options = AgentOptions { agent: Some(journal.agent().to_owned()), ..self.environment().options() };
        self.hub.chats.start(AgentEnvironment::new(self.host().clone(), options), journal)
    }

    /// The current chat's waiting messages are returned. Unless a browser shows it, its turn ends too.
    pub(super) async fn open(&mut self, next: Arc<OpenChat<AgentEnvironment>>) {
        let (next, waiting) = Chat::join(next);
        let Chat { open, viewer, mut updates, .. } = std::mem::replace(&mut self.chat, next);
        self.hub.chats.close_for(&open, &viewer).await;
        while let Ok(update) = updates.try_recv() {
            if let helve_session::Update::Returned(drafts) = update {
                self.composer.take_back(drafts);
            }
        }
        self.approvals.remove_chats_own();
        for approval in waiting {
            self.show_approval(approval, false);
        }
        self.show_options();
        self.show_end();
    }
}
