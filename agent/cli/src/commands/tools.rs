use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use helve_gate::{Caller, Observer, Status, printable};
use helve_host::Host;
use helve_tools::for_outsiders;
use tokio_util::sync::CancellationToken;

use crate::arguments::Allow;
use crate::exit::Exit;
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::{input, terminal, tool_cases};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    allow: Allow,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the tools
    List {
        /// Print them as MCP's `tools/list` does
        #[arg(long)]
        json: bool,
    },
    /// Make one call through the gate
    Call {
        name: String,
        /// The arguments as a JSON object, or - to read them from stdin
        #[arg(default_value = "{}")]
        json: String,
    },
    /// Run tool test cases, each in a scratch workspace
    Test {
        /// A case's file, or a folder of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
}

pub(crate) async fn run(host: &Host, Arguments { action, allow }: Arguments) -> Result<Exit> {
    match action {
        Action::List { json } => list(host, json),
        Action::Call { name, json } => call(host, &name, json, &allow).await,
        Action::Test { paths } => {
            tool_cases::run_all(&paths, host.gate_without_settings().policy(), allow.allowed()).await
        }
    }
}

fn list(host: &Host, as_json: bool) -> Result<Exit> {
    let gate = for_outsiders(&host.gate_without_settings());
    let registry = gate.registry();
    if as_json {
        terminal::print_json(&registry.specs().map(helve_endpoint::tool_object).collect::<Vec<_>>())?;
        return Ok(Exit::Success);
    }
    let width = registry.specs().map(|spec| spec.name.len()).max().unwrap_or_default();
    for spec in registry.specs() {
        terminal::print(&format!("{:width$}  {}", spec.name, spec.description.lines().next().unwrap_or_default()))?;
    }
    Ok(Exit::Success)
}

async fn call(host: &Host, name: &str, json: String, allow: &Allow) -> Result<Exit> {
    let arguments = serde_json::from_str(&input::argument_or_stdin(json)?)
        .context(r#"The arguments must be one JSON object, such as '{"path": "README.md"}'"#)?;
    let caller = Caller {
        allowed: allow.allowed(),
        approver: TerminalApprover::if_attended().map(|approver| approver as _),
        how_to_be_asked: "run it in a terminal to be asked",
        observer: Some(Arc::new(Notices)),
        ..Caller::default()
    };
    let gate = for_outsiders(&host.gate_under(&host.config(&terminal::warn)?));
    let (cancel, mut interrupts) = (CancellationToken::new(), Interrupts::listen()?);
    let mut calling = std::pin::pin!(gate.call(caller, name, arguments, &cancel));
    let outcome = tokio::select! {
        outcome = &mut calling => outcome,
        () = interrupts.next() => {
            cancel.cancel();
            calling.await
        }
    };

    // A program gets the result exactly, and a terminal gets it as harmless text.
    let text = &outcome.output.text;
    let text = if io::stdout().is_terminal() { printable(text) } else { text.into() };
    terminal::print(text.strip_suffix('\n').unwrap_or(&text))?;
    Ok(match outcome.status {
        Status::Cancelled => Exit::Interrupted,
        _ if outcome.is_error() => Exit::Failed,
        _ => Exit::Success,
    })
}

struct Notices;

impl Observer for Notices {
    fn notice(&self, message: &str) {
        terminal::warn(message.to_owned());
    }
}
