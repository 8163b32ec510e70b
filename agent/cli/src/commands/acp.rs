use anyhow::Result;
use helve_acp::Launch;
use helve_host::Host;
use helve_process::Interrupts;

use crate::exit::Exit;
use crate::flags::AgentChoice;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    agent: AgentChoice,
}

pub(crate) async fn run(host: Host, are_roots_given: bool, arguments: Arguments) -> Result<Exit> {
    let launch = Launch { host, are_roots_given, options: arguments.agent.options(true)?, saves_model: false };
    let mut interrupts = Interrupts::listen()?;
    let mut exit = Exit::Success;
    let interrupted = async {
        interrupts.next().await;
        exit = Exit::Interrupted;
    };
    helve_acp::serve_stdio(launch, interrupted).await?;
    Ok(exit)
}
