//! Finds the lines that match a pattern in the files of a walk.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use helve_gate::ToolError;
use helve_workspace::{ConfinedPath, EntryKind, Opener, TextEncoding};
use parking_lot::Mutex;

use super::clip;
use super::walk::{Found, Position, Walk};

const MAX_SHOWN_CHARS: usize = 300;
/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 100;
/// A file with a longer line counts as unreadable.
const MAX_LINE_BYTES: usize = 64 << 20;
const BYTES_BETWEEN_STOPS: usize = 1 << 20;

pub(crate) struct Query {
    pub(crate) matcher: RegexMatcher,
    /// Files in a legacy encoding are decoded first. That reads each file twice, and ASCII matches without it.
    pub(crate) decodes: bool,
    /// Lines to keep on each side of a match.
    pub(crate) context: usize,
    /// Lines to keep in all. Later matches are only counted.
    pub(crate) max_lines: usize,
}

pub(crate) struct FileMatches {
    pub(crate) path: String,
    pub(crate) total: usize,
    pub(crate) lines: Vec<Line>,
}

pub(crate) struct Line {
    pub(crate) number: u64,
    pub(crate) text: String,
    pub(crate) is_match: bool,
}

#[derive(Default)]
struct Findings {
    /// Each file's path as it is shown, and its number of matches.
    files: BTreeMap<Position, (String, usize)>,
    /// The first lines by position, whichever thread came to them first.
    lines: BTreeMap<Position, Vec<Line>>,
    line_count: usize,
}

impl Query {
    /// The files that have matches, by root and path.
    pub(crate) fn run(&self, walk: &Walk) -> Result<Vec<FileMatches>, ToolError> {
        let findings = Mutex::new(Findings::default());
        walk.visit(|| {
            let mut worker = Worker::new(self, walk);
            let findings = &findings;
            move |found: &Found<'_>| {
                if found.kind == EntryKind::File {
                    self.search_file(&mut worker, found, findings);
                }
            }
        })?;
        let Findings { files, mut lines, .. } = findings.into_inner();
        let with_lines =
            |(position, (path, total))| FileMatches { path, total, lines: lines.remove(&position).unwrap_or_default() };
        Ok(files.into_iter().map(with_lines).collect())
    }

    /// The walker follows ordinary paths, so each file is opened again through its root's handle.
    fn search_file(&self, worker: &mut Worker<'_>, found: &Found<'_>, findings: &Mutex<Findings>) {
        let Worker { searcher, matcher, opener, reader } = worker;
        let walk = reader.get_ref().walk;
        let path = found.path;
        let mut hits = FileHits {
            matcher,
            path,
            encoding: OnceCell::new(),
            lines: Vec::new(),
            max_lines: self.max_lines,
            total: 0,
        };
        let result = opener.open(path).and_then(|file| {
            // The search of a binary file ends early, and leaves the rest.
            reader.consume(reader.buffer().len());
            reader.get_mut().file = Some(file);
            match self.decodes.then(|| path.encoding(None).ok()).flatten().filter(|encoding| encoding.is_guess()) {
                Some(legacy) => searcher.search_reader(&*matcher, legacy.decoder(reader), &mut hits),
                None => searcher.search_reader(&*matcher, reader, &mut hits),
            }
        });
        if result.is_err() && !walk.must_stop() {
            walk.count_unreadable();
        }
        if hits.total > 0 {
            let position = found.position();
            let Findings { files, lines, line_count } = &mut *findings.lock();
            files.insert(position.clone(), (found.shown(), hits.total));
            *line_count += hits.lines.len();
            lines.insert(position, hits.lines);
            while let Some(last) = lines.last_entry().filter(|last| *line_count - last.get().len() >= self.max_lines) {
                *line_count -= last.remove().len();
            }
        }
    }
}

/// What a thread keeps from one file to the next.
struct Worker<'a> {
    searcher: Searcher,
    matcher: RegexMatcher,
    opener: Opener,
    /// Its buffer saves the searcher a read of three bytes, in which it looks for a BOM.
    reader: BufReader<Stoppable<'a>>,
}

impl<'a> Worker<'a> {
    fn new(query: &Query, walk: &'a Walk) -> Self {
        let searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_LINE_BYTES))
            .before_context(query.context)
            .after_context(query.context)
            .build();
        let reader = BufReader::new(Stoppable { file: None, walk, unchecked_bytes: 0 });
        Self { searcher, matcher: query.matcher.clone(), opener: Opener::default(), reader }
    }
}

/// Lets the time limit end the search of one huge file.
struct Stoppable<'a> {
    file: Option<File>,
    walk: &'a Walk,
    unchecked_bytes: usize,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked_bytes >= BYTES_BETWEEN_STOPS {
            if self.walk.must_stop() {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.unchecked_bytes = 0;
        }
        let read = self.file.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
        self.unchecked_bytes += read;
        Ok(read)
    }
}

struct FileHits<'a> {
    matcher: &'a RegexMatcher,
    path: &'a ConfinedPath,
    /// Detected only once a line proves not to be UTF-8.
    encoding: OnceCell<Option<TextEncoding>>,
    lines: Vec<Line>,
    max_lines: usize,
    total: usize,
}

impl Sink for FileHits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.total += 1;
        self.keep(found.line_number(), found.bytes(), true);
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.keep(line.line_number(), line.bytes(), false);
        Ok(true)
    }

    /// A file can prove binary after lines of it have matched.
    fn binary_data(&mut self, _: &Searcher, _offset: u64) -> io::Result<bool> {
        self.lines.clear();
        self.total = 0;
        Ok(false)
    }
}

impl FileHits<'_> {
    fn keep(&mut self, number: Option<u64>, line: &[u8], is_match: bool) {
        if self.lines.len() < self.max_lines {
            self.lines.push(Line { number: number.unwrap_or_default(), text: self.around_match(line), is_match });
        }
    }

    fn around_match(&self, line: &[u8]) -> String {
        let found = (line.len() > MAX_SHOWN_CHARS).then(|| self.matcher.find(line).ok().flatten()).flatten();
        let start = found
            .filter(|found| found.end() > MAX_SHOWN_CHARS)
            .map_or(0, |found| found.start().saturating_sub(LEAD_BYTES));
        let window = &line[start..line.len().min(start + 4 * (MAX_SHOWN_CHARS + 1))];
        let text = match str::from_utf8(line) {
            Ok(_) => String::from_utf8_lossy(window).trim_start_matches(char::REPLACEMENT_CHARACTER).to_owned(),
            Err(_) => match self.encoding.get_or_init(|| self.path.encoding(None).ok()) {
                Some(encoding) => io::read_to_string(encoding.decoder(window)).unwrap_or_default(),
                None => String::from_utf8_lossy(window).into_owned(),
            },
        };
        let mark = if start > 0 { "…" } else { "" };
        format!("{mark}{}", clip(text.trim_end_matches(['\r', '\n']), MAX_SHOWN_CHARS))
    }
}
