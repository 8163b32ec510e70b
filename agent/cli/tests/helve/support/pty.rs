//! The binary on a real terminal.

use std::io::{Read, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use pty_process::blocking::{Command, Pty};

use super::{HELVE, Project, Running, eventually};

pub(crate) struct Terminal {
    pub(super) process: Running,
    pub(super) pty: Arc<Pty>,
    pub(super) output: Arc<Mutex<Vec<u8>>>,
    /// How much of the output earlier expectations have used up.
    used: usize,
}

impl Terminal {
    pub(crate) fn start(project: &Project, arguments: &[&str]) -> Self {
        Self::start_with(project, arguments, &[])
    }

    pub(crate) fn start_with(project: &Project, arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(24, 100)).unwrap();
        let command = Command::new(HELVE)
            .args(arguments)
            .current_dir(project.path(""))
            .env_clear()
            .envs(variables.iter().copied());
        let process = Running(command.envs(project.environment()).env("TERM", "xterm").spawn(pts).unwrap());
        let (pty, output) = (Arc::new(pty), Arc::new(Mutex::new(Vec::new())));
        let (source, sink) = (Arc::clone(&pty), Arc::clone(&output));
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = (&*source).read(&mut buffer) {
                sink.lock().extend_from_slice(&buffer[..length]);
            }
        });
        Self { process, pty, output, used: 0 }
    }

    pub(crate) fn output(&self) -> String {
        String::from_utf8_lossy(&self.output.lock()).into_owned()
    }

    /// Waits for `text`, and returns all that came since the last expectation.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) -> String {
        assert!(eventually(|| self.output()[self.used..].contains(text)), "no {text:?} in:\n{}", self.output());
        let rest = self.output().split_off(self.used);
        let end = rest.find(text).unwrap() + text.len();
        self.used += end;
        rest[..end].to_owned()
    }

    pub(crate) fn press(&self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub(crate) fn echoes(&self) -> bool {
        rustix::termios::tcgetattr(&*self.pty).unwrap().local_modes.contains(rustix::termios::LocalModes::ECHO)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn has_unread_input(&self) -> bool {
        use rustix::fs::{Mode, OFlags, open};

        let stdin = open(format!("/proc/{}/fd/0", self.process.0.id()), OFlags::NOCTTY, Mode::empty()).unwrap();
        eventually(|| rustix::io::ioctl_fionread(&stdin).unwrap() > 0)
    }

    #[track_caller]
    pub(crate) fn answer(&mut self, line: &str) {
        self.expect("Accept?");
        self.press(&format!("{line}\n"));
    }

    #[track_caller]
    pub(crate) fn exits(&mut self, code: i32) {
        assert!(eventually(|| self.process.0.try_wait().unwrap().is_some()), "still running:\n{}", self.output());
        assert_eq!(self.process.0.wait().unwrap().code(), Some(code), "{}", self.output());
    }
}
