//! Runs every task, round by round.

use std::fs::{self, File};
use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::attempt::Attempt;
use crate::helve::Helve;
use crate::{Failure, Options, Report, TASKS, Task};

/// Ctrl-C ends it early, with the runs so far.
pub async fn run(options: &Options) -> Result<Report> {
    let tasks = TASKS.iter().filter(|task| options.tasks.is_empty() || options.tasks.contains(task));
    let tasks: Vec<&Task> = tasks.collect();
    let helve = Helve::new(options)?;
    helve.check_programs(&tasks).await?;
    let mut transcripts = Transcripts::create(options.transcripts.clone())?;
    let mut report = Report::new(&tasks, options);
    let progress = progress_bar(tasks.len() as u64 * u64::from(options.runs))?;

    // One round at a time, so that an interrupted bench has still tried every task.
    let seeds = (0..options.runs).map(|run| u64::from(options.seed) + u64::from(run));
    for (seed, task) in seeds.flat_map(|seed| tasks.iter().map(move |task| (seed, task))) {
        progress.set_message(format!("{} passed · {} {seed}", report.passes(), task.name));
        let attempt = tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => break,
            attempt = Attempt::make(&helve, task, seed, options.wordings) => attempt?,
        };
        // A service error is not the model's fault, and Helve has already retried.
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
    /// Appends, since earlier runs may have taken hours.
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
