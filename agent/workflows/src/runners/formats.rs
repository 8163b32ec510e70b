//! The runners' reports. One that is empty or cut short has fewer tests, and so never proves more.

use std::collections::BTreeMap;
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
        // A test that crashes takes the results of all others with it.
        "cargo" if !report.contains("` (signal: ") => cargo(report),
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
    let mut tests = BTreeMap::new();
    for GoEvent { action, package, test } in report.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        let prefix = format!("{package}.");
        let has_failed =
            |(name, outcome): (&String, &Outcome)| *outcome == Outcome::Failed && name.starts_with(&prefix);
        match (action.as_str(), test) {
            ("pass", Some(name)) => tests.insert(prefix + &name, Outcome::Passed),
            // One that ends the process has no other event.
            ("run", Some(name)) => tests.insert(prefix + &name, Outcome::Failed),
            ("skip", Some(name)) => tests.insert(prefix + &name, Outcome::Skipped),
            ("fail", None) if !tests.iter().any(has_failed) => tests.insert(package, Outcome::Broken),
            _ => None,
        };
    }
    tests.into_iter().collect()
}

/// A test's own output may come between its name and its outcome, so failures are taken from the closing list.
fn cargo(report: &str) -> TestResults {
    let mut tests = Vec::new();
    let mut target = "";
    let mut started: Vec<(&str, Outcome)> = Vec::new();
    let mut listed = None::<Vec<&str>>;
    for line in report.lines() {
        if let Some(binary) = line.strip_prefix("     Running ").filter(|_| started.is_empty()) {
            let file = binary.rsplit('/').next().unwrap_or(binary);
            target = file.rsplit_once('-').map_or(file, |(name, _)| name);
        } else if let Some(name) = line.strip_prefix("   Doc-tests ") {
            target = name;
        } else if line == "failures:" {
            listed = Some(Vec::new());
        } else if line.starts_with("test result: ") {
            let failed = listed.take().unwrap_or_default();
            for (name, outcome) in &started {
                let has_failed =
                    failed.iter().any(|failed| name == failed || name.starts_with(&format!("{failed} - ")));
                let name = format!("{target}::{}", lasting_name(name, &started));
                tests.push((name, if has_failed { Outcome::Failed } else { *outcome }));
            }
            started.clear();
        } else if let Some(listed) = &mut listed {
            listed.extend(line.strip_prefix("    "));
        } else if let Some((name, rest)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            started.push((name, if rest.starts_with("ignored") { Outcome::Skipped } else { Outcome::Passed }));
        }
    }
    tests.into_iter().collect()
}

/// A documentation test's name has its line, which any edit above it changes. Its rank among its item's stands in.
fn lasting_name(name: &str, all: &[(&str, Outcome)]) -> String {
    fn parts(name: &str) -> Option<(&str, u32, &str)> {
        let (item, rest) = name.split_once("(line ")?;
        let (line, manner) = rest.split_once(')')?;
        Some((item, line.parse().ok()?, manner))
    }
    let Some((item, line, manner)) = parts(name) else { return name.to_owned() };
    let rank =
        all.iter().filter_map(|(other, _)| parts(other)).filter(|other| other.0 == item && other.1 <= line).count();
    format!("{item}#{rank}{manner}")
}
