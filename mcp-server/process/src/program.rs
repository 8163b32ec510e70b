//! A program to start, and the group of processes that it becomes.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use process_wrap::tokio::{ChildWrapper, CommandWrap};

use crate::platform;
use crate::sandbox::Sandbox;
use crate::variables::is_withheld;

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

impl Program {
    pub fn shell_words(command: &str) -> Vec<OsString> {
        platform::shell().into_iter().chain([command.into()]).collect()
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
        self.spawn_below(Vec::new(), sandbox, prepare)
    }

    /// `supervisor` is a program and its arguments, to which the words that start this one are added. It may be empty.
    pub(crate) fn spawn_below(
        &self,
        supervisor: Vec<OsString>,
        sandbox: Option<&Sandbox>,
        prepare: impl FnOnce(&mut tokio::process::Command) + Send,
    ) -> io::Result<ProcessGroup> {
        let mut program = self.clone();
        program.withheld.extend(sandbox.iter().flat_map(|_| SERVICE_VARIABLES).map(str::to_owned));
        let is_supervised = !supervisor.is_empty();
        let variables = sandbox.into_iter().flat_map(|sandbox| sandbox.variables.iter().cloned());
        let spawn = move |wrapper: Vec<OsString>, temp: Option<&Path>| {
            program.words.splice(..0, supervisor.into_iter().chain(wrapper));
            let mut command = program.command();
            prepare(command.envs(variables).envs(temp.map(|temp| ("TMPDIR", temp))));
            ProcessGroup::spawn(command)
        };
        match sandbox {
            Some(sandbox) => sandbox.start(is_supervised, spawn),
            None => spawn(Vec::new(), None),
        }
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
