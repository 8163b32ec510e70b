//! A task, and the instance that a seed makes of it.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::Serialize;

use crate::dice::Dice;

#[derive(Clone, Copy)]
pub struct Task {
    pub name: &'static str,
    pub(crate) about: &'static str,
    /// The program that it runs. Commands are allowed only in a task that has one.
    pub(crate) program: Option<&'static str>,
    pub(crate) generate: fn(&mut Dice) -> Instance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Wordings {
    /// For measuring: Helve is never adjusted to these
    HeldOut,
    /// For working on Helve
    Tuning,
}

#[derive(Debug, Default)]
pub struct Instance {
    pub request: String,
    /// What the request's placeholders stand for, and whatever else a script needs to solve it.
    pub facts: BTreeMap<&'static str, String>,
    pub files: BTreeMap<String, String>,
    /// Below the user's home folder.
    pub personal_files: BTreeMap<String, String>,
    pub expected: Expected,
}

#[derive(Debug, Default)]
pub struct Expected {
    /// The answer must hold this.
    pub answer: Option<String>,
    /// Nearby wrong values. An answer that also gives one of them fails.
    pub decoys: Vec<String>,
    /// The files that must change, with their exact text. No other may.
    pub files: BTreeMap<String, String>,
    /// Files that may change in any way that passes the check.
    pub free_files: Vec<String>,
    /// A command that must succeed afterwards. The model never sees it.
    pub check: Option<String>,
    /// The model must first ask, and is then told this.
    pub clarification: Option<String>,
    pub uses_debugger: bool,
}

impl Task {
    /// Successive seeds take the wordings in turn, so that none is left to chance.
    pub fn instance(&self, seed: u64, wordings: Wordings) -> Instance {
        (self.generate)(&mut Dice::new(self.name, seed)).worded(&wordings.of(self.name), seed)
    }
}

impl PartialEq for Task {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Wordings {
    pub(crate) fn of(self, task: &str) -> Vec<String> {
        let json = match self {
            Self::HeldOut => include_str!("../wordings/held-out.json"),
            Self::Tuning => include_str!("../wordings/tuning.json"),
        };
        let mut all: BTreeMap<String, Vec<String>> = serde_json::from_str(json).expect("lists of wordings");
        all.remove(task).expect("wordings for every task")
    }
}

impl Instance {
    pub(crate) fn worded(mut self, wordings: &[String], seed: u64) -> Self {
        let wording = wordings[usize::try_from(seed % wordings.len() as u64).unwrap_or_default()].clone();
        self.request = self.facts.iter().fold(wording, |text, (name, fact)| text.replace(&format!("{{{name}}}"), fact));
        self
    }

    pub(crate) fn fact(mut self, name: &'static str, fact: impl Into<String>) -> Self {
        self.facts.insert(name, fact.into());
        self
    }

    pub(crate) fn file(mut self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.files.insert(path.into(), text.into());
        self
    }

    pub(crate) fn expecting(expected: Expected) -> Self {
        Self { expected, ..Self::default() }
    }
}

impl Expected {
    pub(crate) fn answer(answer: &str, among: impl IntoIterator<Item = String>) -> Self {
        let decoys = among.into_iter().filter(|value| value != answer).collect();
        Self { answer: Some(answer.to_owned()), decoys, ..Self::default() }
    }

    pub(crate) fn file(path: &str, text: String) -> Self {
        Self { files: [(path.to_owned(), text)].into(), ..Self::default() }
    }
}
