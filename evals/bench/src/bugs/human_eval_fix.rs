//! Reads a file of `HumanEvalFix`, in the format of its publishers.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use helve_workspace::{Digest, TextFile};
use serde::Deserialize;

use super::Bug;
use crate::Wordings;

/// A task whose number is a multiple of this is for tuning, in every language, since they share their bugs.
const TUNING_EVERY: u64 = 8;

/// The solution is left unread, so it cannot reach a model.
#[derive(Deserialize)]
struct Row {
    task_id: String,
    prompt: String,
    buggy_solution: String,
    test: String,
    entry_point: String,
}

/// One part of the tasks, in an order that is fixed but has nothing to do with their difficulty.
pub(super) fn read(file: &Path, part: Wordings) -> Result<Vec<Bug>> {
    let unusable = || format!("{} cannot be used. Name a HumanEvalFix file of Python or JavaScript", file.display());
    let text = TextFile::decode(&std::fs::read(file).with_context(unusable)?).with_context(unusable)?.text;
    let rows = serde_json::Deserializer::from_str(&text).into_iter::<Row>();
    let mut bugs = rows.map(|row| row?.into_bug()).collect::<Result<Vec<Bug>>>().with_context(unusable)?;
    // A task that needs a package from npm could never pass.
    let needs_package = |bug: &Bug| bug.files.get("solution.js").is_some_and(|code| code.contains("require('js-"));
    bugs.retain(|bug| bug.number.is_multiple_of(TUNING_EVERY) == (part == Wordings::Tuning) && !needs_package(bug));
    ensure!(!bugs.is_empty(), "{} has no task in that part. Choose the other with --part.", file.display());
    bugs.sort_by_cached_key(|bug| Digest::of(format!("{}/{}", bug.set, bug.number)).to_string());
    Ok(bugs)
}

impl Row {
    fn into_bug(self) -> Result<Bug> {
        let Self { task_id, prompt, buggy_solution, test, entry_point } = self;
        let (language, number) = task_id.split_once('/').unwrap_or((&task_id, ""));
        let code = format!("{prompt}{}\n", buggy_solution.trim_end());
        let test = test.trim();
        let (set, command, files) = match language {
            "Python" => {
                let test = format!("from solution import *\n\n\n{test}\n");
                ("python", "python3 test_solution.py", [("solution.py", code), ("test_solution.py", test)])
            }
            "JavaScript" => {
                let declared =
                    prompt.lines().filter_map(|line| line.strip_prefix("const ").or(line.strip_prefix("function ")));
                let names =
                    declared.filter_map(|rest| rest.split([' ', '(', '=']).next()).collect::<Vec<_>>().join(", ");
                let code = format!("{code}\nmodule.exports = {{ {names} }}\n");
                // Node's own `console.assert` only prints, so the command would pass.
                let imports =
                    format!("const {{ {names} }} = require('./solution.js')\nconsole.assert = require('node:assert')");
                let test = format!("{imports}\n\n{test}\n");
                ("javascript", "node solution.test.js", [("solution.js", code), ("solution.test.js", test)])
            }
            _ => bail!("{task_id:.40} is in another language"),
        };
        let path = files[0].0.to_owned();
        Ok(Bug {
            set,
            number: number.parse().with_context(|| format!("{task_id:.40} has no number"))?,
            files: files.map(|(path, text)| (path.to_owned(), text)).into(),
            sources: vec![path.clone()],
            place: Some((path, entry_point)),
            command: command.to_owned(),
            hidden_check: None,
        })
    }
}
