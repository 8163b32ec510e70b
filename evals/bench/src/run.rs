//! Runs every task, round by round.

use std::fs::{self, File};
use std::io::{Write, stderr};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::aider::Aider;
use crate::attempt::Attempt;
use crate::case::Case;
use crate::helve::Helve;
use crate::{Failure, Options, Report, TASKS, bugs};

/// Ctrl-C ends it early, with the runs so far.
pub async fn run(options: &Options) -> Result<Report> {
    let rows = rows_of(options)?;
    let helve = Helve::new(options)?;
    let aider = options.aider.as_deref().map(|program| Aider { program, options });
    helve.check_programs(rows.iter().filter_map(|cases| cases.first())).await?;
    let mut transcripts = Transcripts::create(options.transcripts.clone())?;
    let mut report = Report::new(&rows, options);
    let progress = progress_bar(rows.iter().map(|cases| cases.len() as u64).sum())?;

    // One round at a time, so that an interrupted bench has still tried every task.
    for case in (0..options.runs as usize).flat_map(|round| rows.iter().filter_map(move |cases| cases.get(round))) {
        progress.set_message(format!("{} passed · {} {}", report.passes(), case.task, case.seed));
        let attempt = tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c() => break,
            attempt = Attempt::make(&helve, aider.as_ref(), case, options.wordings) => attempt?,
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

/// The cases of each row of the report.
fn rows_of(options: &Options) -> Result<Vec<Vec<Case>>> {
    let bugs = bugs::cases(options)?;
    if !bugs.is_empty() {
        ensure!(bugs.iter().all(|cases| !cases.is_empty()), "There are not that many bugs. Lower --seed.");
        return Ok(bugs);
    }
    let seeds = || (0..options.runs).map(|run| u64::from(options.seed) + u64::from(run));
    let tasks = TASKS.iter().filter(|task| options.tasks.is_empty() || options.tasks.contains(task));
    Ok(tasks.map(|task| seeds().map(|seed| Case::of(task, seed, options.wordings)).collect()).collect())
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
