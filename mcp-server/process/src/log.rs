//! A command's output: its ends in memory for a result, and all of it in a file once a result has to leave some out.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use helve_workspace::private;

use crate::Clipped;
use crate::screen::Screen;

const MAX_RESULT_BYTES: usize = 30_000;
const MAX_FILE_MIB: usize = 16;
const MAX_FILES: usize = 50;

pub struct Log {
    screen: Screen,
    unread: Clipped,
    /// How many lines came before `unread`.
    read_lines: usize,
    copy: Copy,
}

/// All output so far, up to the limit of a file.
struct Copy {
    /// Where the file goes. With none, no file is made.
    folder: Option<PathBuf>,
    unsaved: String,
    file: Option<(File, PathBuf)>,
    bytes: usize,
    lines: usize,
}

impl Log {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        let copy = Copy { folder, unsaved: String::new(), file: None, bytes: 0, lines: 0 };
        Self { screen: Screen::default(), unread: Clipped::keeping(2 * MAX_RESULT_BYTES), read_lines: 0, copy }
    }

    pub(crate) fn push(&mut self, text: &str) {
        let scrolled = self.screen.write(text);
        self.keep(&scrolled);
    }

    fn keep(&mut self, text: &str) {
        self.unread.push(text.as_bytes());
        self.copy.push(text);
    }

    /// What [`Self::take`] has not returned yet. Of a flood, only the ends.
    pub fn unread(&self) -> String {
        self.unread.clone().into_text() + self.screen.text()
    }

    /// The output since the last call. If it is over `room` bytes, a note on how to read it replaces its middle.
    pub fn take(&mut self, room: usize) -> String {
        let shown = self.screen.take();
        self.keep(&shown);
        let unread = std::mem::replace(&mut self.unread, Clipped::keeping(2 * MAX_RESULT_BYTES));
        let first_line = std::mem::replace(&mut self.read_lines, self.copy.lines) + 1;
        let total = unread.total();
        let text = unread.into_text();
        if text.len() <= room.min(MAX_RESULT_BYTES) {
            return text;
        }
        let (start, end) = helve_wording::ends(&text, room.min(MAX_RESULT_BYTES));
        let left_out = total.saturating_sub((start.len() + end.len()) as u64);
        let line = first_line + start.lines().count();
        let limit = if self.copy.is_full() { format!(", up to {MAX_FILE_MIB} MiB,") } else { String::new() };
        let advice = match self.copy.save() {
            Ok(file) => format!("All output{limit} is in {}: search it, or read it from line {line}.", file.display()),
            Err(_) => "To see them, send the output to a file and search it.".to_owned(),
        };
        format!("{start}\n[{left_out} bytes left out. {advice}]\n{end}")
    }
}

impl Copy {
    fn is_full(&self) -> bool {
        self.bytes >= MAX_FILE_MIB << 20
    }

    fn push(&mut self, text: &str) {
        if self.is_full() || self.folder.is_none() {
            return;
        }
        self.bytes += text.len();
        self.lines += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        // A NUL would make it a binary file, which no tool reads.
        self.unsaved.push_str(&text.replace('\0', "\u{fffd}"));
        if self.unsaved.len() > MAX_RESULT_BYTES && self.save().is_err() {
            (self.folder, self.file) = (None, None);
        }
    }

    fn save(&mut self) -> io::Result<&Path> {
        let (file, path) = match &mut self.file {
            Some(opened) => opened,
            none => none.insert(create_file_in(self.folder.as_deref().ok_or(io::ErrorKind::NotFound)?)?),
        };
        file.write_all(std::mem::take(&mut self.unsaved).as_bytes())?;
        Ok(path)
    }
}

/// Also removes the oldest files, to keep their number bounded.
fn create_file_in(folder: &Path) -> io::Result<(File, PathBuf)> {
    private::create_folder(folder)?;
    let mut files: Vec<_> = fs::read_dir(folder)?.flatten().collect();
    files.sort_by_cached_key(|file| file.metadata().and_then(|found| found.modified()).ok());
    for old in files.iter().rev().skip(MAX_FILES - 1) {
        let _ = fs::remove_file(old.path());
    }
    Ok(tempfile::Builder::new().prefix("").suffix(".txt").rand_bytes(8).tempfile_in(folder)?.keep()?)
}
