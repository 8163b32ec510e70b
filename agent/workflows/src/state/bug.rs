//! One bug, and when it counts as reproduced or as fixed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use helve_workspace::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EvidenceId, Ledger, Proof};

/// A command whose name contains one of these finds its tests by itself.
const RUNNERS: [&str; 7] = ["test", "spec", "jest", "mocha", "check", "tox", "phpunit"];
const RECIPES: [(&str, &str); 7] = [
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("make", "Makefile"),
    ("just", "justfile"),
    ("pytest", "pytest.ini"),
    ("tox", "tox.ini"),
];

/// It is never given to another bug in the same workspace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct BugId(u32);

impl BugId {
    pub(super) fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        text.trim().to_uppercase().strip_prefix("BUG-")?.parse().ok().map(Self)
    }
}

impl fmt::Display for BugId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BUG-{}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

/// A bug in the words of whoever found it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BugReport {
    pub(crate) title: String,
    pub(crate) area: String,
    pub(crate) severity: Severity,
    /// A command that fails for as long as the bug is there.
    pub(crate) reproduction: String,
    pub(crate) expected: String,
    pub(crate) actual: String,
    pub(crate) proposed_fix: String,
    /// Traces and screenshots.
    pub(crate) support: Vec<EvidenceId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Bug {
    pub(crate) id: BugId,
    pub(crate) report: BugReport,
    pub(crate) failure: Failure,
    /// The latest run of its reproduction.
    pub(crate) run: EvidenceId,
    pub(crate) fix: Option<Fix>,
    /// Another goal found it, so this one cannot withdraw it.
    pub(crate) is_inherited: bool,
    /// An earlier Developer has worked on it, and may have left its tests turned off.
    #[serde(default)]
    pub(crate) was_attempted: bool,
    /// Why it no longer counts.
    pub(crate) withdrawn: Option<String>,
}

/// The reproduction's failure before any fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) evidence: EvidenceId,
    product: Digest,
    /// The reproduction's own files. If one changes, a pass no longer proves a fix.
    pub(crate) pins: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fix {
    pub(crate) description: String,
    pub(crate) files: BTreeSet<String>,
    /// Its product files as they were just before it.
    #[serde(default)]
    pub(crate) before: BTreeMap<String, Option<Digest>>,
}

/// An open bug of the workspace that a Developer goal is not to fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct OtherBug {
    pub(crate) id: BugId,
    pub(crate) report: BugReport,
    pub(crate) failing_tests: BTreeSet<String>,
}

impl Failure {
    /// A command's own files are the tests and the goal's new files that it names, and its runner's configuration. If a
    /// test runner is given no file, all tests count.
    pub(super) fn of(evidence: EvidenceId, command: &str, ledger: &Ledger) -> Self {
        let words = words_of(command);
        let failed = failed_names(ledger, evidence);
        let files = ledger.files.iter();
        let mut own: Vec<_> = files
            .clone()
            .filter(|(path, file)| (file.is_test || ledger.has_created(path)) && names_file(command, path))
            .collect();
        own.extend(files.clone().filter(|(path, file)| file.is_test && names_file(&failed, path)));
        // A word such as `test` may match some file's name by chance.
        let has_certain = own.iter().any(|(path, _)| command.contains(*path) || names_file(&failed, path));
        if !has_certain && words.iter().any(|word| RUNNERS.iter().any(|runner| word.contains(runner))) {
            own.extend(files.clone().filter(|(_, file)| file.is_test));
        }
        own.extend(
            files.filter(|(path, _)| RECIPES.iter().any(|(runner, recipe)| words.contains(runner) && path == recipe)),
        );
        let pins = own.into_iter().map(|(path, file)| (path.clone(), file.digest)).collect();
        Self { evidence, product: ledger.files.product_fingerprint(), pins }
    }

    fn changed_pin(&self, ledger: &Ledger) -> Option<&String> {
        self.pins.iter().find(|(path, digest)| ledger.files.digest(path) != Some(**digest)).map(|(path, _)| path)
    }
}

