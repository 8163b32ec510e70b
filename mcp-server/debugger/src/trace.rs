//! The values that some variables had each time that a line was reached.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;

use helve_syntax::Declarations;
use helve_wording::clip;

use crate::breakpoint::Breakpoint;
use crate::expression::{Syntax, VariablePath};
use crate::frame::Frame;
use crate::python;
use crate::secrets::mask_value;
use crate::source::Source;
use crate::values::{UNDECLARED, join_lines};

const HEAD_ROWS: usize = 12;
const TAIL_ROWS: usize = 8;
/// For a row, however many columns it has.
const ROW_CHARS: usize = 240;
const MAX_ROW_BYTES: usize = 100_000;
const LOG_MARK: &str = "helve-trace ";

pub(crate) struct Trace {
    pub(crate) point: Breakpoint,
    /// Each watch's text, and its parsed form.
    pub(crate) watches: Vec<(String, VariablePath)>,
    /// A log point writes the rows, for a debugger that is slow to stop and go on.
    pub(crate) is_logged: bool,
    /// As in a frame, which a log point does not have.
    undeclared: Vec<String>,
    max_hits: usize,
    pub(crate) hits: usize,
    rows: VecDeque<String>,
    half_row: String,
    first_addresses: HashMap<String, String>,
}

impl Trace {
    pub(crate) fn new(source: &Source, line: usize, watches: Vec<(String, VariablePath)>, max_hits: usize) -> Self {
        let declarations = Declarations::of(source.path.relative(), || Some(source.text.to_string()));
        Self {
            point: Breakpoint::at(source, line),
            undeclared: declarations.map(|found| found.after(line, 1)).unwrap_or_default(),
            watches,
            is_logged: false,
            max_hits,
            hits: 0,
            rows: VecDeque::new(),
            half_row: String::new(),
            first_addresses: HashMap::new(),
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.hits >= self.max_hits
    }

    /// A line with a macro is compiled to several places, and LLDB stops at each. Only the first counts.
    pub(crate) fn is_repeat(&mut self, top: &Frame) -> bool {
        let address = top.address.as_ref().filter(|_| Syntax::of(&top.file) == Syntax::C);
        address.is_some_and(|address| {
            self.first_addresses.entry(top.function.clone()).or_insert_with(|| address.clone()) != address
        })
    }

    pub(crate) fn add(&mut self, values: &[String]) {
        if self.is_full() {
            return;
        }
        self.hits += 1;
        self.point.run.has_stopped = true;
        let width = ROW_CHARS / self.watches.len().max(2);
        let cells = self
            .watches
            .iter()
            .zip(values)
            .map(|((name, _), value)| clip(&mask_value(name, &join_lines(value)), width));
        self.rows.push_back(cells.fold(self.hits.to_string(), |row, cell| format!("{row} | {cell}")));
        if self.rows.len() > HEAD_ROWS + TAIL_ROWS {
            self.rows.remove(HEAD_ROWS);
        }
    }

    /// Returns what is left of `output` without the rows in it.
    pub(crate) fn take_rows(&mut self, output: &str) -> String {
        let output = std::mem::take(&mut self.half_row) + output;
        let mut rest = String::new();
        for line in output.split_inclusive('\n') {
            let Some((before, row)) = line.split_once(LOG_MARK).filter(|_| self.is_logged) else {
                rest.push_str(line);
                continue;
            };
            rest.push_str(before);
            match serde_json::from_str::<Vec<String>>(row) {
                Ok(values) => self.add(&values),
                Err(error) if error.is_eof() && !row.ends_with('\n') && row.len() < MAX_ROW_BYTES => {
                    self.half_row = format!("{LOG_MARK}{row}");
                }
                Err(_) => rest.push_str(row),
            }
        }
        rest
    }

    /// Code of our own that prints a row. A watch that fails, such as one not yet assigned, must not lose the others.
    pub(crate) fn log_message(&self) -> Option<String> {
        let syntax = Syntax::of(self.point.path.relative());
        let paths: Vec<String> = self.watches.iter().map(|(_, path)| syntax.path(path)).collect();
        let code = match syntax {
            Syntax::Python if self.is_logged => python::call_of(include_str!("trace/row.py"), "row", &paths),
            Syntax::JavaScript if self.is_logged => {
                let reader =
                    |((_, watch), path): (&(String, VariablePath), String)| match watch.first_of(&self.undeclared) {
                        Some(_) => format!("() => {{ throw {{ name: '{UNDECLARED}' }}; }}"),
                        None => format!("() => {path}"),
                    };
                let readers: Vec<String> = self.watches.iter().zip(paths).map(reader).collect();
                let show =
                    "typeof value === 'string' || typeof value === 'object' ? JSON.stringify(value) : String(value)";
                let cell = format!(
                    "(read) => {{ try {{ const value = read(); return ({show}).slice(0, 1000); }} \
                     catch (error) {{ return '<' + error.name + '>'; }} }}"
                );
                format!("JSON.stringify([{}].map({cell}))", readers.join(", "))
            }
            _ => return None,
        };
        Some(format!("{LOG_MARK}{{{code}}}"))
    }

    pub(crate) fn table(&self, has_ended: bool) -> String {
        let place = format!("{}:{}", self.point.path, self.point.bound_line());
        let hits = self.hits;
        let binding = self.point.run.binding.as_ref();
        if hits == 0 && binding.is_some_and(|binding| !binding.verified) {
            return format!("{place} could not be watched.\n");
        } else if hits == 0 {
            return format!("{place} was not reached{}.\n", if has_ended { "" } else { " so far" });
        }
        let names: Vec<&str> = self.watches.iter().map(|(name, _)| name.as_str()).collect();
        let mut table = format!("{place}, just before it runs. Hits: {hits}\nhit | {}\n", names.join(" | "));
        for (index, row) in self.rows.iter().enumerate() {
            if index == HEAD_ROWS && hits > self.rows.len() {
                let _ = writeln!(table, "[{} hits left out]", hits - self.rows.len());
            }
            let _ = writeln!(table, "{row}");
        }
        table
    }
}
