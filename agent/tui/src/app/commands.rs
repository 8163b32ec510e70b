//! The commands that belong to the UI. All others go to the conversation.

use anyhow::{Result, anyhow};
use helve_conversation::{Agents, Journal, Summary, UserMessage};
use helve_host::AgentOptions;
use helve_host::models::{EFFORTS, Models};
use jiff::tz::TimeZone;

use super::{App, Update};
use crate::chat::Chat;
use crate::list::{Choice, Picker};
use crate::mcp::Mcp;
use crate::transcript::{Entry, Tone};

pub(super) const COMMANDS: [(&str, &str); 8] = [
    ("agent", "Choose the primary agent"),
    ("effort", "Choose how hard the model thinks"),
    ("help", "Show the keys and commands"),
    ("history", "Reopen an earlier conversation"),
    ("mcp", "Serve the tools to other agents, and approve their changes here"),
    ("model", "Choose the model"),
    ("new", "Start a new conversation"),
    ("quit", "Leave Helve"),
];
const DEFAULT_EFFORT: &str = "default";
const NO_SERVICE: &str = "No model service was found. Start Ollama, LM Studio or llama.cpp, or add a provider to the \
    settings. `helve doctor` says where.";

/// A row of a picker is the command that it stands for, and that command's argument.
#[derive(Clone)]
pub(super) struct Pick(&'static str, String);

impl App {
    pub(super) async fn send(&mut self, message: UserMessage) {
        self.show_end();
        let command = message.text.trim().strip_prefix('/').unwrap_or_default();
        let (name, rest) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        let own = COMMANDS.iter().map(|(name, _)| *name).chain(["exit", "rewind"]).find(|own| *own == name);
        match own {
            Some(name) => self.carry_out(Pick(name, rest.trim().to_owned())).await,
            None => self.chat.send(message),
        }
    }

    pub(super) async fn carry_out(&mut self, Pick(name, argument): Pick) {
        self.view.follow_end();
        if let Err(error) = self.run_command(name, &argument).await {
            self.tell(Tone::Error, format!("{error:#}"));
        }
    }

    async fn run_command(&mut self, name: &str, argument: &str) -> Result<()> {
        match (name, argument) {
            // The status line must not say Plan while Build is writing.
            ("agent", _) if self.chat.is_busy() => {
                self.tell(Tone::Info, "The agent can be switched once this turn has ended.");
            }
            ("agent", "") => self.pick_agent(),
            ("agent", name) => {
                let name = self.agents().primary(name).map_err(anyhow::Error::msg)?.name.clone();
                self.change_options(|options| options.agent = Some(name));
            }
            ("effort", "") => self.pick_effort(),
            ("effort", level) => {
                let effort = (level != DEFAULT_EFFORT).then(|| level.parse()).transpose();
                let effort = effort.map_err(|problem| anyhow!("That is wrong: {problem}."))?;
                self.change_options(|options| options.effort = effort);
            }
            ("model", "") => self.list_models(true),
            ("model", id) => {
                id.clone_into(&mut self.model);
                self.change_options(|options| options.model = Some(id.to_owned()));
            }
            ("history", "") => self.pick_conversation()?,
            ("history", id) if id == self.chat.id => {}
            ("history", id) => self.open(Journal::reopen(self.host().history(), id)?).await,
            ("new", _) => self.open(self.host().new_journal()).await,
            ("rewind", "") if self.chat.transcript.messages().next().is_some() => self.pick_message(),
            ("rewind", words) => {
                self.chat.send(UserMessage { text: format!("/rewind {words}"), ..UserMessage::default() });
            }
            ("mcp", words) => self.serve_mcp(words).await?,
            ("help", _) => self.chat.transcript.push(Entry::Reply(self.help())),
            ("quit" | "exit", _) => self.is_done = true,
            (other, _) => return Err(anyhow!("There is no command /{other}. See /help.")),
        }
        Ok(())
    }

    pub(super) fn next_agent(&self, goes_back: bool) -> Pick {
        let (agents, options) = (self.agents(), self.environment.options());
        let mut names: Vec<&str> = agents.primaries().map(|agent| agent.name.as_str()).collect();
        if goes_back {
            names.reverse();
        }
        let next = names.iter().skip_while(|name| **name != options.agent()).nth(1).or(names.first());
        Pick("agent", next.map(ToString::to_string).unwrap_or_default())
    }

    pub(super) fn list_models(&self, is_to_pick: bool) {
        let (host, options, updates) = (self.host().clone(), self.environment.options(), self.updates.clone());
        tokio::spawn(async move {
            updates.send(Update::Models { listed: Models::list(&host, &options).await, is_to_pick }).is_ok()
        });
    }

    pub(super) fn show_models(&mut self, listed: Result<Models>, is_to_pick: bool) {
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
        problems.filter(|_| is_to_pick || current.is_none()).for_each(|problem| self.tell(Tone::Warning, problem));
        let choices: Vec<_> = providers
            .iter()
            .flat_map(|provider| {
                provider
                    .models
                    .iter()
                    .map(|model| Choice::new(&model.name, &provider.name, Pick("model", model.id.clone())))
            })
            .collect();
        if is_to_pick && choices.is_empty() {
            self.tell(Tone::Info, "No model is listed. Name one with /model NAME.");
        } else if is_to_pick {
            self.pick("Model", choices, &current.unwrap_or_default());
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
            .map(|agent| Choice::new(&agent.name, &agent.description, Pick("agent", agent.name.clone())));
        self.pick("Agent", choices.collect(), self.environment.options().agent());
    }

    fn pick_effort(&mut self) {
        let levels = [(DEFAULT_EFFORT, "Default")].into_iter().chain(EFFORTS);
        let choices = levels.map(|(id, title)| Choice::new(title, "", Pick("effort", id.to_owned())));
        let current = self.environment.options().effort.map(|effort| effort.to_string());
        self.pick("Effort", choices.collect(), &current.unwrap_or_default());
    }

    fn pick_conversation(&mut self) -> Result<()> {
        let describe = |Summary { id, first_message, changed, problem }| {
            let changed = changed.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string();
            Choice::new(format!("{:.200}", problem.unwrap_or(first_message)), changed, Pick("history", id))
        };
        let choices: Vec<_> = self.host().history().list()?.into_iter().map(describe).collect();
        if choices.is_empty() {
            self.tell(Tone::Info, "This workspace has no conversations yet.");
        } else {
            self.pick("History", choices, "");
        }
        Ok(())
    }

    fn pick_message(&mut self) {
        let messages = self.chat.transcript.messages().rev();
        let choices =
            messages.map(|(number, text)| Choice::new(format!("{text:.200}"), "", Pick("rewind", number.to_string())));
        self.pick("Take the files and the chat back to before", choices.collect(), "");
    }

    fn pick(&mut self, title: &'static str, choices: Vec<Choice<Pick>>, current: &str) {
        let selected = choices.iter().position(|choice| choice.value.1 == current);
        self.picker = Some(Picker::new(title, choices, selected));
    }

    /// Closing the last one ends its turn, which withdraws what it was asking.
    async fn open(&mut self, journal: Journal) {
        self.change_options(|options| options.agent = Some(journal.agent().to_owned()));
        let Chat { conversation, queue, .. } =
            std::mem::replace(&mut self.chat, Chat::open(&self.environment, journal));
        conversation.close().await;
        queue.into_iter().rev().for_each(|message| self.composer.take_back(message));
        self.approvals.withdraw_conversations();
        self.show_end();
    }

    async fn serve_mcp(&mut self, words: &str) -> Result<()> {
        let port = (!["", "stop"].contains(&words)).then(|| words.parse()).transpose();
        let port = port.map_err(|_| anyhow!("/mcp takes a port, or stop."))?;
        if let Some(running) = self.mcp.take_if(|_| !words.is_empty()) {
            running.stop(self.host()).await;
        }
        if self.mcp.is_none() && words != "stop" {
            self.mcp = Some(Mcp::start(self.host(), port, self.updates.clone()).await?);
        }
        self.tell(
            Tone::Info,
            self.mcp.as_ref().map_or("MCP is not being served.".to_owned(), |mcp| mcp.greeting.clone()),
        );
        Ok(())
    }

    fn agents(&self) -> Agents {
        self.host().agents(&self.host().config(&drop).unwrap_or_default(), &drop)
    }

    /// They count from the next message.
    fn change_options(&self, change: impl FnOnce(&mut AgentOptions)) {
        let mut options = self.environment.options();
        change(&mut options);
        self.environment.set_options(options);
    }
}
