//! The runners' reports. One that is empty or cut short has fewer tests, and so never proves more.

use std::path::Path;

use serde::Deserialize;

use crate::state::{Outcome, TestResults};

/// `None` for a format that is not to be read.
pub(super) fn read(format: &str, report: &str, root: &Path) -> Option<TestResults> {
    Some(match format {
        "own" => serde_json::from_str(report).unwrap_or_default(),
        "junit" => junit(report),
        "jest" => jest(report, root),
        "go" => go(report),
        "cargo" => cargo(report),
        _ => return None,
    })
}

/// pytest's.
fn junit(report: &str) -> TestResults {
    let Ok(document) = roxmltree::Document::parse(report) else { return TestResults::default() };
    let test = |case: roxmltree::Node<'_, '_>| {
        let (class, name) = (case.attribute("classname").unwrap_or_default(), case.attribute("name")?);
        let part = |tag| case.children().find(|part| part.has_tag_name(tag));
        let outcome = match part("failure").or(part("error")) {
            Some(fault) if fault.attribute("message") == Some("collection failure") => Outcome::Broken,
            Some(_) => Outcome::Failed,
            None if part("skipped").is_some() => Outcome::Skipped,
            None => Outcome::Passed,
        };
        Some((if class.is_empty() { name.to_owned() } else { format!("{class}::{name}") }, outcome))
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).filter_map(test).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    assertion_results: Vec<JestTest>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

/// vitest writes the same.
fn jest(report: &str, root: &Path) -> TestResults {
    let mut tests = Vec::new();
    for file in serde_json::from_str::<JestReport>(report).unwrap_or_default().test_results {
        let path = Path::new(&file.name);
        let path = path.strip_prefix(root).unwrap_or(path).display().to_string();
        if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
            tests.push((path.clone(), Outcome::Broken));
        }
        for JestTest { ancestor_titles, title, status } in file.assertion_results {
            let outcome = match status.as_str() {
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            tests.push(([vec![path.clone()], ancestor_titles, vec![title]].concat().join(" > "), outcome));
        }
    }
    tests.into_iter().collect()
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: Option<String>,
}

fn go(report: &str) -> TestResults {
    let mut tests: Vec<(String, Outcome)> = Vec::new();
    for GoEvent { action, package, test } in report.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        let prefix = format!("{package}.");
        let has_failed = |(name, outcome): &(String, Outcome)| *outcome == Outcome::Failed && name.starts_with(&prefix);
        match (action.as_str(), test) {
            ("pass", Some(test)) => tests.push((prefix + &test, Outcome::Passed)),
            ("fail", Some(test)) => tests.push((prefix + &test, Outcome::Failed)),
            ("skip", Some(test)) => tests.push((prefix + &test, Outcome::Skipped)),
            ("fail", None) if !tests.iter().any(has_failed) => tests.push((package, Outcome::Broken)),
            _ => {}
        }
    }
    tests.into_iter().collect()
}

/// A test's own output may come between its name and its outcome, so failures are taken from the closing list.
fn cargo(report: &str) -> TestResults {
    let mut tests = Vec::new();
    let mut target = String::new();
    let mut started: Vec<(&str, Outcome)> = Vec::new();
    let mut listed = None::<Vec<&str>>;
    // A documentation test's name has its line, which any edit above it changes.
    let name_in = |target: &str, name: &str| format!("{target}::{}", name.split(" (line ").next().unwrap_or(name));
    for line in report.lines() {
        if let Some(binary) = line.trim_start().strip_prefix("Running ").filter(|_| line.starts_with(' ')) {
            let file = binary.rsplit(['/', '\\']).next().unwrap_or(binary);
            file.rsplit_once('-').map_or(file, |(name, _)| name).clone_into(&mut target);
        } else if let Some(name) = line.strip_prefix("   Doc-tests ") {
            name.clone_into(&mut target);
        } else if line == "failures:" {
            listed = Some(Vec::new());
        } else if line.starts_with("test result: ") {
            let failed = listed.take().unwrap_or_default();
            for (name, outcome) in started.drain(..) {
                let has_failed = failed.iter().any(|failed| name_in("", failed) == name_in("", name));
                tests.push((name_in(&target, name), if has_failed { Outcome::Failed } else { outcome }));
            }
        } else if let Some(listed) = &mut listed {
            listed.extend(line.strip_prefix("    "));
        } else if let Some((name, rest)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            let outcome = if rest.starts_with("ignored") { Outcome::Skipped } else { Outcome::Passed };
            started.push((name.trim_end_matches(" - should panic"), outcome));
        }
    }
    tests.into_iter().collect()
}
