//! Gives a model small tasks through the real `helve` binary, and judges the files and the answer that come of it.

mod attempt;
mod dice;
mod helve;
mod judge;
mod report;
mod scratch;
mod settings;
mod task;
mod tasks;

use std::fs::{self, File};
use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::attempt::Attempt;
use crate::helve::Helve;
pub use crate::judge::Failure;
pub use crate::report::Report;
pub use crate::task::{Instance, Task, Wordings};
pub use crate::tasks::TASKS;

/// Measures how well a model works with Helve.
///
/// Exits with 0 if the model passes 9 of 10 runs of every task, 3 if it does not, and 1 if it cannot be measured.
#[derive(clap::Parser)]
#[command(name = "helve-bench", max_term_width = 100)]
pub struct Options {
    /// A provider in your Helve settings [default: the one that `helve run` would use]
    #[arg(long, value_name = "NAME", conflicts_with = "base_url")]
    provider: Option<String>,
    /// The root of an OpenAI-compatible API, whose key is in the variable `HELVE_API_KEY`
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model to measure
    #[arg(long)]
    model: Option<String>,
    /// The tasks to run [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tasks: Vec<Task>,
    /// Runs of each task
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    runs: u32,
    /// The first run's seed; each further run takes the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// How the requests are worded
    #[arg(long, value_name = "SET", default_value = "held-out")]
    wordings: Wordings,
    /// Give up on a run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    time_limit: u64,
    /// Where to write each run, as a line of JSON
    #[arg(long, value_name = "FILE", default_value = "helve-bench.jsonl")]
    transcripts: PathBuf,
    /// The settings to take providers and models from [default: your config.jsonc]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The binary to run
    #[arg(long, value_name = "FILE", default_value = "helve")]
    helve: PathBuf,
    /// More flags for `helve run`, such as --effort high
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

/// Ctrl-C ends it early, with the runs so far.
pub async fn run(options: &Options) -> Result<Report> {
    let tasks = TASKS.iter().filter(|task| options.tasks.is_empty() || options.tasks.contains(task));
    let tasks: Vec<&Task> = tasks.collect();
    let helve = Helve::new(options)?;
    helve.check_programs(&tasks).await?;
    let mut transcripts = Transcripts::create(options.transcripts.clone())?;
    let mut report = Report::new(&tasks, options);
    let progress = progress_bar(tasks.len() as u64 * u64::from(options.runs))?;

    // Round by round, so that an early end has still seen every task.
    let seeds = (0..options.runs).map(|run| u64::from(options.seed) + u64::from(run));
    for (seed, task) in seeds.flat_map(|seed| tasks.iter().map(move |task| (seed, task))) {
        progress.set_message(format!("{} passed · {} {seed}", report.passes(), task.name));
        let attempt = tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => break,
            attempt = Attempt::make(&helve, task, seed, options.wordings) => attempt?,
        };
        // It says nothing of the model, and Helve has already tried again where that can help.
        if attempt.failure == Some(Failure::ServiceError) {
            ensure!(progress.position() > 0, "{}", attempt.answer);
            report.stop(&attempt.answer);
            break;
        }
        transcripts.add(&attempt)?;
        report.add(&attempt);
        progress.suspend(|| writeln!(stderr(), "{attempt}"))?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(report)
}

fn progress_bar(runs: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} · {elapsed} · {wide_msg}")?;
    let bar = ProgressBar::new(runs).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_secs(1));
    Ok(bar)
}

struct Transcripts {
    path: PathBuf,
    file: File,
}

impl Transcripts {
    /// It is added to, since earlier runs may have cost hours.
    fn create(path: PathBuf) -> Result<Self> {
        let opened = fs::OpenOptions::new().create(true).append(true).open(&path);
        let failed = || format!("{} cannot be written. Name another file with --transcripts", path.display());
        Ok(Self { file: opened.with_context(failed)?, path })
    }

    fn add(&mut self, attempt: &Attempt) -> Result<()> {
        let line = format!("{}\n", serde_json::to_string(attempt)?);
        self.file.write_all(line.as_bytes()).with_context(|| format!("{} cannot be written", self.path.display()))
    }
}
