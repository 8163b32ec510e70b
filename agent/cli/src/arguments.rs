//! The command line's outline.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    acp, agents, chat, devices, doctor, files, history, keys, mcp, models, parse, proxy, run, serve, servers, tools,
    undo,
};
use crate::examples;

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
    /// Serve the chat to browsers, on this machine or on your phone
    #[command(after_help = examples::SERVE)]
    Serve(serve::Arguments),
    /// List and revoke the browsers that are paired
    #[command(subcommand)]
    Devices(devices::Action),
    /// Serve the tools to other agents over MCP
    #[command(after_help = examples::MCP)]
    Mcp(mcp::Arguments),
    /// Give other agents native tool calling, over a service that has none
    #[command(after_help = examples::PROXY)]
    Proxy(proxy::Arguments),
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
