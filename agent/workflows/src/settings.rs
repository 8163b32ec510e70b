use std::path::{Path, PathBuf};

use helve_gate::PathRule;
use schemars::JsonSchema;
use serde::Deserialize;

/// Where a goal's agents may keep notes. Changing a note never makes evidence stale.
pub(crate) const NOTES_FOLDER: &str = ".helve/notes";
const USUAL_TEST_PATHS: &str = "test tests __tests__ spec e2e testdata test_* *_test.* *_spec.* *.test.* *.spec.* \
    *Test.* *Tests.* tests.* conftest.py";

/// Tester, Developer and Ultra.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct GoalSettings {
    /// Replies of all of a goal's agents together, each time that it is run. By default, 400.
    #[schemars(range(min = 1))]
    pub max_steps: Option<u32>,
    /// New tokens of all of a goal's agents together, each time that it is run. By default 2,000,000, and 0 is no
    /// limit.
    pub token_budget: Option<u64>,
    /// What Tester may change, written as in `.gitignore`. Left empty, the usual names of tests and their folders.
    pub test_paths: Vec<PathRule>,
    /// Where reports go: absolute, or below the workspace. By default, `.helve/reports`.
    pub report_folder: Option<PathBuf>,
    /// Whether Developer pushes its verified fixes and opens a draft pull request.
    pub pull_request: PullRequests,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PullRequests {
    #[default]
    Ask,
    Always,
    Never,
}

impl GoalSettings {
    pub(crate) fn max_steps(&self) -> u32 {
        self.max_steps.unwrap_or(400)
    }

    pub(crate) fn token_budget(&self) -> u64 {
        self.token_budget.unwrap_or(2_000_000)
    }

    pub(crate) fn test_paths(&self) -> Vec<PathRule> {
        let usual = || USUAL_TEST_PATHS.split(' ').filter_map(|path| path.to_owned().try_into().ok()).collect();
        if self.test_paths.is_empty() { usual() } else { self.test_paths.clone() }
    }

    pub(crate) fn report_folder(&self) -> PathBuf {
        let folder = self.report_folder.as_deref().filter(|folder| *folder != Path::new(""));
        match (folder.map(|folder| folder.strip_prefix("~")), std::env::home_dir()) {
            (Some(Ok(below)), Some(home)) => home.join(below),
            _ => folder.unwrap_or(Path::new(".helve/reports")).to_owned(),
        }
    }
}
