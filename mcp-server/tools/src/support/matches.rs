//! Finds the lines that match a pattern in the files of a walk.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use helve_gate::ToolError;
use helve_wording::clip;
use helve_workspace::{ConfinedPath, EntryKind, Opener, TextEncoding};
use parking_lot::Mutex;

use super::walk::{Found, Position, Walk};

const MAX_SHOWN_CHARS: usize = 300;
/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 100;
/// A file with a longer line counts as unreadable.
const MAX_LINE_BYTES: usize = 64 << 20;
const BYTES_BETWEEN_STOPS: usize = 1 << 20;

pub(crate) struct Query {
    pub(crate) matcher: RegexMatcher,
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

    fn search_file(&self, worker: &mut Worker<'_>, found: &Found<'_>, findings: &Mutex<Findings>) {
        let walk = worker.reader.get_ref().walk;
        let (mut hits, mut result) = worker.search(found.path, None, self.max_lines);
        // Few files are in a legacy encoding, so only those pay for finding it out.
        if worker.reader.get_ref().may_be_legacy
            && !hits.is_binary
            && let Some(legacy) = found.path.encoding(None).ok().filter(|encoding| encoding.is_guess())
        {
            (hits, result) = worker.search(found.path, Some(legacy), self.max_lines);
        }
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
    reader: BufReader<Source<'a>>,
}

impl<'a> Worker<'a> {
    fn new(query: &Query, walk: &'a Walk) -> Self {
        let searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_LINE_BYTES))
            .before_context(query.context)
            .after_context(query.context)
            .build();
        let reader = BufReader::new(Source { file: None, walk, unchecked_bytes: 0, may_be_legacy: false });
        Self { searcher, matcher: query.matcher.clone(), opener: Opener::default(), reader }
    }

    /// The walker follows ordinary paths, so each file is opened again through its root's handle.
    fn search(
        &mut self,
        path: &ConfinedPath,
        legacy: Option<TextEncoding>,
        max_lines: usize,
    ) -> (Hits, io::Result<()>) {
        let Self { searcher, matcher, opener, reader } = self;
        let mut sink = Collector { matcher, max_lines, hits: Hits::default() };
        // The search of a binary file ends early, and leaves the rest.
        reader.consume(reader.buffer().len());
        reader.get_mut().may_be_legacy = false;
        let result = opener.open(path).and_then(|file| {
            reader.get_mut().file = Some(file);
            match legacy {
                Some(legacy) => searcher.search_reader(&*matcher, legacy.decoder(reader), &mut sink),
                None => searcher.search_reader(&*matcher, reader, &mut sink),
            }
        });
        (sink.hits, result)
    }
}

/// A file as it is searched. The time limit can end the search of a huge one.
struct Source<'a> {
    file: Option<File>,
    walk: &'a Walk,
    unchecked_bytes: usize,
    /// Some read was not UTF-8 by itself.
    may_be_legacy: bool,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked_bytes >= BYTES_BETWEEN_STOPS {
            if self.walk.must_stop() {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.unchecked_bytes = 0;
        }
        let read = self.file.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
        self.unchecked_bytes += read;
        let bytes = &buffer[..read];
        self.may_be_legacy = self.may_be_legacy || (!bytes.is_ascii() && str::from_utf8(bytes).is_err());
        Ok(read)
    }
}

#[derive(Default)]
struct Hits {
    lines: Vec<Line>,
    total: usize,
    is_binary: bool,
}

struct Collector<'a> {
    matcher: &'a RegexMatcher,
    max_lines: usize,
    hits: Hits,
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.hits.total += 1;
        self.keep(found.line_number(), found.bytes(), true);
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.keep(line.line_number(), line.bytes(), false);
        Ok(true)
    }

    /// A file can prove binary after lines of it have matched.
    fn binary_data(&mut self, _: &Searcher, _offset: u64) -> io::Result<bool> {
        self.hits = Hits { is_binary: true, ..Hits::default() };
        Ok(false)
    }
}

impl Collector<'_> {
    fn keep(&mut self, number: Option<u64>, line: &[u8], is_match: bool) {
        if self.hits.lines.len() < self.max_lines {
            let text = self.around_match(line);
            self.hits.lines.push(Line { number: number.unwrap_or_default(), text, is_match });
        }
    }

    fn around_match(&self, line: &[u8]) -> String {
        let found = (line.len() > MAX_SHOWN_CHARS).then(|| self.matcher.find(line).ok().flatten()).flatten();
        let start = found
            .filter(|found| found.end() > MAX_SHOWN_CHARS)
            .map_or(0, |found| found.start().saturating_sub(LEAD_BYTES));
        let window = &line[start..line.len().min(start + 4 * (MAX_SHOWN_CHARS + 1))];
        let text = String::from_utf8_lossy(window);
        // The window may start inside a character.
        let text = text.trim_start_matches(char::REPLACEMENT_CHARACTER);
        let mark = if start > 0 { "…" } else { "" };
        format!("{mark}{}", clip(text.trim_end_matches(['\r', '\n']), MAX_SHOWN_CHARS))
    }
}
