use std::io::{BufRead, BufReader};
use std::ops::Range;

use helve_gate::{Call, Evidence, Excerpt, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_wording::count;
use helve_workspace::{ConfinedPath, Digest, FileError, MIB, PlainText, TextEncoding};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::support::page::{Page, Style};
use crate::support::reader::Reader;
use crate::support::{charset, if_missing, notebook, numbers, outline};

const MAX_LINES: usize = 2000;
const MAX_BYTES: usize = 1 << 20;
/// The part of the caller's room that is kept for the notes.
const NOTE_BYTES: usize = 400;
/// Reading so little takes less time than handing it to another thread.
const SMALL_FILE_BYTES: u64 = 16 << 10;
const MAX_START_BYTES: usize = 8000;
const SHORTENED_NOTE: &str = "[Shortened. To see all of a line, give it as both start_line and end_line.]";

/// Read a text file.
///
/// Returns up to 2,000 lines, and says how to read on. Binary files are refused. For a model, a long file gives its
/// start and an outline, base64 and minified lines are shortened, and a notebook gives its cells. In a file of over 64
/// lines every fifth starts with its number, as in `15│`, which is not in the file. A script gets lines as they are.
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
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["read", "view", "view_file", "open_file", "read_text_file", "get_file", "cat"],
        granted_by: &["read", "readfile", "view", "notebookread", "codebase"],
        for_small_models: true,
        evidence: Evidence::Inspection,
        paths: &["path"],
        usage: "In a long one, every fifth line starts with its number, as in `15│`, which is not in the file.",
        ..Meta::new(ToolKind::Read, "Read")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        if let (Some(start), Some(end)) = (self.start_line, self.end_line)
            && end < start
        {
            return Err(ToolError::Failed(format!(
                "The lines were asked for in the wrong order.\nend_line ({end}) is before start_line ({start}). Swap them."
            )));
        }
        let path = call.path_to_read(&self.path).await?;
        let room = call.view_room().filter(|_| self.end_line.is_none()).unwrap_or(call.result_room());
        let room = room.saturating_sub(NOTE_BYTES).clamp(NOTE_BYTES / 2, MAX_BYTES);
        let reading =
            Reading { request: self, path, reader: Reader::of(call), room, cancel: call.cancellation().clone() };
        match reading.path.read(SMALL_FILE_BYTES) {
            // One that does not fit may have to be parsed.
            Ok(bytes) if bytes.len() <= room => reading.show_whole(&bytes),
            _ => call.blocking(move || reading.read()).await,
        }
    }
}

struct Reading {
    request: ReadFile,
    path: ConfinedPath,
    reader: Reader,
    /// In bytes, not counting the notes.
    room: usize,
    cancel: CancellationToken,
}

impl Reading {
    fn read(&self) -> Result<Output, ToolError> {
        let path = &self.path;
        match path.read(MIB) {
            Ok(bytes) => self.show_whole(&bytes),
            Err(FileError::TooLarge { .. }) => self.read_large(),
            Err(FileError::IsFolder(_)) => {
                Err(ToolError::Failed(format!("{path} is a folder.\nUse list_files on it.")))
            }
            Err(error) => Err(if_missing(path, "Find the right path with list_files or search.")(error)),
        }
    }

    fn show_whole(&self, bytes: &[u8]) -> Result<Output, ToolError> {
        let file = self.path.decode(bytes, charset(self.request.encoding.as_deref())?)?;
        let text = PlainText::new(&file.text);
        let text = text.as_str();
        if let Some(cells) = self.cells(text) {
            return Ok(cells);
        }
        let style = self.style(self.reader == Reader::Model && numbers::are_shown_in(text));
        let mut page = self.page(text.as_bytes(), style, self.room)?;
        let mut contents = None;
        if self.reader == Reader::Model && !self.has_range() && page.lines.end < page.total_lines {
            let start = self.page(text.as_bytes(), style, self.room / 4)?;
            contents = outline::after(
                start.lines.end,
                self.path.relative(),
                text,
                self.room - start.text.len().min(self.room),
            );
            if contents.is_some() {
                page = start;
            } else if page.lines.len() < MAX_LINES {
                page = self.page(text.as_bytes(), style, self.start_room())?;
            }
        }
        let mut output = self.show(page, file.encoding, Some(Digest::of(bytes)));
        output.text.extend(contents.iter().flat_map(|contents| ["\n", contents]));
        Ok(output)
    }

