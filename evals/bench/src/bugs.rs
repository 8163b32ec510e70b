//! Bugs that a failing test shows, on which Helve is compared with aider.

mod human_eval_fix;
mod repositories;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::case::Case;
use crate::task::{Expected, Instance};
use crate::{Options, Wordings};

pub(crate) struct Bug {
    /// Its row in the report.
    pub(crate) set: &'static str,
    pub(crate) number: u64,
    pub(crate) files: BTreeMap<String, String>,
    /// The files that may change.
    pub(crate) sources: Vec<String>,
    /// The file and the function that the request names, if it names any.
    pub(crate) place: Option<(String, String)>,
    /// It fails. The agent is told of it.
    pub(crate) command: String,
    /// Another that must pass afterwards.
    pub(crate) hidden_check: Option<String>,
}

/// One list for each set that `options` name, in the order of its runs.
pub(crate) fn cases(options: &Options) -> Result<Vec<Vec<Case>>> {
    let files = options.bugs.iter().map(|file| human_eval_fix::read(file, options.wordings));
    let sets = files.chain(options.repositories.then(|| Ok(repositories::all())));
    let as_cases = |bugs: Vec<Bug>| {
        let chosen = (0..).zip(bugs).skip((options.seed as usize).saturating_sub(1)).take(options.runs as usize);
        chosen.map(|(index, bug)| bug.into_case(index, options.wordings, options.with_check)).collect()
    };
    sets.map(|bugs| bugs.map(as_cases)).collect()
}

impl Bug {
    fn into_case(self, index: u64, wordings: Wordings, with_check: bool) -> Case {
        let check = self.hidden_check.map_or(self.command.clone(), |hidden| format!("{} && {hidden}", self.command));
        let expected = Expected { free_files: self.sources, check: Some(check), ..Expected::default() };
        let mut instance =
            Instance { files: self.files, ..Instance::expecting(expected) }.fact("command", &self.command);
        let wordings = wordings.of(if self.place.is_some() { "bug" } else { "fix" });
        if let Some((path, function)) = self.place {
            let mark = if with_check { "@" } else { "" };
            instance = instance.fact("path", format!("{mark}{path}")).fact("function", function);
        }
        Case {
            task: self.set,
            seed: self.number,
            program: Some(if self.command.starts_with("node") { "node" } else { "python3" }),
            instance: instance.worded(&wordings, index),
            is_bug: true,
            check_command: with_check.then_some(self.command),
        }
    }
}
