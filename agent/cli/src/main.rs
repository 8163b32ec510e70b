//! The `helve` binary.

mod arguments;
mod commands;
mod examples;
mod exit;
mod flags;
#[cfg(test)]
mod generated;
mod input;
mod log_file;
mod terminal;

use std::process::ExitCode;

use clap::CommandFactory;
use helve_host::Host;

use crate::arguments::{Cli, Command};
use crate::exit::Exit;

fn main() -> ExitCode {
    if let Some(status) = helve_process::run_if_helper() {
        return status;
    }
    if std::env::args_os().skip(1).eq([helve_toolbox::ENGINE_ARGUMENT]) {
        return helve_toolbox::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let cli = Cli::read();
    // One thread starts sooner, and all heavy work goes to the blocking pool anyway.
    let result =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Into::into).and_then(|runtime| {
            let result = runtime.block_on(dispatch(cli));
            // Abandoned reads, of files or of the terminal, must not hold up the exit.
            runtime.shutdown_background();
            helve_client::wait_for_servers_to_end();
            result
        });
    result.unwrap_or_else(|error| Exit::report(&error)).into()
}

async fn dispatch(Cli { command, roots }: Cli) -> anyhow::Result<Exit> {
    let host = Host::open(&roots)?;
    log_file::start(host.home.log_file());
    match command {
        Command::Chat(arguments) => commands::chat::run(host, arguments).await,
        Command::Agents(arguments) => commands::agents::run(&host, &arguments),
        Command::Run(arguments) => commands::run::run(host, arguments).await,
        Command::Serve(arguments) => commands::serve::run(host, arguments).await,
        Command::Devices(action) => commands::devices::run(&host, action),
        Command::Mcp(arguments) => Box::pin(commands::mcp::run(&host, arguments)).await,
        Command::Proxy(arguments) => commands::proxy::run(&host, arguments).await,
        Command::Acp(arguments) => commands::acp::run(host, !roots.is_empty(), arguments).await,
        Command::Undo(arguments) => commands::undo::run(&host, arguments).await,
        Command::History(action) => commands::history::run(&host, action),
        Command::Models(arguments) => commands::models::run(&host, arguments).await,
        Command::Keys(action) => commands::keys::run(&host, action).await,
        Command::Doctor(arguments) => commands::doctor::run(&host, arguments).await,
        Command::Files(arguments) => commands::files::run(&host, &arguments),
        Command::Tools(arguments) => commands::tools::run(&host, arguments).await,
        Command::Servers(action) => commands::servers::run(&host, action).await,
        Command::Completions { shell } => commands::completions::run(shell, Cli::command()),
        Command::Parse(arguments) => commands::parse::run(&host, &arguments),
    }
}