    fn read_large(&self) -> Result<Output, ToolError> {
        let path = &self.path;
        // A notebook's pictures often make it this large.
        if self.wants_cells()
            && let Ok(Ok(text)) = path.read(notebook::MAX_BYTES).map(String::from_utf8)
            && let Some(cells) = self.cells(&text)
        {
            return Ok(cells);
        }
        let encoding = path.encoding(charset(self.request.encoding.as_deref())?)?;
        if !self.has_range() && self.reader != Reader::Model {
            return Err(ToolError::Failed(format!(
                "{path} is over 1 MiB, too large to read whole.\nGive start_line and end_line, or use search."
            )));
        }
        let text = BufReader::with_capacity(64 * 1024, encoding.decoder(path.open()?.file));
        let room = if self.has_range() { self.room } else { self.start_room() };
        Ok(self.show(self.page(text, self.style(true), room)?, encoding, None))
    }

    /// For a file that does not fit and has no outline. Its start only has to show what it is.
    fn start_room(&self) -> usize {
        self.room.min(MAX_START_BYTES)
    }

    fn has_range(&self) -> bool {
        self.request.start_line.is_some() || self.request.end_line.is_some()
    }

    /// Counted from 0.
    fn wanted(&self) -> Range<usize> {
        let first = self.request.start_line.unwrap_or(1).saturating_sub(1);
        let most = if self.reader == Reader::Program { usize::MAX } else { MAX_LINES };
        first..self.request.end_line.unwrap_or(usize::MAX).min(first.saturating_add(most))
    }

    fn wants_cells(&self) -> bool {
        self.reader == Reader::Model && self.request.end_line.is_none() && notebook::is_notebook(&self.path)
    }

    fn cells(&self, text: &str) -> Option<Output> {
        self.wants_cells().then(|| notebook::cells(text, self.wanted().start, self.room)).flatten()
    }

    /// Nothing is shortened in a line that was asked for alone, so that there is a way to see it.
    fn style(&self, has_numbers: bool) -> Style {
        if self.reader != Reader::Model {
            return Style::default();
        }
        Style {
            has_numbers,
            shortens_lines: self.wanted().len() > 1,
            skips_base64_lines: self.request.end_line.is_none(),
        }
    }

    fn page(&self, text: impl BufRead, style: Style, room: usize) -> Result<Page, ToolError> {
        let path = &self.path;
        let wanted = self.wanted();
        let page = Page::read(text, wanted.clone(), style, room, &self.cancel)
            .map_err(|error| FileError::io("read", path.to_string(), error))?;
        if page.text.contains('\0') {
            return Err(FileError::Binary(path.to_string()).into());
        }
        if wanted.start > 0 && wanted.start >= page.total_lines {
            return Err(ToolError::Failed(format!(
                "{path} has only {}.\nGive a smaller start_line.",
                count(page.total_lines, "line", "lines")
            )));
        }
        if self.reader == Reader::Program && (page.is_line_cut || page.lines.end < wanted.end.min(page.total_lines)) {
            return Err(ToolError::Failed(format!("Those lines of {path} are over 1 MiB.\nRead fewer at a time.")));
        }
        Ok(page)
    }

    fn show(&self, page: Page, encoding: TextEncoding, version: Option<Digest>) -> Output {
        let excerpt = version.filter(|_| !page.is_line_cut && !page.is_shortened).map(|version| Excerpt {
            path: self.path.absolute(),
            version,
            lines: page.lines.clone(),
            total_lines: page.total_lines,
        });
        let summary = count(page.lines.len(), "line", "lines");
        let guess = encoding.is_guess().then(|| {
            let name = encoding.name();
            format!("[Not UTF-8. It is shown as {name}, which is a guess. If that looks wrong, give `encoding`.]")
        });
        let shortened = page.is_shortened.then(|| SHORTENED_NOTE.to_owned());
        let notes = [guess, shortened, note(&page)].into_iter().flatten().reduce(|one, next| format!("{one}\n{next}"));
        let text = match notes.filter(|_| self.reader != Reader::Program) {
            Some(note) if page.text.is_empty() => note,
            Some(note) => format!("{}{}\n{note}", page.text, if page.text.ends_with('\n') { "" } else { "\n" }),
            None => page.text,
        };
        Output { text, summary, excerpt, ..Output::default() }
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
