//! Shows a Jupyter notebook as its cells.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use helve_gate::Output;
use helve_wording::{count, ends};
use helve_workspace::{ConfinedPath, MIB};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::shorten;

pub(crate) const MAX_BYTES: u64 = 16 * MIB;
pub(crate) const HOW_TO_EDIT: &str =
    " A notebook is edited as JSON, which read_file shows if you give both start_line and end_line.";
const MAX_OUTPUT_BYTES: usize = 1000;

/// Tracebacks are saved with a terminal's colours.
static COLOURS: LazyLock<Regex> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").expect("a valid pattern"));

#[derive(Deserialize)]
struct Notebook<'a> {
    /// Each still lies in the file's text, which tells its line.
    #[serde(borrow)]
    cells: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Cell {
    #[serde(rename = "cell_type")]
    kind: String,
    source: Value,
    #[serde(default)]
    outputs: Vec<CellOutput>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CellOutput {
    text: Value,
    /// By media type.
    data: BTreeMap<String, Value>,
    ename: String,
    evalue: String,
    traceback: Vec<String>,
}

pub(crate) fn is_notebook(path: &ConfinedPath) -> bool {
    path.relative().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"))
}

/// The cells that start at `first_line` of `json` or later, counted from 0. `None` if there are none, or it is damaged.
pub(crate) fn cells(json: &str, first_line: usize, room: usize) -> Option<Output> {
    let Notebook { cells } = serde_json::from_str(json).ok()?;
    let mut text = String::new();
    let mut shown = 0;
    let mut line = 0;
    let mut counted = 0;
    let mut rest = String::new();
    for (index, raw) in cells.iter().enumerate() {
        let offset = raw.get().as_ptr().addr() - json.as_ptr().addr();
        line += json[counted..offset].matches('\n').count();
        counted = offset;
        if line < first_line {
            continue;
        }
        let cell: Cell = serde_json::from_str(raw.get()).ok()?;
        let cell = format!("[Cell {}: {}, from line {}]\n{}\n", index + 1, cell.kind, line + 1, cell.show());
        if shown > 0 && text.len() + cell.len() > room {
            let more = count(cells.len() - index, "more cell", "more cells");
            rest = format!(" {more}: call read_file with start_line {} to read on.", line + 1);
            break;
        }
        text.push_str(&without_middle(&cell, room));
        shown += 1;
    }
    (shown > 0)
        .then(|| Output::new(format!("{text}[Shown as cells.{HOW_TO_EDIT}{rest}]"), count(shown, "cell", "cells")))
}

impl Cell {
    fn show(&self) -> String {
        let source = shortened(&joined(&self.source));
        let outputs: String = self.outputs.iter().map(|output| shortened(&output.show())).collect();
        if outputs.is_empty() {
            source
        } else {
            format!("{source}[Output]\n{}", without_middle(&outputs, MAX_OUTPUT_BYTES))
        }
    }
}

impl CellOutput {
    fn show(&self) -> String {
        let mut parts = vec![joined(&self.text)];
        let plain = self.data.get("text/plain");
        parts.extend(plain.map(joined));
        let unseen = self.data.keys().filter(|kind| plain.is_none() || kind.starts_with("image/"));
        parts.extend(unseen.map(|kind| format!("[{kind}]")));
        if self.traceback.is_empty() && !self.ename.is_empty() {
            parts.push(format!("{}: {}", self.ename, self.evalue));
        }
        parts.extend(self.traceback.iter().cloned());
        parts.retain(|part| !part.is_empty());
        let text = parts.join("\n");
        COLOURS.replace_all(&text, "").into_owned()
    }
}

/// The format allows a string, or a list of its lines.
fn joined(text: &Value) -> String {
    match text {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        _ => text.as_str().unwrap_or_default().to_owned(),
    }
}

/// Each line of the result ends in a line break.
fn shortened(text: &str) -> String {
    text.lines().map(|line| format!("{line}\n")).map(|line| shorten::line(&line, 0).unwrap_or(line)).collect()
}

/// `text`, without its middle if it is longer than `room`.
fn without_middle(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let (head, tail) = ends(text, room);
    format!("{head}{}{tail}", shorten::mark(text.len() - head.len() - tail.len(), "byte", "bytes"))
}
