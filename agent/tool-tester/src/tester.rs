//! Runs everything that a `Plan` asks for.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use helve_endpoint::Detail;
use helve_gate::{Caller, Tool as _};
use helve_host::Host;
use tokio_util::sync::CancellationToken;

use crate::case::Case;
use crate::explore::explore;
use crate::plan::Plan;
use crate::report::{Judgement, Listener, Report, Verdict};
use crate::runner::Runner;
use crate::target::Target;
use crate::tool::Tool;
use crate::{lint, snapshot};

const ALL: &str = "all";

/// The plan names something that the tools do not have.
#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("There is no tool \"{0}\" to generate calls for. See `helve tools list`.")]
    Tool(String),
    #[error("No tool has the argument of --example {0}. See `helve tools list --json`.")]
    Example(String),
}

/// A test that fails is in the report. An error means that the plan could not be run.
pub async fn run(
    host: &Host,
    target: &Target,
    plan: &Plan,
    listener: Listener,
    cancel: &CancellationToken,
) -> Result<Report> {
    let files = find_all_cases(&plan.paths)?;
    let cases: Vec<_> = files.iter().map(|file| (file, read_case(file, target))).collect();
    let needs_list = target.server.is_some() || plan.lint || plan.snapshot.is_some() || !plan.generate.is_empty();
    let mut report = Report::new(listener, plan.is_strict);
    let tools = match if needs_list { target.tools(Detail::Full, cancel).await } else { Ok(Vec::new()) } {
        Ok(tools) => tools,
        Err(problem) => {
            report.add("run", "listing the tools".to_owned(), failure(&problem))?;
            return check_stdout(target, report);
        }
    };
    let (generated, left_out) = to_generate(target, &tools, plan)?;

    let is_alone = files.is_empty() && plan.generate.is_empty() && plan.snapshot.is_none();
    let called = cases.iter().filter_map(|(_, case)| case.as_ref().ok()?.as_ref()).flat_map(|case| &case.calls);
    let named: Vec<&Tool> =
        called.filter_map(|step| target.find(&tools, &step.tool)).chain(generated.clone()).collect();
    let is_whole = (files.is_empty() && plan.generate.is_empty()) || !left_out.is_empty();
    for tool in tools.iter().filter(|tool| is_whole || named.iter().any(|own| std::ptr::eq(*own, *tool))) {
        let (name, judgement) = (format!("schemas of {}", tool.name), lint::judge(tool, &tools, &plan.skipped_rules));
        if plan.lint || is_alone {
            report.add("lint", name, judgement)?;
        } else if judgement.verdict == Verdict::Failed && target.server.is_some() {
            listener(&name, &Judgement { verdict: Verdict::Warning, ..judgement })?;
        }
    }
    if let Some(file) = &plan.snapshot {
        let judgement = snapshot::judge(&tools, file, plan.updates_snapshot, target.warn);
        report.add("snapshot", "the tool list".to_owned(), judgement.unwrap_or_else(|error| failure(&error)))?;
    }
    let runner = Runner { host, target, tools: &tools, plan, time_limit: plan.time_limit, cancel };
    for (file, case) in cases.into_iter().take_while(|_| !cancel.is_cancelled()) {
        let problems = match case {
            Ok(Some(case)) => runner.run(&case).await,
            Ok(None) => test_saved_tool(file, &runner).await,
            Err(error) => Err(error),
        };
        let name = file.display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
        let judgement = problems.map_or_else(|error| failure(&error), Judgement::of);
        report.add("case", name.trim_start_matches("./").to_owned(), judgement)?;
    }
    let runner = Runner { time_limit: plan.time_limit.or(Some(Duration::from_mins(1))), ..runner };
    if generated.is_empty() && !plan.generate.is_empty() {
        let problem =
            "No tool says that it only reads, so none was called. Add readOnlyHint, or name them in --generate.";
        report.add("run", "the generated inputs".to_owned(), Judgement::saying(Verdict::Unproven, problem))?;
    }
    let name_of = |tool: &Tool| format!("{} with generated inputs", tool.name);
    for tool in generated.into_iter().take_while(|_| !cancel.is_cancelled()) {
        report.add("generated", name_of(tool), explore(tool, &runner).await.unwrap_or_else(|error| failure(&error)))?;
    }
    for tool in left_out {
        let reason = "It does not say that it only reads. To have it called, name it in --generate.";
        report.add("generated", name_of(tool), Judgement::saying(Verdict::Skipped, reason))?;
    }
    if cancel.is_cancelled() {
        report.add("run", "the whole run".to_owned(), Judgement::saying(Verdict::Failed, "It was interrupted."))?;
    }
    check_stdout(target, report)
}

