use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::arguments::Cli;
use crate::exit::Exit;
use crate::terminal;

pub(crate) fn run(shell: Shell) -> Result<Exit> {
    // Given stdout itself, it would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "helve", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Success)
}
