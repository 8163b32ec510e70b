//! `helve tools test`: case files, saved tools' own tests, schema lints and generated inputs.

pub(crate) mod case;
mod generate;
mod lint;
mod results;
mod scratch;
mod subject;
mod tree;

use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use helve_gate::{Allowed, Caller, Gate, Outcome, ToolSpec};
use helve_host::Host;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::case::Case;
use self::results::Results;
use self::scratch::Runner;
pub(crate) use self::subject::Subject;
use crate::exit::{Exit, UsageError};
use crate::{input, terminal};

/// A tool that fails this often has shown enough, and each hang takes a while.
const MAX_FINDINGS: usize = 10;
const MAX_BREAKDOWNS: usize = 3;

#[derive(clap::Args)]
pub(crate) struct Arguments {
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
    pub(crate) timeout: Option<NonZeroU32>,
    #[arg(long, value_name = "FILE", help = "Also write the results as JUnit XML")]
    junit: Option<PathBuf>,
}

pub(crate) async fn run(
    host: &Host,
    subject: &Subject,
    arguments: Arguments,
    allowed: Allowed,
    cancel: &CancellationToken,
) -> Result<Exit> {
    let mut files = Vec::new();
    for path in &arguments.paths {
        let found = find_cases(path)
            .with_context(|| format!("Cannot read {}. Name a case, or a folder of them", path.display()))?;
        ensure!(
            !found.is_empty(),
            "{} holds no .json or .jsonc file. Name a case, or a folder of them.",
            path.display()
        );
        files.extend(found);
    }
    let needs_list = subject.server.is_some() || arguments.lint || !arguments.generate.is_empty();
    let mut results = Results::new();
    let tools = match if needs_list { subject.tools(cancel).await } else { Ok(Vec::new()) } {
        Ok(tools) => tools,
        Err(problem) => {
            results.add("run", "listing the tools".to_owned(), vec![format!("{problem:#}")])?;
            return conclude(&results, arguments.junit.as_deref());
        }
    };
    let named = |name: &String| {
        let found = tools.iter().find(|spec| spec.name == subject.full_name(name));
        found.ok_or_else(|| {
            UsageError(format!("There is no tool \"{name}\" to generate calls for. See `helve tools list`."))
        })
    };
    let generated: Vec<&ToolSpec> = arguments.generate.iter().map(named).collect::<Result<_, _>>()?;

    for spec in &tools {
        let (name, findings) = (format!("schemas of {}", subject.own_name(&spec.name)), lint::findings(spec));
        if arguments.lint || (files.is_empty() && generated.is_empty()) {
            results.add("lint", name, findings)?;
        } else if !findings.is_empty() && subject.server.is_some() {
            results::show("warn", &name, &findings)?;
        }
    }
    let time_limit = arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into()));
    let runner = Runner { host, subject, allows_commands: allowed.commands, time_limit, cancel };
    for file in files.iter().take_while(|_| !cancel.is_cancelled()) {
        let problems = run_file(file, &runner, allowed).await.unwrap_or_else(|error| vec![format!("{error:#}")]);
        results.add("case", file.display().to_string(), problems)?;
    }
    let runner = Runner { time_limit: time_limit.or(Some(Duration::from_mins(1))), ..runner };
    for spec in generated.into_iter().take_while(|_| !cancel.is_cancelled()) {
        let (count, problems) =
            try_inputs(spec, &runner, &arguments).await.unwrap_or_else(|error| (0, vec![format!("{error:#}")]));
        results.add(
            "generated",
            format!("{} with {count} generated inputs", subject.own_name(&spec.name)),
            problems,
        )?;
    }
    if cancel.is_cancelled() {
        results.add("run", "the whole run".to_owned(), vec!["It was interrupted.".to_owned()])?;
    }
    conclude(&results, arguments.junit.as_deref())
}

fn conclude(results: &Results, junit: Option<&Path>) -> Result<Exit> {
    terminal::print(&results.summary())?;
    if let Some(file) = junit {
        fs::write(file, results.junit())
            .with_context(|| format!("Cannot write {}. Check its folder", file.display()))?;
    }
    Ok(if results.failed() == 0 { Exit::Success } else { Exit::Failed })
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
        let name =
            [("name".to_owned(), file.file_stem().unwrap_or_default().to_string_lossy().into())].into_iter().collect();
        let caller = Caller { allowed, how_to_be_asked: "call test_tool in a terminal", ..Caller::default() };
        let outcome = runner.subject.gate.call(caller, helve_toolbox::TEST_TOOL, name, runner.cancel).await;
        return Ok(outcome.is_error().then_some(outcome.output.text).into_iter().collect());
    }
    let text = input::read_text(fs::File::open(file)?, "the case")?;
    ensure!(!text.trim().is_empty(), "The file is empty. Write a case in it, as in schemas/tool-test.json.");
    let case: Case = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .context("This is not a valid case (see schemas/tool-test.json)")?;
    ensure!(!case.calls.is_empty(), "The case makes no call. Add one to `calls`.");
    Ok(runner.run(&case).await?.problems)
}

/// Each input is run as the very case that is saved if it fails.
async fn try_inputs(spec: &ToolSpec, runner: &Runner<'_>, arguments: &Arguments) -> Result<(usize, Vec<String>)> {
    let (schema, tool) = (Value::Object((*spec.input_schema).clone()), runner.subject.own_name(&spec.name));
    let validator =
        jsonschema::validator_for(&schema).map_err(|error| anyhow::anyhow!("Its schema is not valid: {error}"))?;
    let (mut findings, mut breakdowns, mut count) = (Vec::new(), 0, 0);
    let inputs = generate::inputs(&schema, &validator, arguments.seed);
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
        let description = format!("Generated with seed {}: {kind} input, with {}.", arguments.seed, input.about);
        let call = json!({ "tool": tool, "arguments": input.arguments, "expect": expect });
        let case = json!({ "description": description, "calls": [call], "anyFiles": true });
        let run = runner.run(&serde_json::from_value(case.clone())?).await?;
        let Some(problem) = run.problems.first() else { continue };
        breakdowns += usize::from(run.broke_down);
        let file = arguments.out.join(format!("{tool}-{}-{count}.json", arguments.seed));
        let saving = fs::create_dir_all(&arguments.out).and_then(|()| fs::write(&file, format!("{case:#}\n")));
        saving.with_context(|| format!("Cannot write {}. Choose another folder with --out", file.display()))?;
        let what = if run.broke_down || input.is_valid { problem } else { "it was accepted" };
        findings.push(format!("{kind} input ({}): {what}\n  saved as {}", input.about, file.display()));
    }
    ensure!(!runner.cancel.is_cancelled(), "It was interrupted.");
    Ok((count, findings))
}

/// How a result falls short of its tool's `outputSchema`, as the end of a sentence.
pub(crate) fn check_output(gate: &Gate, tool: &str, outcome: &Outcome) -> Option<String> {
    let schema = gate.registry().spec(tool).ok()?.output_schema.clone().filter(|_| !outcome.is_error())?;
    let Some(result) = &outcome.output.structured else {
        return Some("it has an outputSchema, and gave no structuredContent".to_owned());
    };
    match jsonschema::validator_for(&Value::Object((*schema).clone())) {
        Ok(validator) => validator.validate(result).err().map(|error| {
            format!("its result breaks its outputSchema at \"{}\": {:.300}", error.instance_path(), error.to_string())
        }),
        Err(error) => Some(format!("its outputSchema is not valid: {:.300}", error.to_string())),
    }
}
