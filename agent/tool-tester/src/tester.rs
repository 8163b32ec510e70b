//! Runs everything that a `Plan` asks for.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use helve_gate::{Allowed, Caller, Tool, ToolSpec};
use helve_host::Host;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::case::Case;
use crate::report::{Listener, Report, Verdict};
use crate::runner::Runner;
use crate::target::Target;
use crate::{generate, lint};

/// Generation for a tool stops after this many failures, or after fewer crashes and hangs, which are slow.
const MAX_FINDINGS: usize = 10;
const MAX_BREAKDOWNS: usize = 3;

/// What to test.
pub struct Plan {
    /// Case files, saved tools, and folders of them.
    pub paths: Vec<PathBuf>,
    /// Schema lints count as tests. They also do when there is nothing else to run.
    pub lint: bool,
    /// The tools to call with generated inputs.
    pub generate: Vec<String>,
    pub seed: u64,
    /// The folder in which a generated input that fails is saved as a case.
    pub out: PathBuf,
    /// For each call.
    pub time_limit: Option<Duration>,
    pub allowed: Allowed,
}

#[derive(Debug, thiserror::Error)]
#[error("There is no tool \"{0}\" to generate calls for. See `helve tools list`.")]
pub struct UnknownTool(String);

/// A test that fails is in the report. An error means that the plan could not be run.
pub async fn run(
    host: &Host,
    target: &Target,
    plan: &Plan,
    listener: Listener,
    cancel: &CancellationToken,
) -> Result<Report> {
    let mut files = Vec::new();
    for path in &plan.paths {
        let found = find_cases(path)
            .with_context(|| format!("Cannot read {}. Name a case, or a folder of them", path.display()))?;
        ensure!(
            !found.is_empty(),
            "{} holds no .json or .jsonc file. Name a case, or a folder of them.",
            path.display()
        );
        files.extend(found);
    }
    let needs_list = target.server.is_some() || plan.lint || !plan.generate.is_empty();
    let mut report = Report::new(listener);
    let tools = match if needs_list { target.tools(cancel).await } else { Ok(Vec::new()) } {
        Ok(tools) => tools,
        Err(problem) => {
            report.add("run", "listing the tools".to_owned(), vec![format!("{problem:#}")])?;
            return Ok(report);
        }
    };
    let named = |name: &String| {
        let found = tools.iter().find(|spec| spec.name == target.full_name(name));
        found.ok_or_else(|| UnknownTool(name.clone()))
    };
    let generated: Vec<&ToolSpec> = plan.generate.iter().map(named).collect::<Result<_, _>>()?;

    for spec in &tools {
        let name = format!("schemas of {}", target.own_name(&spec.name));
        let findings = lint::findings(spec);
        if plan.lint || (files.is_empty() && generated.is_empty()) {
            report.add("lint", name, findings)?;
        } else if !findings.is_empty() && target.server.is_some() {
            listener(Verdict::Warning, &name, &findings)?;
        }
    }
    let runner = Runner { host, target, allows_commands: plan.allowed.commands, time_limit: plan.time_limit, cancel };
    for file in files.iter().take_while(|_| !cancel.is_cancelled()) {
        let problems = run_file(file, &runner, plan.allowed).await.unwrap_or_else(|error| vec![format!("{error:#}")]);
        report.add("case", file.display().to_string(), problems)?;
    }
    let runner = Runner { time_limit: plan.time_limit.or(Some(Duration::from_mins(1))), ..runner };
    for spec in generated.into_iter().take_while(|_| !cancel.is_cancelled()) {
        let (count, problems) =
            try_inputs(spec, &runner, plan).await.unwrap_or_else(|error| (0, vec![format!("{error:#}")]));
        report.add("generated", format!("{} with {count} generated inputs", target.own_name(&spec.name)), problems)?;
    }
    if cancel.is_cancelled() {
        report.add("run", "the whole run".to_owned(), vec!["It was interrupted.".to_owned()])?;
    }
    Ok(report)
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

/// Returns each way in which it failed.
async fn run_file(file: &Path, runner: &Runner<'_>, allowed: Allowed) -> Result<Vec<String>> {
    if file.extension().is_some_and(|extension| extension == "js") {
        let toolbox = runner.host.workspace().first_root().join(helve_toolbox::FOLDER);
        ensure!(
            helve_workspace::real_path(file).parent() == Some(&toolbox),
            "A saved tool must be in {}.",
            toolbox.display()
        );
        let arguments =
            [("name".to_owned(), file.file_stem().unwrap_or_default().to_string_lossy().into())].into_iter().collect();
        let caller = Caller { allowed, how_to_be_asked: "call test_tool in a terminal", ..Caller::default() };
        let outcome = runner.target.gate.call(caller, helve_toolbox::TestTool::NAME, arguments, runner.cancel).await;
        return Ok(outcome.is_error().then_some(outcome.output.text).into_iter().collect());
    }
    let text = helve_workspace::read_input(fs::File::open(file)?, "the case", runner.target.warn)?;
    ensure!(!text.trim().is_empty(), "The file is empty. Write a case in it, as in schemas/tool-test.json.");
    let case: Case = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .context("This is not a valid case (see schemas/tool-test.json)")?;
    ensure!(!case.calls.is_empty(), "The case makes no call. Add one to `calls`.");
    Ok(runner.run(&case).await?.problems)
}

/// Returns the number of inputs tried, and the failures. Each input runs as a case, which is saved if it fails.
async fn try_inputs(spec: &ToolSpec, runner: &Runner<'_>, plan: &Plan) -> Result<(usize, Vec<String>)> {
    let schema = Value::Object((*spec.input_schema).clone());
    let tool = runner.target.own_name(&spec.name);
    let validator =
        jsonschema::validator_for(&schema).map_err(|error| anyhow::anyhow!("Its schema is not valid: {error}"))?;
    let mut findings = Vec::new();
    let mut breakdowns = 0;
    let mut count = 0;
    let inputs = generate::inputs(&schema, &validator, plan.seed);
    if !inputs.iter().any(|input| input.is_valid) {
        findings.push("No valid input could be made. Give `examples` beside each `pattern`.".to_owned());
    }
    for input in inputs {
        if findings.len() == MAX_FINDINGS || breakdowns == MAX_BREAKDOWNS || runner.cancel.is_cancelled() {
            break;
        }
        count += 1;
        let (kind, expect) =
            if input.is_valid { ("valid", json!({ "mayFail": true })) } else { ("invalid", json!({ "error": true })) };
        let description = format!("Generated with seed {}: {kind} input, with {}.", plan.seed, input.about);
        let call = json!({ "tool": tool, "arguments": input.arguments, "expect": expect });
        let case = json!({ "description": description, "calls": [call], "anyFiles": true });
        let run = runner.run(&serde_json::from_value(case.clone())?).await?;
        let Some(problem) = run.problems.first() else { continue };
        breakdowns += usize::from(run.broke_down);
        let file = plan.out.join(format!("{tool}-{}-{count}.json", plan.seed));
        let saving = fs::create_dir_all(&plan.out).and_then(|()| fs::write(&file, format!("{case:#}\n")));
        saving.with_context(|| format!("Cannot write {}. Choose another folder with --out", file.display()))?;
        let what = if run.broke_down || input.is_valid { problem } else { "it was accepted" };
        findings.push(format!("{kind} input ({}): {what}\n  saved as {}", input.about, file.display()));
    }
    ensure!(!runner.cancel.is_cancelled(), "It was interrupted.");
    Ok((count, findings))
}
