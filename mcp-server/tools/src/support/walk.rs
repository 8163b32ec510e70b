//! The parallel walk behind `search`.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use helve_gate::{Place, Policy, Verdict};
use helve_workspace::{ConfinedPath, Opener, TextEncoding, walker};
use ignore::WalkState;
use ignore::overrides::Override;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::clip;

pub(crate) const MAX_MATCHES: usize = 200;
const MAX_SHOWN_CHARS: usize = 300;
/// How much of a long line is shown before its match.
const LEAD_BYTES: usize = 100;
/// A file with a longer line counts as unreadable.
const MAX_LINE_BYTES: usize = 64 << 20;
const BYTES_BETWEEN_STOPS: usize = 1 << 20;
const ENTRIES_BETWEEN_STOPS: usize = 16;

#[derive(Default)]
pub(crate) struct Findings {
    /// The first matches by root, path and line, whichever thread came to them first.
    pub(crate) first: BTreeMap<(usize, PathBuf, u64), String>,
    pub(crate) total: usize,
    pub(crate) unreadable: usize,
    pub(crate) guarded: usize,
    pub(crate) timed_out: bool,
}

pub(crate) struct Walk {
    matcher: RegexMatcher,
    /// Files in a legacy encoding are decoded first. That reads each file twice, and ASCII matches without it.
    pub(crate) decodes: bool,
    policy: Arc<Policy>,
    cancel: CancellationToken,
    deadline: Instant,
    findings: Mutex<Findings>,
    /// Roots may be nested, and no folder is searched twice.
    covered: Mutex<Vec<PathBuf>>,
}

impl Walk {
    pub(crate) fn new(matcher: RegexMatcher, policy: Arc<Policy>, cancel: CancellationToken, time: Duration) -> Self {
        let deadline = Instant::now() + time;
        Self {
            matcher,
            decodes: false,
            policy,
            cancel,
            deadline,
            findings: Mutex::default(),
            covered: Mutex::default(),
        }
    }

    pub(crate) fn into_findings(self) -> Findings {
        self.findings.into_inner()
    }

    pub(crate) fn search(&self, start: &ConfinedPath, globs: &[Override]) {
        let absolute = start.absolute();
        let covered = self.covered.lock().clone();
        if covered.iter().any(|done| absolute.starts_with(done)) {
            return;
        }
        let policy = self.policy.below(&absolute);
        // The globs are not given to the walker, where they would override the ignore rules.
        walker(&absolute).parents(start.is_in_workspace()).build_parallel().run(|| {
            let mut worker = Worker::new(self);
            let mut found = start.clone();
            let covered = &covered;
            let policy = &policy;
            let mut beats = (0..ENTRIES_BETWEEN_STOPS).cycle();
            Box::new(move |entry| {
                if beats.next() == Some(0) && self.must_stop() {
                    return WalkState::Quit;
                }
                let Ok(entry) = entry else {
                    self.findings.lock().unreadable += 1;
                    return WalkState::Continue;
                };
                let path = entry.path();
                let kind = entry.file_type();
                let is_folder = kind.is_some_and(|kind| kind.is_dir());
                let is_left_out = entry.depth() > 0 && is_excluded(globs, path, is_folder);
                if is_left_out || covered.iter().any(|done| done == path) || !found.move_to(path) {
                    return WalkState::Skip;
                }
                match policy.reading(Place { absolute: path, relative: found.relative() }) {
                    Verdict::Deny(_) => return WalkState::Skip,
                    _ if !kind.is_some_and(|kind| kind.is_file()) => {}
                    // If the start itself needed approval, it has been given.
                    Verdict::Ask(_) if entry.depth() > 0 => self.findings.lock().guarded += 1,
                    _ => self.search_file(&mut worker, covered.len(), &found),
                }
                WalkState::Continue
            })
        });
        self.covered.lock().push(absolute);
    }

    /// The walker follows ordinary paths, so each file is opened again through its root's handle.
    fn search_file(&self, worker: &mut Worker<'_>, root: usize, path: &ConfinedPath) {
        let Worker { searcher, matcher, opener, reader } = worker;
        let mut hits = FileHits { matcher, path, encoding: OnceCell::new(), lines: Vec::new(), total: 0 };
        let result = opener.open(path).and_then(|file| {
            // The search of a binary file ends early, and leaves the rest.
            reader.consume(reader.buffer().len());
            reader.get_mut().file = Some(file);
            match self.decodes.then(|| path.encoding(None).ok()).flatten().filter(|encoding| encoding.is_guess()) {
                Some(legacy) => searcher.search_reader(&*matcher, legacy.decoder(reader), &mut hits),
                None => searcher.search_reader(&*matcher, reader, &mut hits),
            }
        });
        if result.is_err() && !self.must_stop() {
            self.findings.lock().unreadable += 1;
        }
        if hits.total > 0 {
            let shown = path.to_string().replace('\n', "\\n");
            let key = path.absolute();
            let mut findings = self.findings.lock();
            findings.total += hits.total;
            for (number, text) in hits.lines {
                findings.first.insert((root, key.clone(), number), format!("{shown}:{number}:{text}"));
                if findings.first.len() > MAX_MATCHES {
                    findings.first.pop_last();
                }
            }
        }
    }

    fn must_stop(&self) -> bool {
        let timed_out = Instant::now() >= self.deadline;
        if timed_out {
            self.findings.lock().timed_out = true;
        }
        timed_out || self.cancel.is_cancelled()
    }
}

fn is_excluded(globs: &[Override], path: &Path, is_folder: bool) -> bool {
    let excludes = |glob: &Override| glob.matched(path, is_folder).is_ignore();
    match globs.first() {
        Some(glob) if glob.num_whitelists() > 0 => globs.iter().all(excludes),
        _ => globs.iter().any(excludes),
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
    fn new(walk: &'a Walk) -> Self {
        let searcher =
            SearcherBuilder::new().binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_LINE_BYTES)).build();
        let reader = BufReader::new(Stoppable { file: None, walk, unchecked_bytes: 0 });
        Self { searcher, matcher: walk.matcher.clone(), opener: Opener::default(), reader }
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
    lines: Vec<(u64, String)>,
    total: usize,
}

impl Sink for FileHits<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        self.total += 1;
        if self.lines.len() < MAX_MATCHES {
            self.lines.push((found.line_number().unwrap_or_default(), self.around_match(found.bytes())));
        }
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
