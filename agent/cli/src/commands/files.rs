use std::io;

use anyhow::Result;
use helve_gate::printable;
use helve_host::Host;
use helve_workspace::Picker;

use crate::exit::{Exit, UsageError};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Part of a path, or - to answer each line of stdin with a JSON list
    text: String,
    /// Leave out the paths that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
}

pub(crate) fn run(host: &Host, arguments: &Arguments) -> Result<Exit> {
    let picker = Picker::new(host.workspace(), &vec![arguments.exclude.clone(); host.workspace().roots().len()])
        .map_err(|error| UsageError(format!("--exclude is wrong: {error}.")))?;
    if arguments.text == "-" {
        io::stdin().lines().try_for_each(|line| terminal::print_json(&picker.search(&line?)))?;
    } else {
        picker.search(&arguments.text).iter().try_for_each(|path| terminal::print(&printable(path)))?;
    }
    Ok(Exit::Success)
}
