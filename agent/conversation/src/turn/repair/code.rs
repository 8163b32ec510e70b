//! The code that a failure leads to, as the tries change it. Tests are never part of it.

mod search;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt::Write;
use std::path::Path;

use helve_gate::Gate;
use helve_syntax::{Item, items};
use helve_workspace::{ConfinedPath, Digest};
use similar::{ChangeTag, TextDiff};

use crate::turn::rewriting::{fences, rewritten};

/// Past this, a small model no longer finds the bug, and a processor takes a minute to read it.
const MAX_SHOWN_BYTES: usize = 3000;
/// A file of this size is shown whole, whatever part of it matters.
const SMALL_FILE_BYTES: usize = 600;

pub(super) struct Code {
    pub(super) sources: Vec<Source>,
    /// Of the items that the failure leads to, nearest first.
    names: Vec<String>,
    /// Each state of all the files that a try has led to.
    tried: HashSet<Vec<Digest>>,
}

pub(super) struct Source {
    pub(super) path: ConfinedPath,
    pub(super) original: String,
    pub(super) text: String,
}

/// By the names that test runners look for.
pub(super) fn is_test(path: &Path) -> bool {
    let path = path.to_string_lossy();
    let mut parts = path.split(|character: char| !character.is_alphanumeric());
    parts.any(|part| ["conftest", "spec", "test", "tests"].contains(&part) || part.ends_with("Test"))
}

impl Code {
    pub(super) async fn find(gate: &Gate, request: &str, command: &str, failure: &str) -> Self {
        let gate = gate.clone();
        let clues = format!("{request}\n{failure}\n{command}");
        let found = tokio::task::spawn_blocking(move || search::sources(&gate, &clues, MAX_SHOWN_BYTES)).await;
        let (sources, names) = found.unwrap_or_default();
        Self { sources, names, tried: HashSet::new() }
    }

    /// For a prompt. The function `hidden` is shown without its body.
    pub(super) fn show(&self, hidden: Option<&str>) -> String {
        let mut shown = String::new();
        for source in &self.sources {
            let code = source.show(&self.names, hidden);
            let language = source.path.relative().extension().unwrap_or_default().display();
            let _ = write!(shown, "{}:\n```{language}\n{}\n```\n\n", source.path, code.trim_matches('\n'));
        }
        shown
    }

    /// Those that are furthest from the test come first, since a change to a caller may only cover the bug up.
    pub(super) fn functions(&self) -> Vec<Item> {
        let mut functions: Vec<Item> =
            self.sources.iter().flat_map(Source::items).filter(|item| item.body.is_some()).collect();
        let place = |item: &Item| self.names.iter().position(|name| *name == item.name);
        functions.retain(|item| place(item).is_some());
        functions.sort_by_key(|item| Reverse(place(item)));
        functions
    }

    /// The most to read of a reply. A longer one is the model repeating itself.
    pub(super) fn reply_room(&self) -> usize {
        self.functions().iter().map(|function| 2 * function.bytes.len()).max().unwrap_or_default() + 800
    }

    /// Whether `reply` has just given one of the functions. The rest would be only talk.
    pub(super) fn is_answered_by(&self, reply: &str) -> bool {
        let defines = |code: &String| {
            let mut items = self.sources.iter().flat_map(|source| items(source.path.relative(), code));
            items.any(|item| item.body.is_some() && self.names.contains(&item.name))
        };
        reply.ends_with("```") && reply.matches("```").count().is_multiple_of(2) && fences(reply).iter().any(defines)
    }

    /// The index and the new text of each source that `reply` changes. It is empty if that has been tried before.
    pub(super) fn take_up(&mut self, reply: &str) -> Vec<(usize, String)> {
        let mut state: Vec<Digest> = self.sources.iter().map(|source| Digest::of(&source.text)).collect();
        let mut changes = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            let others = self.sources.iter().filter(|other| other.path.absolute() != source.path.absolute());
            let elsewhere: HashSet<String> = others.flat_map(Source::items).map(|item| item.name).collect();
            let may_change = |item: &Item| !is_test_item(item) && !elsewhere.contains(&item.name);
            if let Some(text) = rewritten(&source.path, &source.text, reply, may_change) {
                state[index] = Digest::of(&text);
                changes.push((index, text));
            }
        }
        if self.tried.insert(state) { changes } else { Vec::new() }
    }

    /// What differs from the start, such as "`total` in cart.py".
    pub(super) fn changes(&self) -> String {
        let describe = |source: &Source| {
            let is_changed =
                |item: &Item| !item.name.is_empty() && !source.original.contains(&source.text[item.bytes.clone()]);
            let names: Vec<String> =
                source.items().into_iter().filter(is_changed).map(|item| format!("`{}`", item.name)).collect();
            format!("{} in {}", names.join(", "), source.path)
        };
        self.sources
            .iter()
            .filter(|source| source.text != source.original)
            .map(describe)
            .collect::<Vec<_>>()
            .join(" and ")
    }
}

impl Source {
    /// The lines added and removed since the start.
    pub(super) fn lines_changed(&self) -> (usize, usize) {
        let diff = TextDiff::from_lines(&self.original, &self.text);
        [ChangeTag::Insert, ChangeTag::Delete]
            .map(|tag| diff.iter_all_changes().filter(|line| line.tag() == tag).count())
            .into()
    }

    fn items(&self) -> Vec<Item> {
        items(self.path.relative(), &self.text)
    }

    fn show(&self, names: &[String], hidden: Option<&str>) -> String {
        let items = self.items();
        let line_start = |at: usize| self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        let is_new = |item: &Item| !self.original.contains(&self.text[item.bytes.clone()]);
        let wanted = items.iter().filter(|item| names.contains(&item.name) || is_new(item));
        let mut parts: Vec<_> = wanted.map(|item| line_start(item.lead)..item.bytes.end).collect();
        let size: usize = parts.iter().map(ExactSizeIterator::len).sum();
        if self.text.len() <= SMALL_FILE_BYTES.max(size * 3 / 2) {
            parts = Vec::from_iter(Some(0..self.text.len()));
        }
        let body = items.iter().find(|item| Some(item.name.as_str()) == hidden).and_then(|item| {
            let body = item.body.clone()?;
            Some(item.docstring.as_ref().map_or(body.start, |docstring| docstring.end)..body.end)
        });
        let texts = parts.into_iter().map(|part| {
            match body.as_ref().filter(|body| part.start <= body.start && body.end <= part.end) {
                Some(body) => format!("{}…{}", &self.text[part.start..body.start], &self.text[body.end..part.end]),
                None => self.text[part].to_owned(),
            }
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

/// A test in the file that it tests, as in Rust.
fn is_test_item(item: &Item) -> bool {
    item.owner.as_deref().is_some_and(|owner| is_test(owner.as_ref())) || item.name.starts_with("test_")
}
