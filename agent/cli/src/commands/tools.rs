use std::io::{self, IsTerminal};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use helve_gate::{Caller, Observer, ToolSpec, printable};
use helve_host::Host;
use tokio_util::sync::CancellationToken;

use crate::arguments::Allow;
use crate::exit::Exit;
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::tool_cases::Subject;
use crate::{input, terminal, tool_cases};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Use only this MCP server's tools, by their own names: one of `helve servers list`, or an address
    #[arg(long, value_name = "NAME|URL", global = true)]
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
    Test(tool_cases::Arguments),
}

pub(crate) async fn run(host: &Host, Arguments { action, server, allow }: Arguments) -> Result<Exit> {
    let (cancel, mut interrupts) = (CancellationToken::new(), Interrupts::listen()?);
    let mut working = std::pin::pin!(async {
        let seconds = if let Action::Test(arguments) = &action { arguments.timeout } else { None };
        let subject = match server {
            Some(server) => Subject::server(host, &server, seconds)?,
            None => Subject::helve(host, matches!(action, Action::Call { .. }))?,
        };
        match action {
            Action::List { json } => list(host, &subject, json, &cancel).await,
            Action::Call { name, json } => call(&subject, &name, json, &allow, &cancel).await,
            Action::Test(arguments) => tool_cases::run(host, &subject, arguments, allow.allowed(), &cancel).await,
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

async fn list(host: &Host, subject: &Subject, as_json: bool, cancel: &CancellationToken) -> Result<Exit> {
    let mut specs = subject.tools(cancel).await?;
    host.toolbox.problems().into_iter().for_each(terminal::warn);
    for spec in &mut specs {
        spec.name = subject.own_name(&spec.name).to_owned();
    }
    if as_json {
        terminal::print_json(&specs.iter().map(helve_endpoint::tool_object).collect::<Vec<_>>())?;
        return Ok(Exit::Success);
    }
    let width = specs.iter().map(|spec| spec.name.len()).max().unwrap_or_default();
    for ToolSpec { name, description, .. } in &specs {
        terminal::print(&printable(&format!(
            "{name:width$}  {:.200}",
            description.lines().next().unwrap_or_default()
        )))?;
    }
    Ok(Exit::Success)
}

async fn call(subject: &Subject, name: &str, json: String, allow: &Allow, cancel: &CancellationToken) -> Result<Exit> {
    let arguments = serde_json::from_str(&input::argument_or_stdin(json)?)
        .context(r#"The arguments must be one JSON object, such as '{"path": "README.md"}'"#)?;
    let caller = Caller {
        allowed: allow.allowed(),
        approver: TerminalApprover::if_attended().map(|approver| approver as _),
        how_to_be_asked: "run it in a terminal to be asked",
        observer: Some(Arc::new(Notices)),
        ..Caller::default()
    };
    let name = subject.full_name(name);
    let outcome = subject.gate.call(caller, &name, arguments, cancel).await;

    // A program gets the result exactly, and a terminal gets it as harmless text.
    let text = &outcome.output.text;
    let text = if io::stdout().is_terminal() { printable(text) } else { text.into() };
    terminal::print(text.strip_suffix('\n').unwrap_or(&text))?;
    if let Some(problem) = tool_cases::check_output(&subject.gate, &name, &outcome) {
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
