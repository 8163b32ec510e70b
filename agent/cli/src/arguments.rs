//! The command line's outline, and the options that several commands share.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use helve_gate::Allowed;

use crate::commands::{mcp, parse, run, tools};

/// A coding agent and MCP server for models without native tool calling.
#[derive(Parser)]
#[command(name = "helve", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// A folder of the workspace; repeat it for several [default: the current folder]
    #[arg(long = "root", value_name = "DIR", global = true, display_order = 100)]
    pub(crate) roots: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Give the agent one task
    Run(run::Arguments),
    /// Serve the tools to other agents over MCP
    Mcp(mcp::Arguments),
    /// List, call and test the tools
    Tools(tools::Arguments),
    /// Show how a model's reply on stdin is understood, running nothing
    Parse(parse::Arguments),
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
