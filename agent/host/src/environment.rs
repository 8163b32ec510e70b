//! The agent's surroundings: its model, its limits and what it may do unasked.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use helve_conversation::{Check, Environment, GoalChat, GoalRequest, Halt, ModelWish, Settings, Workflows};
use helve_gate::{Allowed, Grant, ToolSpec};
use helve_providers::{Model, Notify, ProviderError};
use helve_workspace::Digest;
use tokio::sync::Mutex;

use crate::config::Config;
use crate::{AgentOptions, Host, Selection};

/// Enough for every agent to have a model of its own.
const MAX_OPEN_MODELS: usize = 8;

pub struct AgentEnvironment {
    host: Host,
    options: parking_lot::Mutex<AgentOptions>,
    opened: Mutex<Vec<(Selection, Arc<Model>)>>,
}

impl AgentEnvironment {
    pub fn new(host: Host, options: AgentOptions) -> Self {
        Self { host, options: options.into(), opened: Mutex::default() }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    pub fn options(&self) -> AgentOptions {
        self.options.lock().clone()
    }

    /// They count from the next message, and the approval mode from the next call.
    pub fn set_options(&self, options: AgentOptions) {
        *self.options.lock() = options;
    }

    async fn open_model(&self, wish: ModelWish<'_>, notify: Notify<'_>) -> Result<Arc<Model>> {
        let mut options = self.options();
        options.model = match wish {
            ModelWish::Any => options.model,
            ModelWish::UnlessChosen(name) => options.model.or(Some(name.to_owned())),
            ModelWish::Exactly(name) => Some(name.to_owned()),
        };
        let selection = self.host.select(&self.host.config(notify)?, &options)?;
        let mut opened = self.opened.lock().await;
        if let Some((_, model)) = opened.iter().find(|(earlier, _)| *earlier == selection) {
            return Ok(Arc::clone(model));
        }
        let model = Arc::new(selection.open(notify).await?);
        opened.truncate(MAX_OPEN_MODELS - 1);
        opened.insert(0, (selection, Arc::clone(&model)));
        Ok(model)
    }
}

impl Environment for AgentEnvironment {
    fn settings(&self, notify: Notify<'_>) -> Result<Settings, String> {
        let config = self.host.config(notify).map_err(|error| format!("{error:#}"))?;
        let options = self.options();
        self.host.mention_other_set_ups(&config, notify);
        self.host.record_folder();
        Ok(Settings {
            gate: self.host.gate_under(&config),
            agents: self.host.agents(&config, notify),
            agent: options.agent().to_owned(),
            dependency_folders: crate::dependency_folders::dependency_folders(),
            limits: options.limits(&config),
            allowed: options.allowed(&config),
            chosen_effort: options.effort,
            effort: config.user.effort.clone(),
            check: self.host.check(&config),
            is_attended: options.is_attended,
        })
    }

    fn allowed(&self) -> Allowed {
        self.options().allowed(&self.host.config_or_default())
    }

    fn is_attended(&self) -> bool {
        self.options.lock().is_attended
    }

    fn model<'a>(&'a self, wish: ModelWish<'a>, notify: Notify<'a>) -> BoxFuture<'a, Result<Arc<Model>, Halt>> {
        let to_halt = |error: anyhow::Error| {
            error.downcast::<ProviderError>().map_or_else(|other| Halt::failed(other.to_string()), Halt::from)
        };
        self.open_model(wish, notify).map_err(to_halt).boxed()
    }

    fn built_in_tools(&self) -> Vec<ToolSpec> {
        self.host.built_in_tools()
    }

    fn choose_agent(&self, name: &str) {
        self.options.lock().agent = Some(name.to_owned());
    }

    fn end_chat<'a>(&'a self, chat: &'a str) -> BoxFuture<'a, ()> {
        self.host.debugger.end_chat(chat).boxed()
    }
}

impl Workflows for AgentEnvironment {
    fn run<'a>(&'a self, asked: GoalRequest, chat: &'a mut GoalChat<'_>) -> BoxFuture<'a, Result<String, Halt>> {
        let options = self.options();
        let mut goals = self.host.source.current().user.goals;
        goals.max_steps = options.max_steps.or(goals.max_steps);
        goals.token_budget = options.token_budget.or(goals.token_budget);
        helve_workflows::run(asked, self.host.data.join("goals"), self.host.home.hooks_folder(), goals, chat).boxed()
    }
}

impl Host {
    pub fn check(&self, config: &Config) -> Check {
        let set = |command: &Option<String>| command.clone().filter(|command| !command.trim().is_empty());
        let users = set(&config.user.check_command);
        match config.projects.iter().find_map(|project| set(&project.check_command)) {
            Some(projects)
                if users.as_ref() == Some(&projects)
                    || self.gate.grants().has(&Grant::Check(Digest::of(&projects))) =>
            {
                Check { command: Some(projects), unapproved: None }
            }
            unapproved => Check { command: users, unapproved },
        }
    }
}
