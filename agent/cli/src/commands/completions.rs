use anyhow::Result;
use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::exit::Exit;
use crate::terminal;

pub(crate) fn run(shell: Shell, command: Command) -> Result<Exit> {
    // Write to a buffer: clap_complete panics if stdout is a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_hints(command), "helve", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Success)
}

/// Shells offer file names for any value that has no hint. Paths have one by their type.
fn with_hints(command: Command) -> Command {
    let hinted = |argument: Arg| {
        let needs_hint = argument.get_action().takes_values() && argument.get_value_hint() == ValueHint::Unknown;
        if needs_hint { argument.value_hint(ValueHint::Other) } else { argument }
    };
    command.mut_args(hinted).mut_subcommands(with_hints)
}
