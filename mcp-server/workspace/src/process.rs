//! Child processes: no stdin, no terminal, bounded output, and nothing left running afterwards.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio_util::sync::CancellationToken;

use crate::sandbox::Sandbox;

/// A process that left the group can hold the output open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
/// Live output beyond this rate is left out, since no one could read it and a slow screen would have to store it.
const LIVE_BYTES_PER_SECOND: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    pub folder: PathBuf,
    /// Variables that hold secrets. Any other with the same value is withheld too.
    pub withheld: Vec<String>,
}

#[derive(Debug)]
pub enum ProcessEnd {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

/// The start and the end of some output.
#[derive(Debug, Default)]
pub struct Clipped {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    half: usize,
    total: u64,
}

pub struct RunOptions<'a> {
    pub sandbox: Option<&'a Sandbox>,
    pub time_limit: Duration,
    pub kept_bytes: usize,
    pub cancel: &'a CancellationToken,
    pub on_output: Box<dyn Fn(&str) + Send>,
}

impl Program {
    pub fn shell_words(command: &str) -> Vec<OsString> {
        let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
        [shell, flag, command].map(OsString::from).into()
    }

    pub fn command(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(self.words.first().cloned().unwrap_or_default());
        command.args(self.words.iter().skip(1)).current_dir(&self.folder).stdin(Stdio::null());
        let secrets: Vec<OsString> =
            self.withheld.iter().filter_map(std::env::var_os).filter(|value| value.len() >= 8).collect();
        for (name, value) in std::env::vars_os() {
            if self.withheld.iter().any(|withheld| name == withheld.as_str()) || secrets.contains(&value) {
                command.env_remove(name);
            }
        }
        command
    }

    pub fn spawn(
        &self,
        sandbox: Option<&Sandbox>,
        prepare: impl FnOnce(&mut tokio::process::Command) + Send,
    ) -> io::Result<ProcessGroup> {
        let spawn = |program: &Self, temp: Option<&std::path::Path>| {
            let mut command = program.command();
            prepare(command.envs(temp.map(|temp| ("TMPDIR", temp))));
            ProcessGroup::spawn(command)
        };
        match sandbox {
            Some(sandbox) => sandbox.start(self, spawn),
            None => spawn(self, None),
        }
    }

    /// Runs to the end, with stdout and stderr as one stream.
    pub async fn run(&self, options: RunOptions<'_>) -> io::Result<(ProcessEnd, Clipped)> {
        let (reader, writer) = io::pipe()?;
        let stdout = writer.try_clone()?;
        let mut group = self.spawn(options.sandbox, |command| {
            command.stdout(stdout).stderr(writer);
        })?;

        let output = Arc::new(Mutex::new(Clipped::keeping(options.kept_bytes)));
        let (sink, on_output) = (Arc::clone(&output), options.on_output);
        let reading = tokio::task::spawn_blocking(move || pump(reader, &sink, &on_output));
        let end = tokio::select! {
            status = group.0.wait() => ProcessEnd::Exited(status?),
            () = tokio::time::sleep(options.time_limit) => ProcessEnd::TimedOut,
            () = options.cancel.cancelled() => ProcessEnd::Cancelled,
        };
        let _ = group.0.start_kill();
        let _ = tokio::time::timeout(DRAIN_TIME, async { tokio::join!(group.0.wait(), reading) }).await;
        let output = std::mem::take(&mut *output.lock());
        Ok((end, output))
    }
}

/// A child and all that it starts. Dropping it ends them.
pub struct ProcessGroup(pub Box<dyn ChildWrapper>);

impl ProcessGroup {
    pub fn spawn(command: tokio::process::Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        // A session of its own also has no terminal to prompt on.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        command.spawn().map(Self)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.0.start_kill();
    }
}

fn pump(mut reader: io::PipeReader, sink: &Mutex<Clipped>, on_output: &dyn Fn(&str)) {
    let mut buffer = vec![0; 64 << 10];
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let (mut second, mut shown) = (Instant::now(), 0);
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        sink.lock().push(&buffer[..length]);
        if second.elapsed().as_secs() > 0 {
            (second, shown) = (Instant::now(), 0);
        }
        if shown < LIVE_BYTES_PER_SECOND {
            let mut text = String::with_capacity(3 * length + 4);
            let _ = decoder.decode_to_string(&buffer[..length], &mut text, false);
            shown += length;
            on_output(&if shown < LIVE_BYTES_PER_SECOND { text } else { text + "\n[…]\n" });
        }
    }
}

impl Clipped {
    pub fn keeping(bytes: usize) -> Self {
        Self { half: bytes / 2, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(&rest[rest.len().saturating_sub(self.half)..]);
        self.tail.drain(..self.tail.len().saturating_sub(self.half));
    }

    /// `advice` follows the note on what was left out.
    pub fn into_text(mut self, advice: &str) -> String {
        let left_out = self.total - (self.head.len() + self.tail.len()) as u64;
        if left_out > 0 {
            let note = format!("\n[{left_out} bytes left out.{advice}]\n");
            self.head.extend(note.bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

/// Where `name` is on the PATH. Relative entries are passed over, since a repository could supply those.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|file| file.is_file())
}
