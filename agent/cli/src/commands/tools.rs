mod test;

use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use helve_gate::{Allowed, Caller, Observer, printable};
use helve_host::Host;
use helve_process::Interrupts;
use helve_tool_tester::{Target, Tool};
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;
use crate::flags::{Allow, Listing};
use crate::terminal::approver::TerminalApprover;
use crate::{input, terminal};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Use only this MCP server's tools, by their own names: a command line, an address, or a saved name
    #[arg(long, value_name = "SERVER", global = true)]
    server: Option<String>,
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
        #[command(flatten)]
        listing: Listing,
    },
    /// Call one tool, under the usual rules and approval
    Call {
        /// One of `helve tools list`
        name: String,
        /// The arguments as a JSON object, or - to read them from stdin
        #[arg(default_value = "{}")]
        json: String,
    },
    /// Run test cases, lint schemas, or try generated inputs
    Test(Box<test::Arguments>),
}

pub(crate) async fn run(host: &Host, Arguments { mut action, server, allow }: Arguments) -> Result<Exit> {
    // Before signals are caught, so that they still end a wait for stdin.
    if let Action::Call { json, .. } = &mut action {
        *json = input::argument_or_stdin(std::mem::take(json))?;
    }
    let cancel = CancellationToken::new();
    let mut interrupts = Interrupts::listen()?;
    let mut working = std::pin::pin!(async {
        let testing = if let Action::Test(arguments) = &action { Some(arguments) } else { None };
        let seconds = testing.and_then(|arguments| arguments.timeout);
        let target = match server {
            Some(server) => Target::server(host, &server, seconds, testing.is_some(), terminal::warn)?,
            None => Target::helve(host, matches!(action, Action::Call { .. }), terminal::warn)?,
        };
        let mut allowed = allow.allowed();
        allowed.commands |= target.is_allowed();
        match action {
            Action::List { json, listing } => list(host, &target, json, &listing, &cancel).await,
            Action::Call { name, json } => call(&target, &name, &json, allowed, &cancel).await,
            Action::Test(arguments) => test::run(host, &target, *arguments, allowed, &cancel).await,
        }
    });
    tokio::select! {
        exit = &mut working => exit,
        () = interrupts.next() => {
            cancel.cancel();
            working.await.map(|_| Exit::Interrupted)
        }
    }
}

async fn list(
    host: &Host,
    target: &Target,
    as_json: bool,
    listing: &Listing,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let tools = target.tools(listing.detail(), cancel).await?;
    host.toolbox.problems().into_iter().for_each(terminal::warn);
    if as_json {
        terminal::print_json(&tools.iter().map(|tool| &tool.listed).collect::<Vec<_>>())?;
        return Ok(Exit::Success);
    }
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or_default();
    for Tool { name, description, .. } in &tools {
        terminal::print(&printable(&format!(
            "{name:width$}  {:.200}",
            description.lines().next().unwrap_or_default()
        )))?;
    }
    Ok(Exit::Success)
}

async fn call(target: &Target, name: &str, json: &str, allowed: Allowed, cancel: &CancellationToken) -> Result<Exit> {
    let arguments = serde_json::from_str(json)
        .context(r#"The arguments must be one JSON object, such as '{"path": "README.md"}'"#)?;
    let caller = Caller {
        allowed,
        approver: TerminalApprover::if_attended().map(|approver| approver as _),
        how_to_be_asked: "run Helve in a terminal, where it can ask you",
        observer: Some(Arc::new(Notices)),
        ..Caller::default()
    };
    let name = target.full_name(name);
    let outcome = target.gate.call(caller, &name, arguments, cancel).await;

    // A program gets the result exactly, and a terminal gets it as harmless text.
    let text = &outcome.output.text;
    let text = if io::stdout().is_terminal() { printable(text) } else { text.into() };
    terminal::print(text.strip_suffix('\n').unwrap_or(&text))?;
    if let Some(problem) = helve_tool_tester::check_output(&target.gate, &name, &outcome) {
        bail!("{name}: {problem}.");
    }
    Ok(if outcome.is_error() { Exit::Failed } else { Exit::Success })
}

struct Notices;

impl Observer for Notices {
    fn notice(&self, message: &str) {
        terminal::warn(message.to_owned());
    }
}
