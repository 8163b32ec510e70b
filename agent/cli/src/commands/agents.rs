use anyhow::Result;
use helve_conversation::{Mode, Source};
use helve_host::Host;

use crate::exit::Exit;
use crate::terminal;
use crate::terminal::style::{PLAIN, QUIET, STRONG, paint};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Print a JSON list
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, arguments: &Arguments) -> Result<Exit> {
    let agents = host.agents(&host.config(&terminal::warn)?, &terminal::warn);
    if arguments.json {
        terminal::print_json(&agents.all().collect::<Vec<_>>())?;
        return Ok(Exit::Success);
    }
    let width = agents.all().map(|agent| agent.name.len()).max().unwrap_or_default();
    for agent in agents.all() {
        let mode = match agent.mode {
            Mode::Primary => "primary ",
            Mode::Subagent => "subagent",
            Mode::All => "all     ",
        };
        let file = agent.file.as_deref().map(|file| file.strip_prefix(host.workspace().first_root()).unwrap_or(file));
        let source = match (agent.source, file) {
            (Source::User, Some(file)) => format!("user: {}", file.display()),
            (Source::Project, Some(file)) => format!("project: {}", file.display()),
            _ => "built-in".to_owned(),
        };
        let name = paint(STRONG, &format!("{:width$}", agent.name));
        let about = paint(PLAIN, &agent.description);
        terminal::print_styled(&format!("{name}  {mode}  {about}  {}", paint(QUIET, &format!("({source})"))))?;
    }
    Ok(Exit::Success)
}
