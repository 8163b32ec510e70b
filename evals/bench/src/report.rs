//! The table of results.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use crate::attempt::Attempt;
use crate::case::Case;
use crate::{Failure, Options};

pub struct Report {
    rows: Vec<Row>,
    total: Row,
    model: String,
    is_of_bugs: bool,
    transcripts: PathBuf,
    service_error: Option<String>,
}

#[derive(Default)]
struct Row {
    name: &'static str,
    runs_wanted: usize,
    runs: u32,
    passes: u32,
    false_successes: u32,
    malformed: u64,
    tokens: u64,
    seconds: f64,
    seconds_of_passes: f64,
    failures: BTreeMap<Failure, u32>,
}

impl Report {
    pub(crate) fn new(rows: &[Vec<Case>], options: &Options) -> Self {
        let row =
            |cases: &Vec<Case>| Some(Row { name: cases.first()?.task, runs_wanted: cases.len(), ..Row::default() });
        Self {
            rows: rows.iter().filter_map(row).collect(),
            total: Row { name: "all", ..Row::default() },
            model: "The model".to_owned(),
            is_of_bugs: rows.iter().flatten().any(|case| case.is_bug),
            transcripts: options.transcripts.clone(),
            service_error: None,
        }
    }

    pub(crate) fn add(&mut self, attempt: &Attempt) {
        if !attempt.model.is_empty() {
            self.model = attempt.model.escape_debug().to_string();
        }
        let own_row = self.rows.iter_mut().filter(|row| row.name == attempt.task);
        own_row.chain([&mut self.total]).for_each(|row| row.add(attempt));
    }

    pub(crate) fn stop(&mut self, service_error: &str) {
        self.service_error = Some(service_error.replace(char::is_control, " "));
    }

    pub(crate) fn passes(&self) -> u32 {
        self.total.passes
    }

    /// Bugs have no bar.
    pub fn meets_bar(&self) -> bool {
        self.is_whole() && (self.is_of_bugs || self.rows.iter().all(Row::meets_bar))
    }

    pub fn is_whole(&self) -> bool {
        self.rows.iter().all(|row| row.runs as usize >= row.runs_wanted)
    }
}

impl fmt::Display for Report {
    /// Tokens and seconds are for one run, on average.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nTask           Passed  Malformed  New tokens      Seconds  Failures")?;
        for row in self.rows.iter().chain([&self.total]).filter(|row| row.runs > 0) {
            writeln!(f, "{row}")?;
        }
        if let Some(error) = &self.service_error {
            writeln!(f, "\nThe service failed, and that run is not counted: {error}")?;
        }
        let short: Vec<&str> = self.rows.iter().filter(|row| !row.meets_bar()).map(|row| row.name).collect();
        let verdict = match &short[..] {
            _ if !self.is_whole() => "was not measured to the end".to_owned(),
            _ if self.is_of_bugs => self.total.describe_fixes(),
            [] if self.rows.iter().any(|row| row.runs < 10) => {
                "passed, but the bar of 9 in 10 takes ten runs of each task".to_owned()
            }
            [] => "meets the bar of 9 in 10 on each of these tasks".to_owned(),
            _ => format!("is below the bar of 9 in 10 on: {}", short.join(", ")),
        };
        writeln!(f, "\n{} {verdict}.\nEach run is a line of {}.", self.model, self.transcripts.display())
    }
}

impl Row {
    fn add(&mut self, attempt: &Attempt) {
        self.runs += 1;
        self.malformed += attempt.malformed;
        self.tokens += attempt.tokens;
        self.seconds += attempt.seconds;
        self.seconds_of_passes += attempt.failure.map_or(attempt.seconds, |_| 0.0);
        self.false_successes += u32::from(attempt.is_false_success);
        match attempt.failure {
            Some(failure) => *self.failures.entry(failure).or_default() += 1,
            None => self.passes += 1,
        }
    }

    fn describe_fixes(&self) -> String {
        let Self { runs, passes, false_successes, .. } = self;
        let [low, high] = wilson_interval(*passes, *runs).map(|share| share * 100.0);
        let [own, all] = [self.seconds_of_passes, self.seconds].map(|seconds| seconds / f64::from(*passes));
        let time = format!("\nA fix took {own:.0} s on average, and {all:.0} s with the time of the failures.");
        format!(
            "fixed {passes} of {runs}: {low:.0}% to {high:.0}% (Wilson, 95%).{}\nIt exited with 0 over a failing test in \
             {false_successes} of the runs",
            if *passes > 0 { &time } else { "" }
        )
    }

    fn meets_bar(&self) -> bool {
        self.passes * 10 >= self.runs * 9
    }
}

fn wilson_interval(passes: u32, runs: u32) -> [f64; 2] {
    const Z: f64 = 1.96;
    let (passes, runs) = (f64::from(passes), f64::from(runs));
    let spread = Z * (passes * (runs - passes) / runs + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|side| ((passes + Z * Z / 2.0 + side) / (runs + Z * Z)).clamp(0.0, 1.0))
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, runs, passes, malformed, .. } = self;
        let tokens = self.tokens / u64::from(*runs);
        let seconds = self.seconds / f64::from(*runs);
        let failures: Vec<String> =
            self.failures.iter().map(|(failure, count)| format!("{count} {}", failure.label())).collect();
        let passed = format!("{passes}/{runs}");
        let line =
            format!("{name:<12} {passed:>8} {malformed:>10} {tokens:>11} {seconds:>12.1}  {}", failures.join(", "));
        f.write_str(line.trim_end())
    }
}
