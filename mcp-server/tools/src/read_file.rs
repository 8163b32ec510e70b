use std::io::{BufRead, BufReader};

use helve_gate::{Call, Evidence, Excerpt, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_workspace::{ConfinedPath, Digest, FileError, MIB, PlainText, TextEncoding};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::page::{Bounds, Page};
use crate::support::{charset, count, if_missing};

const MAX_LINES: usize = 2000;
/// The part of the caller's room that is kept for the note on how to read on.
const NOTE_BYTES: usize = 200;
/// Reading so little takes less time than handing it to another thread.
const SMALL_FILE_BYTES: u64 = 16 << 10;

/// Read a text file.
///
/// Returns up to 2,000 lines as they are, without line numbers, and says how to read on. A file over 1 MiB needs a
/// line range. Binary files are refused.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// The file, relative to the workspace's first root or absolute.
    #[schemars(length(min = 1))]
    path: String,
    /// The first line to return, counting from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to return.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
    /// For a file that has no BOM and is not UTF-8: a WHATWG label, such as `windows-1252` or `shift_jis`.
    encoding: Option<String>,
    /// A program may write back what it read, so it gets all that it asked for and no note, or else an error.
    #[serde(skip)]
    is_for_program: bool,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const GROUP: &str = crate::groups::FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["read", "view", "view_file", "open_file", "read_text_file", "get_file", "cat"],
        for_small_models: true,
        evidence: Evidence::Inspection,
        paths: &["path"],
        ..Meta::new(ToolKind::Read, "Read")
    };

    async fn run(mut self, call: &Call, (): &()) -> Result<Output, ToolError> {
        if let (Some(start), Some(end)) = (self.start_line, self.end_line)
            && end < start
        {
            return Err(ToolError::Failed(format!("end_line ({end}) is before start_line ({start}). Swap them.")));
        }
        self.is_for_program = call.is_nested();
        let path = call.path_to_read(&self.path).await?;
        let room = call.result_room().saturating_sub(NOTE_BYTES).max(NOTE_BYTES);
        let bounds = Bounds { max_bytes: MIB.min(room as u64), cancel: call.cancellation().clone() };
        match path.read(SMALL_FILE_BYTES) {
            Ok(bytes) => self.show_whole(&path, &bytes, &bounds),
            Err(_) => call.blocking(move || self.read(&path, &bounds)).await,
        }
    }
}

impl ReadFile {
    fn read(&self, path: &ConfinedPath, bounds: &Bounds) -> Result<Output, ToolError> {
        match path.read(MIB) {
            Ok(bytes) => self.show_whole(path, &bytes, bounds),
            Err(FileError::TooLarge { .. }) => self.read_large(path, bounds),
            Err(FileError::IsFolder(_)) => Err(ToolError::Failed(format!("{path} is a folder. Use list_files on it."))),
            Err(error) => Err(if_missing("Find the right path with list_files or search.")(error)),
        }
    }

    fn show_whole(&self, path: &ConfinedPath, bytes: &[u8], bounds: &Bounds) -> Result<Output, ToolError> {
        let file = path.decode(bytes, charset(self.encoding.as_deref())?)?;
        self.show(path, PlainText::new(&file.text).as_str().as_bytes(), file.encoding, Some(Digest::of(bytes)), bounds)
    }

    fn read_large(&self, path: &ConfinedPath, bounds: &Bounds) -> Result<Output, ToolError> {
        let encoding = path.encoding(charset(self.encoding.as_deref())?)?;
        if self.start_line.is_none() && self.end_line.is_none() {
            return Err(ToolError::Failed(format!(
                "{path} is over 1 MiB, too large to read whole. Give start_line and end_line, or use search."
            )));
        }
        self.show(
            path,
            BufReader::with_capacity(64 * 1024, encoding.decoder(path.open()?.file)),
            encoding,
            None,
            bounds,
        )
    }

    fn show(
        &self,
        path: &ConfinedPath,
        text: impl BufRead,
        encoding: TextEncoding,
        version: Option<Digest>,
        bounds: &Bounds,
    ) -> Result<Output, ToolError> {
        let first = self.start_line.unwrap_or(1).saturating_sub(1);
        let most = if self.is_for_program { usize::MAX } else { MAX_LINES };
        let last = self.end_line.unwrap_or(usize::MAX).min(first.saturating_add(most));
        let guess = encoding.is_guess().then(|| {
            let name = encoding.name();
            format!("[Not UTF-8. It is shown as {name}, which is a guess. If that looks wrong, give `encoding`.]")
        });
        let max_bytes = bounds.max_bytes - guess.as_ref().map_or(0, String::len) as u64;
        let page = Page::read(text, first..last, &Bounds { max_bytes, cancel: bounds.cancel.clone() })
            .map_err(|error| FileError::io("read", path.to_string(), error))?;
        if page.text.contains('\0') {
            return Err(FileError::Binary(path.to_string()).into());
        }
        if first > 0 && first >= page.total_lines {
            return Err(ToolError::Failed(format!(
                "{path} has only {}. Give a smaller start_line.",
                count(page.total_lines, "line", "lines")
            )));
        }
        if self.is_for_program && (page.is_line_cut || page.lines.end < last.min(page.total_lines)) {
            return Err(ToolError::Failed(format!("Those lines of {path} are over 1 MiB. Read fewer at a time.")));
        }
        let excerpt = version.filter(|_| !page.is_line_cut).map(|version| Excerpt {
            path: path.absolute(),
            version,
            lines: page.lines.clone(),
            total_lines: page.total_lines,
        });
        let summary = count(page.lines.len(), "line", "lines");
        let notes = guess.into_iter().chain(note(&page)).reduce(|guess, note| format!("{guess}\n{note}"));
        let text = match notes.filter(|_| !self.is_for_program) {
            Some(note) if page.text.is_empty() => note,
            Some(note) => format!("{}{}\n{note}", page.text, if page.text.ends_with('\n') { "" } else { "\n" }),
            None => page.text,
        };
        Ok(Output { text, summary, excerpt, ..Output::default() })
    }
}

fn note(page: &Page) -> Option<String> {
    let first = page.lines.start + 1;
    let last = page.lines.end;
    let total = page.total_lines;
    let cut = if page.is_line_cut { " That line is too long and was cut: use search on it." } else { "" };
    if total == 0 {
        Some("[The file is empty.]".to_owned())
    } else if last < total {
        let left_out = count(total - last, "more line", "more lines");
        let next = last + 1;
        Some(format!(
            "[Lines {first}-{last} of {total}.{cut} {left_out}: call read_file with start_line {next} to read on.]"
        ))
    } else {
        page.is_line_cut.then(|| format!("[Line {last} of {total}.{cut}]"))
    }
}
