//! What `edit_file` and `write_file` check in the text that they are given, and tell of the change.

use std::fmt::Write;
use std::ops::Range;

use helve_gate::{Call, Output, ToolError, WrittenFile};
use helve_wording::{clip, count};
use helve_workspace::{ConfinedPath, Passage, PlainText};
use serde::de::IgnoredAny;

use super::reader::Reader;
use super::{notebook, numbers, shorten};

const CONTEXT_LINES: usize = 2;
const MAX_PLACES: usize = 4;
/// Of a longer place, only so many lines at each end are shown. The caller has just written the others.
const END_LINES: usize = 8;
const MAX_LINE_CHARS: usize = 300;

pub(crate) struct ChangeReport {
    reader: Reader,
    /// False for a file that may be read only with approval.
    may_quote: bool,
    has_removed_numbers: bool,
    warning: String,
    lines: String,
}

impl ChangeReport {
    pub(crate) fn new(call: &Call, given_path: &str) -> Self {
        let may_quote = call.path_to_read_unasked(&call.workspace().first_root().join(given_path)).is_some();
        Self {
            reader: Reader::of(call),
            may_quote,
            has_removed_numbers: false,
            warning: String::new(),
            lines: String::new(),
        }
    }

    /// Keeps what a read has added out of `file`: numbers are taken out of `given`, and shortened text is refused.
    pub(crate) fn clean(&mut self, path: &ConfinedPath, file: &str, given: &mut String) -> Result<(), ToolError> {
        if self.reader != Reader::Model {
            return Ok(());
        }
        if let Some(mark) = shorten::foreign_mark(given, file) {
            let advice = if notebook::is_notebook(path) { notebook::HOW_TO_EDIT } else { "" };
            return Err(ToolError::Failed(format!(
                "`{}` is not in {path}: it marks a shortened view, so nothing was written.\nUse edit_file on a passage \
                 that was shown in full.{advice}",
                clip(mark, MAX_LINE_CHARS)
            )));
        }
        if let Some(bare) = numbers::remove(given, file) {
            *given = bare;
            self.has_removed_numbers = true;
        }
        if let Some(line) = numbers::misplaced(given, file) {
            return Err(ToolError::Failed(format!(
                "`{}` holds a line number, which is not in {path}, so nothing was written.\nLeave it out.",
                clip(line, MAX_LINE_CHARS)
            )));
        }
        Ok(())
    }

    pub(crate) fn check_syntax(&mut self, path: &ConfinedPath, before: &str, after: &str) {
        let json_error =
            |text| serde_json::from_str::<IgnoredAny>(text).err().map(|error| error.line().saturating_sub(1));
        let error = if notebook::is_notebook(path) {
            json_error(after).filter(|_| before.is_empty() || json_error(before).is_none())
        } else {
            helve_syntax::new_error(path.relative(), before, after)
        };
        let Some(index) = error else { return };
        let line = after.lines().nth(index).map(str::trim).filter(|line| self.may_quote && !line.is_empty());
        self.warning = format!(
            "\nWarning: the change was written, but it seems to add a syntax error near line {}{}",
            index + 1,
            line.map_or_else(|| ".".to_owned(), |line| format!(": {}", clip(line, MAX_LINE_CHARS)))
        );
    }

    /// Shows where `replacement` has taken the place of each of `passages` of `before`.
    pub(crate) fn show_lines(&mut self, before: &str, after: &str, passages: &[Passage], replacement: &str) {
        if !self.may_quote || self.reader == Reader::Program {
            return;
        }
        let places = places(before, passages, replacement);
        let has_numbers = self.reader == Reader::Model && numbers::are_shown_in(after);
        for place in places.iter().take(MAX_PLACES) {
            let lines: Vec<(usize, &str)> = after.lines().enumerate().take(place.end).skip(place.start).collect();
            let _ = match lines.len() {
                0 => Ok(()),
                1 => write!(self.lines, "\n[Line {} is now:]", place.start + 1),
                length => write!(self.lines, "\n[Lines {}-{} are now:]", place.start + 1, place.start + length),
            };
            let middle = if lines.len() > 3 * END_LINES { END_LINES..lines.len() - END_LINES } else { 0..0 };
            for (position, &(index, line)) in lines.iter().enumerate() {
                if !middle.contains(&position) {
                    let line = cut(line);
                    self.lines.extend(["\n", &if has_numbers { numbers::add(index, &line) } else { (&line).into() }]);
                } else if position == middle.start {
                    self.lines.extend(["\n", &shorten::mark(middle.len(), "line", "lines")]);
                }
            }
        }
        if let Some(next) = places.get(MAX_PLACES) {
            let more = count(places.len() - MAX_PLACES, "more part", "more parts");
            let _ = write!(self.lines, "\n[{more} changed, after line {}.]", next.start);
        }
    }

    pub(crate) fn output(&self, headline: &str, written: &WrittenFile) -> Output {
        let mut output = Output::new(headline, written.to_string());
        if self.has_removed_numbers {
            output.text.push_str(" The line numbers in your text are not part of the file, and were left out.");
        }
        // Otherwise this describes text that was not written, and the gate tells what was.
        if !written.is_amended {
            output.text.extend([&*self.warning, &self.lines]);
            if !self.warning.is_empty() {
                output.summary.push_str(", new syntax error");
            }
        }
        output
    }
}

/// The lines of the new text around each replacement, counted from 0. Those that meet are joined.
fn places(before: &str, passages: &[Passage], replacement: &str) -> Vec<Range<usize>> {
    let replacement = PlainText::with_lf(replacement);
    let breaks = replacement.matches('\n').count();
    let height = replacement.lines().count();
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut line = 0;
    let mut counted = 0;
    for passage in passages {
        line += before[counted..passage.start].matches('\n').count();
        counted = passage.end;
        let place = line.saturating_sub(CONTEXT_LINES)..line + height + CONTEXT_LINES;
        line += breaks;
        match places.last_mut() {
            Some(last) if place.start <= last.end => last.end = place.end,
            _ => places.push(place),
        }
    }
    places
}

fn cut(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => line[..end].to_owned() + &shorten::mark(line.len() - end, "byte", "bytes"),
        None => line.to_owned(),
    }
}
