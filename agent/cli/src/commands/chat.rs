use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use helve_host::{AgentOptions, Host};
use helve_process::Interrupts;

use crate::exit::{Exit, UsageError};
use crate::flags::{AgentChoice, ConversationChoice};
use crate::terminal::{self, first_run, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    choice: AgentChoice,
    /// The primary agent to start with [default: build, or the conversation's last]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    conversation: ConversationChoice,
}

pub(crate) async fn run(host: Host, Arguments { choice, agent, conversation }: Arguments) -> Result<Exit> {
    let has_terminal = io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    let advice = "In a script, use `helve run PROMPT`. `helve --help` lists the commands.";
    ensure!(has_terminal, UsageError(format!("The terminal UI needs a terminal. {advice}")));
    let primary = |name: String| {
        let agents = host.agents(&host.config(&drop)?, &drop);
        anyhow::Ok(agents.primary(&name).map_err(UsageError)?.name.clone())
    };
    let mut options =
        AgentOptions { agent: agent.map(primary).transpose()?, omits_context_warning: true, ..choice.options(true)? };
    let journal = conversation.open(&host)?;
    if first_run::is_needed(&host, &options).await && first_run::run(&host).await? {
        // The choice that was just made counts.
        options.model = None;
    }

    let mut interrupts = Interrupts::listen()?;
    if let Some(id) = helve_tui::run(host, options, journal, &mut interrupts).await? {
        terminal::note(&style::paint(style::QUIET, &format!("To go on with this conversation: helve --resume {id}")));
    }
    Ok(if interrupts.has_come() { Exit::Interrupted } else { Exit::Success })
}