fn failure(error: &anyhow::Error) -> Judgement {
    Judgement::saying(Verdict::Failed, format!("{error:#}"))
}

/// Returns the tools to call, and those that `all` leaves out.
fn to_generate<'t>(
    target: &Target,
    tools: &'t [Tool],
    plan: &Plan,
) -> Result<(Vec<&'t Tool>, Vec<&'t Tool>), PlanError> {
    if let Some(stray) = plan.examples.iter().find(|example| !tools.iter().any(|tool| example.fits(tool))) {
        return Err(PlanError::Example(stray.key.clone()));
    }
    let (all, others): (Vec<_>, Vec<_>) =
        plan.generate.iter().partition(|name| *name == ALL && target.find(tools, name).is_none());
    let find = |name: &String| target.find(tools, name).ok_or_else(|| PlanError::Tool(name.clone()));
    let named: Vec<&Tool> = others.into_iter().map(find).collect::<Result<_, _>>()?;
    if all.is_empty() {
        return Ok((named, Vec::new()));
    }
    Ok(tools.iter().partition(|tool| tool.only_reads || named.iter().any(|own| std::ptr::eq(*own, *tool))))
}

fn check_stdout(target: &Target, mut report: Report) -> Result<Report> {
    let lines = target.server.as_ref().map(|server| server.observer.stray_lines()).unwrap_or_default();
    if !lines.is_empty() {
        let problem = "It wrote to stdout, which is only for messages. Log to stderr instead. It wrote:".to_owned();
        let lines = [problem].into_iter().chain(lines.into_iter().map(|line| format!("  {}", target.shown(line))));
        report.add("run", "the server's stdout".to_owned(), Judgement::of(lines.collect()))?;
    }
    Ok(report)
}

fn find_all_cases(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let advice = "Name a case, or a folder of them";
        let found = find_cases(path).with_context(|| format!("Cannot read {}. {advice}", path.display()))?;
        ensure!(!found.is_empty(), "{} holds no .json or .jsonc file. {advice}.", path.display());
        files.extend(found);
    }
    Ok(files)
}

fn find_cases(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            found.extend(find_cases(&entry.path())?);
        } else if entry.path().extension().is_some_and(|extension| {
            extension == "json" || extension == "jsonc" || (extension == "js" && path.ends_with("toolbox"))
        }) {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

/// `None` for a saved tool.
fn read_case(file: &Path, target: &Target) -> Result<Option<Case>> {
    if file.extension().is_some_and(|extension| extension == "js") {
        return Ok(None);
    }
    let text = helve_workspace::read_input(fs::File::open(file)?, "the case", target.warn)?;
    ensure!(!text.trim().is_empty(), "The file is empty. Write a case in it, as in schemas/tool-test.json.");
    let case: Case = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .context("This is not a valid case (see schemas/tool-test.json)")?;
    ensure!(!case.calls.is_empty(), "The case makes no call. Add one to `calls`.");
    Ok(Some(case))
}

async fn test_saved_tool(file: &Path, runner: &Runner<'_>) -> Result<Vec<String>> {
    let toolbox = runner.host.workspace().first_root().join(helve_toolbox::FOLDER);
    ensure!(
        helve_workspace::real_path(file).parent() == Some(&toolbox),
        "A saved tool must be in {}.",
        toolbox.display()
    );
    let arguments =
        [("name".to_owned(), file.file_stem().unwrap_or_default().to_string_lossy().into())].into_iter().collect();
    let how_to_be_asked = "call test_tool in a terminal";
    let caller = Caller { allowed: runner.plan.allowed, how_to_be_asked, ..Caller::default() };
    let outcome = runner.target.gate.call(caller, helve_toolbox::TestTool::NAME, arguments, runner.cancel).await;
    Ok(outcome.is_error().then_some(outcome.output.text).into_iter().collect())
}
