//! The command line's outline, and the options that several commands share.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use helve_conversation::Journal;
use helve_gate::Allowed;
use helve_host::{AgentOptions, Host};
use helve_providers::{Effort, Provider};

use crate::commands::{acp, agents, chat, doctor, files, history, keys, mcp, models, parse, run, servers, tools, undo};
use crate::examples;
use crate::exit::UsageError;

/// A coding agent and MCP server for any model, with or without native tool calling.
///
/// With no command, it opens the terminal UI, and takes the flags of `helve chat`.
#[derive(Parser)]
#[command(name = "helve", version, max_term_width = 100, override_usage = "helve [OPTIONS] [COMMAND]")]
#[command(after_help = examples::HELVE)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// A folder of the workspace; repeat it for several [default: the current folder]
    #[arg(long = "root", value_name = "DIR", global = true, display_order = 100)]
    pub(crate) roots: Vec<PathBuf>,
}

impl Cli {
    /// `chat` may be left out. Its flags cannot simply be the top level's, which would pass them on to every command.
    pub(crate) fn read() -> Self {
        let mut words: Vec<OsString> = std::env::args_os().collect();
        let error = match Self::try_parse_from(&words) {
            Ok(cli) => return cli,
            Err(error) => error,
        };
        let outline = Self::command();
        let starts_with_flag = words.get(1).is_none_or(|first| first.as_encoded_bytes().starts_with(b"-"));
        let has_command = words.iter().skip(1).any(|word| outline.find_subcommand(word).is_some());
        if words.get(1).is_some_and(|first| !starts_with_flag && first.as_encoded_bytes().contains(&b' ')) {
            Self::command()
                .error(error.kind(), "To give the agent a task, put `run` before it: helve run \"…\"")
                .exit();
        }
        if !error.use_stderr() || !starts_with_flag {
            error.exit();
        }
        words.insert(1.min(words.len()), "chat".into());
        Self::try_parse_from(words).unwrap_or_else(|of_chat| if has_command { error } else { of_chat }.exit())
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Talk with the agent in the terminal UI (the default)
    Chat(chat::Arguments),
    /// Give the agent one task
    #[command(after_help = examples::RUN)]
    Run(run::Arguments),
    /// Serve the tools to other agents over MCP
    #[command(after_help = examples::MCP)]
    Mcp(mcp::Arguments),
    /// Be an editor's agent, over the Agent Client Protocol on stdio
    Acp(acp::Arguments),
    /// Restore the files that the last turn changed
    Undo(undo::Arguments),
    /// List, show and delete conversations
    #[command(subcommand)]
    History(history::Action),
    /// List the agents, and where each is defined
    Agents(agents::Arguments),
    /// List the providers' models
    Models(models::Arguments),
    /// Keep providers' keys in the system's keychain
    #[command(subcommand)]
    Keys(keys::Action),
    /// Show the set-up, and what to do about each problem in it
    Doctor(doctor::Arguments),
    /// Find paths to mention, as a file picker does
    Files(files::Arguments),
    /// List, call and test the tools
    #[command(after_help = examples::TOOLS)]
    Tools(tools::Arguments),
    /// List, find, add and log in to other MCP servers
    #[command(subcommand, after_help = examples::SERVERS)]
    Servers(servers::Action),
    /// Show how a model's reply on stdin is understood, running nothing
    Parse(parse::Arguments),
    /// Print a script that completes these commands in your shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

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
        Allowed { writes: self.effects.contains(&Effect::Writes), commands: self.effects.contains(&Effect::Commands) }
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
pub(crate) struct AgentChoice {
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
            model: self.model,
            effort: self.effort,
            context_size: self.context_size,
            max_steps: self.max_steps,
            token_budget: self.token_budget,
            allowed: self.allow.allowed(),
            is_attended,
            ..self.service.options()?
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