impl Bug {
    /// It failed before, the product has changed, the reproduction has not, and the same tests pass now.
    pub(crate) fn check_fixed(&self, ledger: &Ledger) -> Result<(), String> {
        let before = ledger.tests_of(self.failure.evidence);
        let ran_before = before.into_iter().flat_map(|tests| tests.failed.iter().chain(&tests.passed));
        if let Some(path) = self.failure.changed_pin(ledger) {
            Err(format!("{path} has changed since its reproduction failed, so a pass proves nothing. Put it back."))
        } else if ledger.current(self.run).is_none_or(Proof::shows_failure) {
            Err(ledger.explain(self.run))
        } else if let Some(problem) = ledger.lacks(self.run, ran_before) {
            Err(problem + &ledger.quote(self.run))
        } else if let Some(test) = self.changed_test(ledger) {
            Err(format!("the test {test} has changed since it failed, so a pass proves nothing. Put it back."))
        } else if !ledger.passes(self.run) {
            Err(ledger.explain(self.run))
        } else if ledger.files.product_fingerprint() == self.failure.product {
            Err("its reproduction passes, though the product code is as it was when it failed. Find the cause.".into())
        } else if self.fix.is_none() {
            Err("its reproduction passes. Say what the cause and the fix were with record_fix.".to_owned())
        } else {
            Ok(())
        }
    }

    fn changed_test<'a>(&self, ledger: &'a Ledger) -> Option<&'a String> {
        let (before, now) = (ledger.tests_of(self.failure.evidence)?, ledger.tests_of(self.run)?);
        before
            .texts
            .iter()
            .find(|(test, text)| before.failed.contains(*test) && now.texts.get(*test) != Some(text))
            .map(|(test, _)| test)
    }

    pub(crate) fn is_reproduced(&self, ledger: &Ledger) -> bool {
        ledger.current(self.run).is_some_and(Proof::shows_failure)
    }

    /// The files of its reproduction that are particular to it: those that its command or its failing tests name.
    pub(crate) fn own_files(&self, ledger: &Ledger) -> impl Iterator<Item = &String> {
        let names = format!("{} {}", self.report.reproduction, failed_names(ledger, self.failure.evidence));
        self.failure.pins.keys().filter(move |path| names_file(&names, path))
    }

    /// Whether a file of its fix is again as it was before that, or before its goal.
    pub(crate) fn is_undone(&self, ledger: &Ledger, digest_now: &dyn Fn(&str) -> Option<Digest>) -> bool {
        let Some(fix) = &self.fix else { return false };
        let original = |path: &String| ledger.edits.iter().find(|edit| edit.path == *path && !edit.is_test);
        fix.files.iter().filter_map(original).any(|edit| {
            let now = digest_now(&edit.path);
            now == edit.before || fix.before.get(&edit.path) == Some(&now)
        })
    }

    /// Its reproduction passes before Developer has changed anything.
    pub(super) fn is_gone(&self, ledger: &Ledger) -> bool {
        let failed = ledger.tests_of(self.failure.evidence).into_iter().flat_map(|tests| &tests.failed);
        ledger.get(self.run).is_some_and(|evidence| evidence.proof.has_passed())
            && !(self.was_attempted && ledger.lacks(self.run, failed).is_some())
    }

    /// A copy for another goal, whose ledger gets its evidence.
    pub(crate) fn inherited(&self, from: &Ledger, into: &mut Ledger) -> Self {
        let mut bug = Self { is_inherited: true, ..self.clone() };
        bug.failure.evidence = into.adopt(from, self.failure.evidence);
        bug.run = bug.failure.evidence;
        bug.report.support.iter_mut().for_each(|id| *id = into.adopt(from, *id));
        bug
    }

    pub(crate) fn as_other(&self, ledger: &Ledger) -> OtherBug {
        let failing_tests =
            ledger.tests_of(self.failure.evidence).map(|tests| tests.failed.clone()).unwrap_or_default();
        OtherBug { id: self.id, report: BugReport { support: Vec::new(), ..self.report.clone() }, failing_tests }
    }

    /// Takes the latest run as the failure before the fix, if it failed.
    pub(super) fn renew_failure(&mut self, ledger: &Ledger) {
        if self.is_reproduced(ledger) {
            self.failure = Failure::of(self.run, &self.report.reproduction, ledger);
        }
    }
}

fn failed_names(ledger: &Ledger, run: EvidenceId) -> String {
    ledger.tests_of(run).into_iter().flat_map(|tests| &tests.failed).flat_map(|name| [name, " "]).collect()
}

fn words_of(command: &str) -> BTreeSet<&str> {
    command.split(|c: char| !(c.is_alphanumeric() || "_-".contains(c))).collect()
}

/// By its path, or by its name without the ending.
fn names_file(text: &str, path: &str) -> bool {
    text.contains(path)
        || Path::new(path).file_prefix().is_some_and(|name| words_of(text).contains(&*name.to_string_lossy()))
}
