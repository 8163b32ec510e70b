use std::path::PathBuf;

use crate::{Task, Wordings};

/// Measures how well a model works with Helve.
///
/// Exits with 0 if the model passes 9 of 10 runs of every task, 3 if it does not, and 1 if it cannot be measured.
#[derive(clap::Parser)]
#[command(name = "helve-bench", max_term_width = 100, group = clap::ArgGroup::new("bug_sets").multiple(true))]
pub struct Options {
    /// A provider in your Helve settings [default: the one that `helve run` would use]
    #[arg(long, value_name = "NAME", conflicts_with = "base_url")]
    pub(crate) provider: Option<String>,
    /// The root of an OpenAI-compatible API, whose key is in the variable `HELVE_API_KEY`
    #[arg(long, value_name = "URL")]
    pub(crate) base_url: Option<String>,
    /// The model to measure
    #[arg(long)]
    pub(crate) model: Option<String>,
    /// The tasks to run [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) tasks: Vec<Task>,
    /// Fix the bugs of this file of Python or JavaScript, in the format of `HumanEvalFix`, in place of the tasks
    #[arg(long, value_name = "FILE", group = "bug_sets", conflicts_with = "tasks")]
    pub(crate) bugs: Vec<PathBuf>,
    /// Fix the bugs of six small projects, in place of the tasks
    #[arg(long, group = "bug_sets", conflicts_with = "tasks")]
    pub(crate) repositories: bool,
    /// Make a bug's test the agent's check, and attach the file that the request names
    #[arg(long, requires = "bug_sets")]
    pub(crate) with_check: bool,
    /// Give the bugs to this aider program, and not to Helve
    #[arg(long, value_name = "FILE", requires_all = ["bug_sets", "base_url", "model"])]
    pub(crate) aider: Option<PathBuf>,
    /// Runs of each task, or bugs of each file
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub(crate) runs: u32,
    /// The first run's seed, or the first bug's place in the order; each further run takes the next
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub(crate) seed: u32,
    /// Which wordings of the requests to use, and which bugs of --bugs
    #[arg(long, visible_alias = "part", value_name = "SET", default_value = "held-out")]
    pub(crate) wordings: Wordings,
    /// Give up on a run after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    pub(crate) time_limit: u64,
    /// Where to write each run, as a line of JSON
    #[arg(long, value_name = "FILE", default_value = "helve-bench.jsonl")]
    pub(crate) transcripts: PathBuf,
    /// The settings to take providers and models from [default: your config.jsonc]
    #[arg(long, value_name = "FILE")]
    pub(crate) settings: Option<PathBuf>,
    /// The binary to run
    #[arg(long, value_name = "FILE", default_value = "helve")]
    pub(crate) helve: PathBuf,
    /// More flags for `helve run`, such as --effort high
    #[arg(last = true, value_name = "FLAGS")]
    pub(crate) flags: Vec<String>,
}
