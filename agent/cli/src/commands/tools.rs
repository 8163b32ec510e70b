use std::io::{self, IsTerminal};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use helve_gate::{Caller, Observer, ToolSpec, printable};
use helve_host::Host;
use helve_tool_tester::{Plan, Target, UnknownTool, Verdict};
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, UsageError};
use crate::flags::Allow;
use crate::terminal::approver::TerminalApprover;
use crate::terminal::signals::Interrupts;
use crate::{input, terminal};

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
    Test(TestArguments),
}

#[derive(clap::Args)]
struct TestArguments {
    /// A case's file, a saved tool, or a folder of them
    #[arg(value_name = "PATH", required_unless_present_any = ["server", "generate", "lint"])]
    paths: Vec<PathBuf>,
    /// Fail on schemas that break real clients; --server with nothing else to do implies it
    #[arg(long)]
    lint: bool,
    /// Call these tools with valid, boundary and invalid inputs made from their schemas
    #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
    generate: Vec<String>,
    /// The same seed gives the same inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where a generated input that fails is saved as a case
    #[arg(long, value_name = "DIR", default_value = "helve-cases")]
    out: PathBuf,
    /// A call that takes longer has hung [default: 60]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU32>,
    #[arg(long, value_name = "FILE", help = "Also write the results as JUnit XML")]
    junit: Option<PathBuf>,
}

pub(crate) async fn run(host: &Host, Arguments { action, server, allow }: Arguments) -> Result<Exit> {
    let cancel = CancellationToken::new();
    let mut interrupts = Interrupts::listen()?;
    let mut working = std::pin::pin!(async {
        let seconds = if let Action::Test(arguments) = &action { arguments.timeout } else { None };
        let target = match server {
            Some(server) => Target::server(host, &server, seconds, terminal::warn)?,
            None => Target::helve(host, matches!(action, Action::Call { .. }), terminal::warn)?,
        };
        match action {
            Action::List { json } => list(host, &target, json, &cancel).await,
            Action::Call { name, json } => call(&target, &name, json, &allow, &cancel).await,
            Action::Test(arguments) => test(host, &target, arguments, &allow, &cancel).await,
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

async fn list(host: &Host, target: &Target, as_json: bool, cancel: &CancellationToken) -> Result<Exit> {
    let mut specs = target.tools(cancel).await?;
    host.toolbox.problems().into_iter().for_each(terminal::warn);
    for spec in &mut specs {
        spec.name = target.own_name(&spec.name).to_owned();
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

async fn call(target: &Target, name: &str, json: String, allow: &Allow, cancel: &CancellationToken) -> Result<Exit> {
    let arguments = serde_json::from_str(&input::argument_or_stdin(json)?)
        .context(r#"The arguments must be one JSON object, such as '{"path": "README.md"}'"#)?;
    let caller = Caller {
        allowed: allow.allowed(),
        approver: TerminalApprover::if_attended().map(|approver| approver as _),
        how_to_be_asked: "run it in a terminal to be asked",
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

async fn test(
    host: &Host,
    target: &Target,
    arguments: TestArguments,
    allow: &Allow,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let TestArguments { paths, lint, generate, seed, out, timeout, junit } = arguments;
    let time_limit = timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
    let plan = Plan { paths, lint, generate, seed, out, time_limit, allowed: allow.allowed() };
    let report = match helve_tool_tester::run(host, target, &plan, show_test, cancel).await {
        Err(error) if error.is::<UnknownTool>() => bail!(UsageError(error.to_string())),
        report => report?,
    };
    terminal::print(&format!("\n{} passed, {} failed", report.passed(), report.failed()))?;
    if let Some(file) = junit {
        std::fs::write(&file, report.junit())
            .with_context(|| format!("Cannot write {}. Check its folder", file.display()))?;
    }
    Ok(if report.failed() == 0 { Exit::Success } else { Exit::Failed })
}

fn show_test(verdict: Verdict, name: &str, problems: &[String]) -> io::Result<()> {
    let verdict = match verdict {
        Verdict::Passed => "ok",
        Verdict::Failed => "FAIL",
        Verdict::Warning => "warn",
    };
    terminal::print(&printable(&format!("{verdict:4} {name}")))?;
    let mut lines = problems.iter().flat_map(|problem| problem.lines());
    lines.try_for_each(|line| terminal::print(&format!("     {}", printable(line))))
}

struct Notices;

impl Observer for Notices {
    fn notice(&self, message: &str) {
        terminal::warn(message.to_owned());
    }
}
