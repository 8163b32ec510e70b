//! The commands that belong to the UI. All others go to the session.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use helve_conversation::{Action, Agents, Environment, Journal, Request, Restore, Summary, UserMessage};
use helve_gate::ApprovalMode;
use helve_host::models::{EFFORTS, Models};
use helve_host::{AgentEnvironment, AgentOptions};
use helve_session::{Command, Content, Draft, OpenChat, Tone};
use jiff::tz::TimeZone;

use super::{App, TerminalRequest};
use crate::chat::Chat;
use crate::list::{Choice, Picker};
use crate::update::Update;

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
const DEFAULT_EFFORT: &str = "default";
const NO_SERVICE: &str = "No model service was found. Start Ollama, LM Studio or llama.cpp, or start `helve` again \
    to set one up.";

/// What a picker's row, or a command with its argument, chooses.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Pick {
    Agent(String),
    Effort(String),
    Model(String),
    Conversation(String),
    Rewind(usize),
    Mode(ApprovalMode),
    Revoke {
        id: String,
        what: String,
    },
    /// A background command.
    Stop(u32),
}

impl App {
    pub(super) async fn send(&mut self, Draft { text, picked, .. }: Draft) {
        self.show_end();
        let result = self.route(Request::parse_typed(UserMessage { text, picked, ..UserMessage::default() })).await;
        self.report(result);
    }

    pub(super) async fn carry_out(&mut self, pick: Pick) {
        self.view.follow_end();
        let result = self.choose(pick).await;
        self.report(result);
    }

