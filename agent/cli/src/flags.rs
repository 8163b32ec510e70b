//! The flags that several commands share.

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use helve_conversation::Journal;
use helve_gate::Allowed;
use helve_host::{AgentOptions, Host};
use helve_providers::{Effort, Provider};

use crate::exit::UsageError;

#[derive(Args)]
pub(crate) struct Allow {
    /// Approve these effects without asking
    #[arg(long = "allow", value_name = "EFFECTS", value_delimiter = ',', global = true)]
    effects: Vec<Effect>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Effect {
    Writes,
    Commands,
}

impl Allow {
    pub(crate) fn allowed(&self) -> Allowed {
        let has = |effect| self.effects.contains(&effect);
        Allowed { writes: has(Effect::Writes), commands: has(Effect::Commands), needs_sandbox: false }
    }
}

#[derive(Args)]
pub(crate) struct ServiceChoice {
    /// A provider in the settings, or a preset such as anthropic; with none, the settings decide, or else a local
    /// service
    #[arg(long, value_name = "NAME", conflicts_with = "base_url")]
    provider: Option<String>,
    /// The root of an OpenAI-compatible API, whose key is in the variable `HELVE_API_KEY`
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
}

impl ServiceChoice {
    /// The URL is checked here, since the argument parser would repeat it, and it may hold a secret.
    pub(crate) fn options(&self) -> Result<AgentOptions, UsageError> {
        let base_url =
            self.base_url.as_deref().map(Provider::at).transpose().map_err(|error| UsageError(error.to_string()))?;
        Ok(AgentOptions { provider: self.provider.clone(), base_url, ..AgentOptions::default() })
    }
}

#[derive(Args)]
pub(crate) struct ModelChoice {
    #[command(flatten)]
    service: ServiceChoice,
    /// The model [default: `model` in the settings, or the service's first chat model]
    #[arg(long)]
    model: Option<String>,
    /// How hard the model should think: low, medium, high or xhigh; or ultra, a team of agents that costs many
    /// more tokens
    #[arg(long, value_name = "LEVEL", visible_alias = "variant")]
    effort: Option<Effort>,
    /// The model's context window, in tokens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    context_size: Option<u64>,
}

impl ModelChoice {
    pub(crate) fn options(self) -> Result<AgentOptions, UsageError> {
        Ok(AgentOptions {
            model: self.model,
            effort: self.effort,
            context_size: self.context_size,
            ..self.service.options()?
        })
    }
}

#[derive(Args)]
pub(crate) struct AgentChoice {
    #[command(flatten)]
    model: ModelChoice,
    /// Stop after this many replies [default: 50, or 400 for a goal]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// Stop after this many new tokens; 0 is no limit [default: 200000, or 2000000 for a goal]
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
    #[command(flatten)]
    allow: Allow,
}

impl AgentChoice {
    pub(crate) fn options(self, is_attended: bool) -> Result<AgentOptions, UsageError> {
        Ok(AgentOptions {
            max_steps: self.max_steps,
            token_budget: self.token_budget,
            allowed: self.allow.allowed(),
            is_attended,
            ..self.model.options()?
        })
    }
}

#[derive(Args)]
pub(crate) struct ConversationChoice {
    /// Go on with this workspace's latest conversation
    #[arg(long = "continue", short = 'c', conflicts_with = "resume")]
    continues: bool,
    /// Go on with the conversation of this id
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
}

impl ConversationChoice {
    pub(crate) fn open(self, host: &Host) -> Result<Journal> {
        let history = host.history();
        let none_yet = "This workspace has no conversation to continue. Leave out --continue to start one.";
        let id = if self.continues { Some(history.latest()?.context(none_yet)?) } else { self.resume };
        Ok(id.map_or_else(|| Ok(host.new_journal()), |id| Journal::reopen(history, &id))?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Listing {
    /// List Helve's tools with their whole descriptions, and each argument's description and limits
    #[arg(long)]
    pub(crate) full_schemas: bool,
}

impl Listing {
    pub(crate) fn detail(&self) -> helve_endpoint::Detail {
        if self.full_schemas { helve_endpoint::Detail::Full } else { helve_endpoint::Detail::Brief }
    }
}
