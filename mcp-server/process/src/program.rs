//! Child processes: no stdin, no terminal, bounded output, and nothing left running afterwards.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio_util::sync::CancellationToken;

use crate::sandbox::Sandbox;
use crate::variables::is_withheld;
use crate::{Clipped, platform};

/// How long to wait for the last output. A process that left the group can hold the pipe open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
/// Live output beyond this rate is left out, since no one could read it and a slow screen would have to store it.
const LIVE_BYTES_PER_SECOND: usize = 256 << 10;
/// These point to services that would act outside the sandbox.
const SERVICE_VARIABLES: [&str; 4] = ["DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "TMUX", "DISPLAY"];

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

pub struct RunOptions<'a> {
    pub sandbox: Option<&'a Sandbox>,
    pub time_limit: Duration,
    pub kept_bytes: usize,
    pub cancel: &'a CancellationToken,
    pub on_output: Box<dyn Fn(&str) + Send>,
}

impl Program {
    pub fn shell_words(command: &str) -> Vec<OsString> {
        platform::SHELL.iter().chain([&command]).map(OsString::from).collect()
    }

    pub fn command(&self) -> tokio::process::Command {
        let mut command = platform::command(&self.words);
        command.current_dir(&self.folder).stdin(Stdio::null());
        for (name, _) in std::env::vars_os().filter(|(name, value)| is_withheld(name, value, &self.withheld)) {
            command.env_remove(name);
        }
        command
    }

    pub fn spawn(
        &self,
        sandbox: Option<&Sandbox>,
        prepare: impl FnOnce(&mut tokio::process::Command) + Send,
    ) -> io::Result<ProcessGroup> {
        let mut program = self.clone();
        program.withheld.extend(sandbox.iter().flat_map(|_| SERVICE_VARIABLES).map(str::to_owned));
        let spawn = move |wrapper: Vec<OsString>, temp: Option<&Path>| {
            program.words.splice(..0, wrapper);
            let mut command = program.command();
            prepare(command.envs(temp.map(|temp| ("TMPDIR", temp))));
            ProcessGroup::spawn(command)
        };
        match sandbox {
            Some(sandbox) => sandbox.start(spawn),
            None => spawn(Vec::new(), None),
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
        let sink = Arc::clone(&output);
        let on_output = options.on_output;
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
        platform::group_descendants(&mut command);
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
    let mut second = Instant::now();
    let mut shown = 0;
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        sink.lock().push(&buffer[..length]);
        if second.elapsed().as_secs() > 0 {
            second = Instant::now();
            shown = 0;
        }
        if shown < LIVE_BYTES_PER_SECOND {
            let mut text = String::with_capacity(3 * length + 4);
            let _ = decoder.decode_to_string(&buffer[..length], &mut text, false);
            shown += length;
            on_output(&if shown < LIVE_BYTES_PER_SECOND { text } else { text + "\n[…]\n" });
        }
    }
}
