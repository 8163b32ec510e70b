//! Running a project's tests with pytest, in the one process that is debugged.

use std::path::Path;
use std::sync::LazyLock;

use helve_gate::{Call, ToolError};
use regex::Regex;
use serde_json::json;

use super::Launch;
use super::file::text_of;
use crate::json::text;

const SETTINGS: [&str; 7] =
    ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
/// How a plugin's option begins, and what turns it off. xdist runs tests in other processes, coverage takes the hook
/// that debugpy needs, and a time limit ends a paused test. To turn one off that is not installed would be an error.
const HINDRANCES: [(&[&str], &str); 3] =
    [(&["-n", "--numprocesses", "--dist"], "-n0"), (&["--cov"], "--no-cov"), (&["--timeout"], "--timeout=0")];

impl Launch {
    pub(super) fn run_pytest(&mut self, only: Option<&str>, call: &Call) -> Result<(), ToolError> {
        let file = self.program();
        let project =
            self.folders_around().into_iter().find(|folder| SETTINGS.iter().any(|name| folder.join(name).exists()));
        if let Some(project) = project.filter(|_| Path::new(text(&self.configuration["cwd"])) == self.folder) {
            self.configuration["cwd"] = json!(project.to_string_lossy());
        }
        self.remove("program");
        self.configuration["module"] = "pytest".into();
        let chosen = match (file, only) {
            (Some(file), Some(test)) => {
                let source = text_of(call, &file)?.unwrap_or_default();
                ids_of(test, &source).iter().map(|id| format!("{}::{id}", file.display())).collect()
            }
            (Some(file), None) => vec![file.display().to_string()],
            (None, test) => test.iter().map(|test| format!("-k={test}")).collect(),
        };
        self.add("args", chosen.into_iter().chain(["-qs".to_owned()]));
        Ok(())
    }

    pub(super) fn prepare_pytest(&mut self, call: &Call) -> Result<(), ToolError> {
        static ADDED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?m)^\s*addopts\s*=(.*(?:\n(?:[ \t"'#-].*)?)*)"#).expect("a valid pattern"));
        if self.configuration["module"] != "pytest" {
            return Ok(());
        }
        let mut options: Vec<String> =
            self.list("args").map(str::to_owned).chain(std::env::var("PYTEST_ADDOPTS")).collect();
        for file in self.folders_around().iter().flat_map(|folder| SETTINGS.map(|name| folder.join(name))) {
            let settings = text_of(call, &file)?.unwrap_or_default();
            let lines = ADDED
                .captures(&settings)
                .and_then(|found| found.get(1))
                .into_iter()
                .flat_map(|found| found.as_str().lines());
            options.extend(lines.filter_map(|line| line.split('#').next()).map(str::to_owned));
        }
        let words: Vec<&str> = options.iter().flat_map(|line| line.split([' ', '\t', '"', '\'', ',', '['])).collect();
        let is_used = |starts: &[&str]| words.iter().any(|word| starts.iter().any(|start| word.starts_with(start)));
        let undoing: Vec<String> =
            HINDRANCES.iter().filter(|(starts, _)| is_used(starts)).map(|(_, off)| (*off).to_owned()).collect();
        self.add("args", undoing);
        Ok(())
    }
}

/// A method's id has its classes, which people leave out.
fn ids_of(test: &str, source: &str) -> Vec<String> {
    let name = test.split('[').next().unwrap_or(test);
    let mut classes: Vec<(usize, &str)> = Vec::new();
    let mut ids = Vec::new();
    for line in source.lines() {
        let mut words = line.split([' ', '\t', '(', ':']).filter(|word| !word.is_empty() && *word != "async");
        let (Some(kind @ ("class" | "def")), Some(own)) = (words.next(), words.next()) else { continue };
        let depth = line.len() - line.trim_start().len();
        classes.retain(|(outer, _)| *outer < depth);
        if own == name {
            ids.push(classes.iter().map(|(_, class)| *class).chain([test]).collect::<Vec<_>>().join("::"));
        } else if kind == "class" {
            classes.push((depth, own));
        }
    }
    if ids.is_empty() { vec![test.to_owned()] } else { ids }
}
