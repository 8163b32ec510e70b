//! Linux and macOS.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::process::Command;

const BASH_PLACES: [&str; 3] = ["/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash"];
pub const EDITOR: &str = "vi";
pub const TERMINAL_DEVICE: &str = "/dev/tty";
/// The program that opens an address in the user's browser.
pub const OPENER: &[&str] = if cfg!(target_os = "macos") { &["open"] } else { &["xdg-open"] };

/// Models and people write commands for bash. The PATH is not searched, since it may hold a folder of the project.
fn bash() -> Option<&'static str> {
    BASH_PLACES.into_iter().find(|file| Path::new(file).is_file())
}

/// The program and arguments that run a command line.
pub(crate) fn shell() -> Vec<OsString> {
    vec![bash().unwrap_or("/bin/sh").into(), "-c".into()]
}

pub fn shell_name() -> &'static str {
    if bash().is_some() { "bash" } else { "sh" }
}

pub fn has_pipefail() -> bool {
    bash().is_some()
}

/// The file names that a program called `name` may have.
pub(crate) fn program_names(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}

/// `words` are the program and its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(words.first().cloned().unwrap_or_default());
    command.args(words.iter().skip(1));
    command
}

/// Starts the command in a new session, which also leaves it no terminal to prompt on.
pub(crate) fn group_descendants(command: &mut CommandWrap) {
    command.wrap(ProcessSession);
}

/// Asks the group to end, as Ctrl-C does.
pub fn interrupt(group: &dyn ChildWrapper) {
    let _ = group.signal(libc::SIGINT);
}

/// Asks the group to end, as a shutdown does.
pub fn terminate(group: &dyn ChildWrapper) {
    let _ = group.signal(libc::SIGTERM);
}

/// Caps this process's time, and lets it open no file and start no process.
pub fn restrict_process(cpu_time: Duration) {
    let limits =
        [(Resource::Cpu, cpu_time.as_secs()), (Resource::Core, 0), (Resource::Nofile, 0), (Resource::Nproc, 0)];
    for (resource, limit) in limits {
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}

/// The CPU time that this process has used.
pub fn cpu_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().ok()
}

pub fn discard_typed_input() {
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// Whether reading stdin is sure to block.
pub fn read_would_wait() -> bool {
    poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&Timespec::default())) == Ok(0)
}

/// Whether this process was started to outlive its terminal, as by `nohup`.
#[expect(unsafe_code, reason = "no safe interface reads a signal's action")]
pub(crate) fn ignores_hangup() -> bool {
    // SAFETY: All zeroes is a valid `sigaction`. With no new action, the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

pub(crate) fn is_setuid(program: &Path) -> bool {
    program.metadata().is_ok_and(|found| found.permissions().mode() & 0o4000 != 0)
}

pub(crate) fn remove_permissions(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(0o000))
}

/// A job in the background that reads from its terminal is suspended.
pub fn can_read_terminal() -> bool {
    rustix::termios::tcgetpgrp(std::io::stdin()).is_ok_and(|group| group == rustix::process::getpgrp())
}
