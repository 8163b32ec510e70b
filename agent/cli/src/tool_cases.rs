//! `helve tools test`: finds the cases, runs each, and reports.

pub(crate) mod case;
mod scratch;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use helve_gate::{Allowed, Policy, printable};

use self::case::Case;
use crate::exit::Exit;
use crate::{input, terminal};

pub(crate) async fn run_all(paths: &[PathBuf], policy: &Policy, allowed: Allowed) -> Result<Exit> {
    let mut files = Vec::new();
    for path in paths {
        let found = find_cases(path)
            .with_context(|| format!("Cannot read {}. Name a case, or a folder of them", path.display()))?;
        ensure!(
            !found.is_empty(),
            "{} holds no .json or .jsonc file. Name a case, or a folder of them.",
            path.display()
        );
        files.extend(found);
    }
    let mut failed = 0;
    for file in &files {
        let problems = run_one(file, policy, allowed).await.unwrap_or_else(|error| vec![format!("{error:#}")]);
        failed += usize::from(!problems.is_empty());
        let verdict = if problems.is_empty() { "ok  " } else { "FAIL" };
        terminal::print(&printable(&format!("{verdict} {}", file.display())))?;
        for line in problems.iter().flat_map(|problem| problem.lines()) {
            terminal::print(&format!("     {}", printable(line)))?;
        }
    }
    terminal::print(&format!("\n{} passed, {failed} failed", files.len() - failed))?;
    Ok(if failed == 0 { Exit::Success } else { Exit::Failed })
}

fn find_cases(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !fs::metadata(path)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            found.extend(find_cases(&entry.path())?);
        } else if entry.path().extension().is_some_and(|extension| extension == "json" || extension == "jsonc") {
            found.push(entry.path());
        }
    }
    found.sort();
    Ok(found)
}

/// Returns each way in which the case failed.
async fn run_one(file: &Path, policy: &Policy, allowed: Allowed) -> Result<Vec<String>> {
    let text = input::read_text(fs::File::open(file)?, "the case")?;
    let case: Case = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default())
        .context("This is not a valid case (see schemas/tool-test.json)")?;
    ensure!(!case.calls.is_empty(), "The case makes no call. Add one to `calls`.");
    scratch::run(&case, policy, allowed.commands).await
}
