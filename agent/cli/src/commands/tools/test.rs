//! `helve tools test`

use std::io;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use helve_gate::{Allowed, printable};
use helve_host::Host;
use helve_tool_tester::{Example, Judgement, Plan, PlanError, RULES, Target, Verdict};
use regex::Regex;
use tokio_util::sync::CancellationToken;

use crate::exit::{Exit, UsageError};
use crate::terminal;

#[derive(clap::Args)]
#[group(id = "test")]
pub(super) struct Arguments {
    /// A case's file, a saved tool, or a folder of them
    #[arg(value_name = "PATH", required_unless_present_any = ["server", "generate", "lint", "snapshot"])]
    paths: Vec<PathBuf>,
    /// Fail on schemas that break real clients; --server with nothing else to do implies it
    #[arg(long)]
    lint: bool,
    /// Turn these lint rules off
    #[arg(long, value_name = "RULES", value_delimiter = ',', value_parser = rule_names())]
    skip_rule: Vec<String>,
    /// Call these tools with inputs made from their schemas; `all` is those that say they only read
    #[arg(long, value_name = "TOOLS", value_delimiter = ',')]
    generate: Vec<String>,
    /// A real value for an argument, such as a path or an id; may be repeated
    #[arg(long, value_name = "[TOOL.]ARGUMENT=VALUE")]
    example: Vec<Example>,
    /// An error whose message matches is a deliberate refusal; may be repeated
    #[arg(long, value_name = "REGEX")]
    refusal: Vec<Regex>,
    /// Fail on warnings and undecided errors too
    #[arg(long)]
    strict: bool,
    /// Record the tool list in this file, and from then on fail on a change that would break a caller
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    /// Record the tool list again
    #[arg(long, requires = "snapshot")]
    update_snapshot: bool,
    /// The same seed gives the same inputs
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Where a generated input that fails is saved as a case
    #[arg(long, value_name = "DIR", default_value = "helve-cases")]
    out: PathBuf,
    /// A call that takes longer has hung [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub(super) timeout: Option<NonZeroU32>,
    #[arg(long, value_name = "FILE", help = "Also write the results as JUnit XML")]
    junit: Option<PathBuf>,
}

fn rule_names() -> PossibleValuesParser {
    RULES.map(|rule| rule.name).into()
}

pub(super) async fn run(
    host: &Host,
    target: &Target,
    arguments: Arguments,
    allowed: Allowed,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let plan = Plan {
        paths: arguments.paths,
        lint: arguments.lint,
        skipped_rules: arguments.skip_rule,
        generate: arguments.generate,
        examples: arguments.example,
        refusals: arguments.refusal,
        seed: arguments.seed,
        out: arguments.out,
        snapshot: arguments.snapshot,
        updates_snapshot: arguments.update_snapshot,
        is_strict: arguments.strict,
        time_limit: arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into())),
        allowed,
    };
    let report = match Box::pin(helve_tool_tester::run(host, target, &plan, show_test, cancel)).await {
        Err(error) if error.is::<PlanError>() => bail!(UsageError(error.to_string())),
        report => report?,
    };
    terminal::print(&format!("\n{}", report.summary()))?;
    if let Some(file) = arguments.junit {
        std::fs::write(&file, report.junit())
            .with_context(|| format!("Cannot write {}. Check its folder", file.display()))?;
    }
    Ok(if report.has_passed() { Exit::Success } else { Exit::Failed })
}

fn show_test(name: &str, judgement: &Judgement) -> io::Result<()> {
    let verdict = match judgement.verdict {
        Verdict::Passed => "ok",
        Verdict::Warning => "warn",
        Verdict::Undecided | Verdict::Unproven => "?",
        Verdict::Skipped => "skip",
        Verdict::Failed => "FAIL",
    };
    terminal::print(&printable(&format!("{verdict:4} {name}")))?;
    let mut lines = judgement.lines.iter().flat_map(|text| text.lines());
    lines.try_for_each(|line| terminal::print(&format!("     {}", printable(line))))
}
