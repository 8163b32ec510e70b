use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use helve_gate::printable;
use helve_host::{AgentOptions, Host, Selection};
use helve_process::Interrupts;
use helve_providers::{ContextSize, Effort};
use helve_proxy::{Client, ClientConfig, DEFAULT_PORT, Models, root_at};
use tokio::net::TcpListener;

use crate::exit::{Exit, UsageError};
use crate::flags::ModelChoice;
use crate::terminal::{self, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Ask for no key, so that any program on this machine may use your service
    #[arg(long)]
    no_auth: bool,
    /// Print what to paste into codex, opencode, claude or cline, and exit
    #[arg(long, value_name = "CLIENT")]
    print_config: Option<Client>,
    #[command(flatten)]
    model: ModelChoice,
}

pub(crate) async fn run(host: &Host, Arguments { port, no_auth, print_config, model }: Arguments) -> Result<Exit> {
    let config = host.config(&terminal::warn)?;
    let options = AgentOptions { omits_context_warning: print_config.is_none(), ..model.options()? };
    ensure!(
        !options.effort.as_ref().is_some_and(Effort::is_ultra),
        UsageError("Ultra needs Helve's own agent. Choose another effort.".into())
    );
    let selection = host.select(&config, &options)?;
    let key = (!no_auth).then(|| host.proxy_token()).transpose()?;
    if let Some(client) = print_config {
        ensure!(port != 0, UsageError("A configuration needs a fixed port. Give --port another number than 0.".into()));
        let (text, instructions) = describe(&selection, port, key).await.for_client(client);
        terminal::print(&printable(&text))?;
        terminal::note(&instructions);
        terminal::note("Start the proxy before the client: run this command again without --print-config.");
        return Ok(Exit::Success);
    }

    let open = move |name: Option<String>| {
        let mut selection = selection.clone();
        selection.model.name = name.or(selection.model.name);
        async move { selection.open(&terminal::warn).await }.boxed()
    };
    let models = Models::new(Box::new(open), options.model.is_some(), options.effort);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("Cannot listen on port {port}. Choose another with --port"))?;
    let mut interrupts = Interrupts::listen()?;
    terminal::print(&root_at(listener.local_addr()?.port()))?;
    terminal::note(&style::paint(style::QUIET, "To set up a client, add: --print-config codex|opencode|claude|cline"));
    tokio::select! {
        () = helve_proxy::serve(listener, models, key) => Ok(Exit::Failed),
        () = interrupts.next() => Ok(Exit::Interrupted),
    }
}

async fn describe(selection: &Selection, port: u16, key: Option<String>) -> ClientConfig {
    let (model, context_size) = match selection.open(&terminal::warn).await {
        Ok(model) => (model.name().to_owned(), model.context_size().tokens),
        Err(error) => {
            terminal::warn(format!("{error}\nSo check the model's name and its context size in what follows."));
            let chosen = selection.model.clone();
            (
                chosen.name.unwrap_or_else(|| "helve".to_owned()),
                chosen.context_size.unwrap_or(ContextSize::ASSUMED_TOKENS),
            )
        }
    };
    // Clients insist on some key.
    ClientConfig { root: root_at(port), key: key.unwrap_or_else(|| "unused".to_owned()), model, context_size }
}
