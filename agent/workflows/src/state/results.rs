//! Which tests a command has run, and how each ended.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use helve_workspace::Digest;
use serde::{Deserialize, Serialize};

const MAX_NAMED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passed,
    Failed,
    Skipped,
    /// Not a test, but a file or package whose tests could not be loaded.
    Broken,
}

/// Tests of one name may be in several of these.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TestResults {
    pub(crate) passed: BTreeSet<String>,
    pub(crate) failed: BTreeSet<String>,
    pub(crate) skipped: BTreeSet<String>,
    pub(crate) broken: BTreeSet<String>,
    /// The text of each test that stands in a product file, and that fails or has reproduced a bug.
    #[serde(default)]
    pub(crate) texts: BTreeMap<String, Digest>,
}

impl FromIterator<(String, Outcome)> for TestResults {
    fn from_iter<I: IntoIterator<Item = (String, Outcome)>>(tests: I) -> Self {
        let mut results = Self::default();
        for (name, outcome) in tests {
            let names = match outcome {
                Outcome::Passed => &mut results.passed,
                Outcome::Failed => &mut results.failed,
                Outcome::Skipped => &mut results.skipped,
                Outcome::Broken => &mut results.broken,
            };
            names.insert(name);
        }
        results
    }
}

impl TestResults {
    pub(crate) fn extend(&mut self, more: Self) {
        self.passed.extend(more.passed);
        self.failed.extend(more.failed);
        self.skipped.extend(more.skipped);
        self.broken.extend(more.broken);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_outcome().iter().all(|(_, names)| names.is_empty())
    }

    /// Some test has passed, and none has gone wrong.
    pub(crate) fn are_good(&self) -> bool {
        !self.passed.is_empty() && self.failed.is_empty() && self.broken.is_empty()
    }

    pub(crate) fn by_outcome(&self) -> [(&'static str, &BTreeSet<String>); 4] {
        [("failed", &self.failed), ("not loaded", &self.broken), ("skipped", &self.skipped), ("passed", &self.passed)]
    }

    /// Says what became of those of `names` that have not passed. `None` if all have.
    pub(crate) fn not_passed<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Option<String> {
        let fate = |name: &'a String| match () {
            () if self.failed.contains(name) => Some(format!("{name} fails")),
            () if self.passed.contains(name) => None,
            () if self.skipped.contains(name) => Some(format!("{name} is skipped")),
            () => Some(format!("{name} did not run")),
        };
        Some(listed(names.into_iter().filter_map(fate))).filter(|fates| !fates.is_empty())
    }
}

/// The first few, and how many more there are.
pub(crate) fn listed(items: impl Iterator<Item = String>) -> String {
    helve_wording::listed(items, MAX_NAMED)
}

impl fmt::Display for TestResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.by_outcome().into_iter().filter(|(_, names)| !names.is_empty());
        let counts: Vec<String> = counts.map(|(outcome, names)| format!("{} {outcome}", names.len())).collect();
        if counts.is_empty() { f.write_str("no test ran") } else { write!(f, "tests: {}", counts.join(", ")) }
    }
}
