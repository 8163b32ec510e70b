use std::path::PathBuf;
use std::time::Duration;

use helve_gate::Allowed;
use regex::Regex;

use crate::example::Example;

/// What to test.
pub struct Plan {
    /// Case files, saved tools, and folders of them.
    pub paths: Vec<PathBuf>,
    /// Schema lints count as tests. They also do when there is nothing else to run.
    pub lint: bool,
    /// The names of lint rules that are off.
    pub skipped_rules: Vec<String>,
    /// The tools to call with generated inputs. `all` stands for those that only read.
    pub generate: Vec<String>,
    pub examples: Vec<Example>,
    /// An error whose message one of these matches is deliberate.
    pub refusals: Vec<Regex>,
    pub seed: u64,
    /// The folder in which a generated input that fails is saved as a case.
    pub out: PathBuf,
    /// The file with the tool list that callers rely on.
    pub snapshot: Option<PathBuf>,
    pub updates_snapshot: bool,
    /// Warnings and undecided errors fail.
    pub is_strict: bool,
    /// For each call.
    pub time_limit: Option<Duration>,
    pub allowed: Allowed,
}
