//! A command that is under way: no stdin, no terminal, bounded output, and nothing left running afterwards.

use std::io::{self, PipeReader, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::report::{Order, Report};
use crate::tree::Tree;
use crate::{Ending, Log, Program, Sandbox, Trace};

/// How long to wait for the last output. A process that could not be ended can hold the pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
/// Live output beyond this rate is left out, since no one could read it and a slow screen would have to store it.
const LIVE_BYTES_PER_SECOND: usize = 256 << 10;
const MAX_WAITING_CHUNKS: usize = 1024;

pub struct RunOptions<'a> {
    pub sandbox: Option<&'a Sandbox>,
    pub time_limit: Option<Duration>,
    /// The folders in which its changes are traced.
    pub traced: Vec<PathBuf>,
    /// Where output is saved that is too long for a result.
    pub output_folder: Option<PathBuf>,
}

pub enum Progress {
    /// As it was printed, escape codes and all.
    Output(String),
    /// It is about to change this path.
    Touched(PathBuf),
    /// All its processes have gone, and its output is in the log.
    Ended(io::Result<Ending>),
}

/// Dropping it ends the command and all that it has started.
pub struct Running {
    tree: Tree,
    live: mpsc::Receiver<String>,
    /// With the time by which the last output must have come.
    ending: Option<(Ending, Instant)>,
    /// Stdout and stderr, as one stream.
    pub log: Arc<Mutex<Log>>,
    pub trace: Arc<Mutex<Trace>>,
}

impl Running {
    pub fn start(program: &Program, options: RunOptions<'_>) -> io::Result<Self> {
        let RunOptions { sandbox, time_limit, traced, output_folder } = options;
        // A folder that cannot be named to the tracer would seem untouched, so then nothing is traced.
        let traced: Option<Vec<String>> = traced.iter().map(|folder| folder.to_str().map(str::to_owned)).collect();
        let order = Order {
            time_limit,
            traced: traced.unwrap_or_default(),
            is_unprivileged: sandbox.is_some_and(|sandbox| !sandbox.mechanism.is_setuid()),
        };
        let (reader, writer) = io::pipe()?;
        let tree = Tree::start(program, sandbox, &order, writer)?;
        let log = Arc::new(Mutex::new(Log::new(output_folder)));
        let (sender, live) = mpsc::channel(MAX_WAITING_CHUNKS);
        let sink = Arc::clone(&log);
        // The thread holds nothing of the caller's, so it blocks nobody if the pipe never closes.
        std::thread::Builder::new().spawn(move || pump(reader, &sink, &sender))?;
        Ok(Self { tree, live, ending: None, log, trace: Arc::new(Trace::new(sandbox.is_some()).into()) })
    }

    /// It is safe to cancel.
    pub async fn next(&mut self) -> Progress {
        loop {
            if let Some((ending, deadline)) = &self.ending {
                let last = tokio::time::timeout_at((*deadline).into(), self.live.recv()).await;
                return last.ok().flatten().map_or_else(|| Progress::Ended(Ok(ending.clone())), Progress::Output);
            }
            let report = tokio::select! {
                Some(text) = self.live.recv() => return Progress::Output(text),
                report = self.tree.next() => report,
            };
            match report {
                Report::Started { is_traced, .. } => self.trace.lock().begin(is_traced),
                Report::NotStarted(error) => return Progress::Ended(Err(io::Error::other(error))),
                Report::Touched(touch) => {
                    let path = touch.path.clone();
                    self.trace.lock().add(touch);
                    return Progress::Touched(path);
                }
                Report::Saved { path, time, is_own } => self.trace.lock().add_save(&path, time, is_own),
                Report::TraceLost => self.trace.lock().lose(),
                Report::Ended(ending) => {
                    self.trace.lock().end();
                    self.ending = Some((ending, Instant::now() + DRAIN_TIME));
                }
            }
        }
    }

    /// It then soon ends, as cancelled.
    pub fn stop(&mut self) {
        self.tree.stop();
    }
}

fn pump(mut reader: PipeReader, log: &Mutex<Log>, live: &mpsc::Sender<String>) {
    let mut buffer = vec![0; 64 << 10];
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut second = Instant::now();
    let mut shown = 0;
    loop {
        let length = reader.read(&mut buffer).unwrap_or(0);
        let mut text = String::with_capacity(3 * length + 8);
        let _ = decoder.decode_to_string(&buffer[..length], &mut text, length == 0);
        log.lock().push(&text);
        if length == 0 {
            return;
        }
        if second.elapsed().as_secs() > 0 {
            second = Instant::now();
            shown = 0;
        }
        if shown < LIVE_BYTES_PER_SECOND {
            shown += length;
            let _ = live.try_send(if shown < LIVE_BYTES_PER_SECOND { text } else { text + "\n[…]\n" });
        }
    }
}