    fn report(&mut self, result: Result<()>) {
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

    async fn choose(&mut self, pick: Pick) -> Result<()> {
        match pick {
            // The status line must not say Plan while Build is writing.
            Pick::Agent(_) if self.chat.is_busy() => {
                self.tell(Tone::Info, "The agent can be switched once this turn has ended.");
            }
            Pick::Agent(name) => {
                let agent = self.agents().primary(&name).map_err(anyhow::Error::msg)?.clone();
                self.change_options(|options| options.agent = Some(agent.name.clone()));
                self.model = self.environment().options().model.or_else(|| agent.model.clone()).unwrap_or_default();
                if self.model.is_empty() {
                    self.list_models(false);
                }
            }
            Pick::Effort(level) => {
                let effort = (level != DEFAULT_EFFORT).then(|| level.parse()).transpose();
                let effort = effort.map_err(|problem| anyhow!("That is wrong: {problem}."))?;
                self.change_options(|options| options.effort = effort);
            }
            Pick::Model(id) => {
                self.model.clone_from(&id);
                self.change_options(|options| options.model = Some(id));
            }
            Pick::Conversation(id) if id == self.chat.open.id => {}
            Pick::Conversation(id) => {
                let reopen = || Journal::reopen(self.host().history(), &id).map(|journal| self.start_chat(journal));
                self.open(self.hub.chats.find(&id).map_or_else(reopen, Ok)?).await;
            }
            Pick::Rewind(number) => self.command(Command::Rewind(number)),
            Pick::Mode(mode) => {
                self.change_options(|options| options.approval_mode = Some(mode));
                self.allowed = self.environment().allowed();
            }
            Pick::Revoke { id, what } => {
                self.host().gate_without_settings().grants().revoke(Some(&self.chat.open.id), &id)?;
                self.tell(Tone::Info, format!("Revoked: {what}"));
            }
            // The list above the message box shows when it has ended.
            Pick::Stop(id) => {
                let command = self.host().gate_without_settings().background_commands().find(id)?;
                drop(command.stop());
                self.tell(Tone::Info, format!("Stopped {}", command.about.command));
            }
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

    pub(super) fn next_agent(&self) -> Pick {
        let agents = self.agents();
        let options = self.environment().options();
        let names: Vec<&str> = agents.primaries().map(|agent| agent.name.as_str()).collect();
        let next = names.iter().skip_while(|name| **name != options.agent()).nth(1).or(names.first());
        Pick::Agent(next.map(ToString::to_string).unwrap_or_default())
    }

    pub(super) fn list_models(&self, opens_picker: bool) {
        let host = self.host().clone();
        let options = self.environment().options();
        let updates = self.updates.clone();
        tokio::spawn(async move {
            updates.send(Update::Models { listed: Models::list(&host, &options).await, opens_picker }).is_ok()
        });
    }

    pub(super) fn show_models(&mut self, listed: Result<Models>, opens_picker: bool) {
        let Models { providers, current, .. } = match listed {
            Ok(models) if models.providers.is_empty() => return self.tell(Tone::Warning, NO_SERVICE),
            Ok(models) => models,
            Err(error) => return self.tell(Tone::Error, format!("{error:#}")),
        };
        if self.model.is_empty() {
            self.model = current.clone().unwrap_or_default();
        }
        // Many gateways list no models, and work all the same.
        let problems = providers.iter().filter_map(|provider| provider.problem.clone());
        problems.filter(|_| opens_picker || current.is_none()).for_each(|problem| self.tell(Tone::Warning, problem));
        let choices: Vec<_> = providers
            .iter()
            .flat_map(|provider| {
                provider
                    .models
                    .iter()
                    .map(|model| Choice::new(&model.name, &provider.name, Pick::Model(model.id.clone())))
            })
            .collect();
        if opens_picker && choices.is_empty() {
            self.tell(Tone::Info, "No model is listed. Name one with /model NAME.");
        } else if opens_picker {
            self.pick("Model", choices, current.map(Pick::Model));
        }
    }

    fn help(&self) -> String {
        let others = self.host().slash_commands(&self.host().config(&drop).unwrap_or_default());
        let mut names: Vec<&str> =
            COMMANDS.iter().map(|(name, _)| *name).chain(others.iter().map(|other| &*other.name)).collect();
        names.sort_unstable();
        format!("{}\nCommands: /{}", include_str!("help.md"), names.join(" /"))
    }

    fn pick_agent(&mut self) {
        let agents = self.agents();
        let choices = agents
            .primaries()
            .map(|agent| Choice::new(&agent.name, &agent.description, Pick::Agent(agent.name.clone())));
        self.pick("Agent", choices.collect(), Some(Pick::Agent(self.environment().options().agent().to_owned())));
    }

    fn pick_effort(&mut self) {
        let levels = [(DEFAULT_EFFORT, "Default")].into_iter().chain(EFFORTS);
        let choices = levels.map(|(id, title)| Choice::new(title, "", Pick::Effort(id.to_owned())));
        let current = self.environment().options().effort.map(|effort| Pick::Effort(effort.to_string()));
        self.pick("Effort", choices.collect(), current);
    }

    fn pick_conversation(&mut self) -> Result<()> {
        let describe = |Summary { id, first_message, changed, problem }| {
            let changed = changed.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
            Choice::new(format!("{:.200}", problem.unwrap_or(first_message)), changed, Pick::Conversation(id))
        };
        let choices: Vec<_> = self.host().history().list()?.into_iter().map(describe).collect();
        if choices.is_empty() {
            self.tell(Tone::Info, "This workspace has no conversations yet.");
        } else {
            self.pick("History", choices, None);
        }
        Ok(())
    }

    fn pick_message(&mut self) {
        let messages = self.chat.transcript.messages().rev();
        let choices = messages.map(|(number, text)| Choice::new(format!("{text:.200}"), "", Pick::Rewind(number)));
        self.pick("Take the files and the chat back to before", choices.collect(), None);
    }

    pub(super) fn pick(&mut self, title: &'static str, choices: Vec<Choice<Pick>>, current: Option<Pick>) {
        let selected = current.and_then(|current| choices.iter().position(|choice| choice.value == current));
        self.picker = Some(Picker::new(title, choices, selected));
    }

    fn start_chat(&self, journal: Journal) -> Arc<OpenChat<AgentEnvironment>> {
        let options = AgentOptions { agent: Some(journal.agent().to_owned()), ..self.environment().options() };
        self.hub.chats.start(AgentEnvironment::new(self.host().clone(), options), journal)
    }

    /// The current chat's waiting messages are returned. Unless a browser shows it, its turn ends too.
    async fn open(&mut self, next: Arc<OpenChat<AgentEnvironment>>) {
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

    fn agents(&self) -> Agents {
        self.host().agents(&self.host().config(&drop).unwrap_or_default(), &drop)
    }

    /// The change applies from the next message.
    fn change_options(&self, change: impl FnOnce(&mut AgentOptions)) {
        let mut options = self.environment().options();
        let AgentOptions { model, effort, .. } = options.clone();
        change(&mut options);
        let is_model = (&model, &effort) != (&options.model, &options.effort);
        self.environment().set_options(options);
        self.chat.open.session.announce_options(is_model);
    }
}
