use std::io;

use anyhow::Result;
use helve_acp::{Invited, Launch};
use helve_host::Host;
use helve_host::config::ServeConfig;
use helve_process::Interrupts;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::exit::Exit;
use crate::flags::AgentChoice;
use crate::terminal::{self, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The port; 0 picks a free one [default: the first free one from 4930]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; the traffic is not encrypted [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    host: Option<String>,
    /// The address that browsers use, if a proxy such as Tailscale Serve is in front
    #[arg(long, value_name = "URL", value_parser = |text: &str| helve_server::parse_public_url(text).map(String::from))]
    public_url: Option<String>,
    #[command(flatten)]
    agent: AgentChoice,
}

pub(crate) async fn run(host: Host, arguments: Arguments) -> Result<Exit> {
    host.config(&terminal::warn)?;
    let options = arguments.agent.options(true)?;
    let saves_model =
        options.provider.is_none() && options.base_url.is_none() && options.model.is_none() && options.effort.is_none();
    let folder = host.workspace().first_root().display().to_string();
    let hub = helve_acp::open_hub(Launch { host, are_roots_given: true, options, saves_model });
    let flags = ServeConfig { port: arguments.port, host: arguments.host, public_url: arguments.public_url };
    let mut interrupts = Interrupts::listen()?;
    show(&hub.invite(flags).await?)?;
    let can_ask_again = helve_process::platform::can_read_terminal();
    let again = if can_ask_again { " Enter gives a new link." } else { "" };
    terminal::note(&style::paint(style::QUIET, &format!("Serving {folder} until Ctrl+C.{again}")));
    match hub.start_mcp_if_set().await {
        Ok(Some(url)) => terminal::note(&format!("MCP clients are served at {url}")),
        Ok(None) => {}
        Err(error) => terminal::warn(format!("{error:#}")),
    }

    let invite_again = async {
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        while can_ask_again && lines.next_line().await.is_ok_and(|line| line.is_some()) {
            show(&hub.invite(ServeConfig::default()).await?)?;
        }
        std::future::pending().await
    };
    let ended = tokio::select! {
        failed = invite_again => failed,
        () = interrupts.next() => Ok(Exit::Interrupted),
    };
    hub.close().await;
    ended
}

fn show(Invited { invitation, warning }: &Invited) -> io::Result<()> {
    terminal::print(&invitation.link)?;
    for row in invitation.qr_text().lines() {
        terminal::note(&style::paint(style::QR_CODE, row));
    }
    terminal::note(&invitation.instructions());
    warning.iter().cloned().for_each(terminal::warn);
    Ok(())
}
