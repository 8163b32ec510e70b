//! The lists to choose from, and what a choice does.

use anyhow::Result;
use helve_conversation::{Agents, Environment, Journal, Summary};
use helve_gate::ApprovalMode;
use helve_host::AgentOptions;
use helve_host::models::{EFFORTS, Models};
use helve_session::{Command, Tone};
use jiff::tz::TimeZone;

use super::App;
use crate::list::{Choice, Picker};
use crate::update::Update;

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
    pub(super) async fn carry_out(&mut self, pick: Pick) {
        self.view.follow_end();
        let result = self.choose(pick).await;
        self.report(result);
    }

    pub(super) async fn choose(&mut self, pick: Pick) -> Result<()> {
        match pick {
            // The status line must not say Plan while Build is writing.
            Pick::Agent(_) if self.chat.is_busy() => {
                self.tell(Tone::Info, "The agent can be switched once this turn has ended.");
            }
            Pick::Agent(name) => {
                let agent = self.agents().primary(&name).map_err(anyhow::Error::msg)?.clone();
                self.change_options(|options| options.agent = Some(agent.name.clone()));
                self.show_chosen_model();
            }
            Pick::Effort(level) => {
                let mut chosen = self.environment().options();
                chosen.choose_effort(&level)?;
                self.change_options(|options| *options = chosen);
            }
            Pick::Model(id) => {
                self.change_options(|options| options.choose_model(&id));
                self.show_chosen_model();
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
                self.host().grants().revoke(Some(&self.chat.open.id), &id)?;
                self.tell(Tone::Info, format!("Revoked: {what}"));
            }
            // The list above the message box shows when it has ended.
            Pick::Stop(id) => {
                let command = self.host().background_commands().find(id)?;
                drop(command.stop());
                self.tell(Tone::Info, format!("Stopped {}", command.about.command));
            }
        }
        Ok(())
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

    pub(super) fn pick_agent(&mut self) {
        let agents = self.agents();
        let choices = agents
            .primaries()
            .map(|agent| Choice::new(&agent.name, &agent.description, Pick::Agent(agent.name.clone())));
        self.pick("Agent", choices.collect(), Some(Pick::Agent(self.environment().options().agent().to_owned())));
    }

    pub(super) fn pick_effort(&mut self) {
        let choices = EFFORTS.map(|(id, title)| Choice::new(title, "", Pick::Effort(id.to_owned())));
        let current = self.environment().options().effort.map(|effort| Pick::Effort(effort.to_string()));
        self.pick("Effort", choices.into(), current);
    }

    pub(super) fn pick_conversation(&mut self) -> Result<()> {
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

    pub(super) fn pick_message(&mut self) {
        let messages = self.chat.transcript.messages().rev();
        let choices = messages.map(|(number, text)| Choice::new(format!("{text:.200}"), "", Pick::Rewind(number)));
        self.pick("Take the files and the chat back to before", choices.collect(), None);
    }

    pub(super) fn pick(&mut self, title: &'static str, choices: Vec<Choice<Pick>>, current: Option<Pick>) {
        let selected = current.and_then(|current| choices.iter().position(|choice| choice.value == current));
        self.picker = Some(Picker::new(title, choices, selected));
    }

    fn agents(&self) -> Agents {
        self.host().agents(&self.host().config_or_default(), &drop)
    }

    fn show_chosen_model(&mut self) {
        let options = self.environment().options();
        let agents_own = || self.agents().primary(options.agent()).ok()?.model.clone();
        self.model = options.model.clone().or_else(agents_own).unwrap_or_default();
        if self.model.is_empty() {
            self.list_models(false);
        }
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
