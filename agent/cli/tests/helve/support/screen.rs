//! The terminal UI, seen through a terminal emulator.

use helve_evals::ScriptedModel;
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};

use super::pty::Terminal;
use super::{Project, eventually};

pub(crate) const ESCAPE: &str = "\x1b[27u";
pub(crate) const UP: &str = "\x1b[A";
pub(crate) const DOWN: &str = "\x1b[B";
pub(crate) const CTRL_O: &str = "\x0f";

fn size(cells: u16) -> std::num::NonZeroU16 {
    cells.try_into().unwrap()
}

pub(crate) struct Screen {
    pub(crate) terminal: Terminal,
    emulator: vt100::Parser,
    read: usize,
}

impl Screen {
    pub(crate) fn open(project: &Project, model: &ScriptedModel, flags: &[&str]) -> Self {
        Self::open_with(project, model, flags, &[])
    }

    pub(crate) fn open_with(
        project: &Project,
        model: &ScriptedModel,
        flags: &[&str],
        variables: &[(&str, &str)],
    ) -> Self {
        let url = model.base_url();
        let terminal =
            Terminal::start_with(project, &[&["--base-url", &url, "--model", "scripted"], flags].concat(), variables);
        let mut screen = Self { terminal, emulator: vt100::Parser::new(size(24), size(100), 0), read: 0 };
        screen.shows("Ask, or describe a change");
        screen
    }

    pub(crate) fn now(&mut self) -> &vt100::Screen {
        let output = self.terminal.output.lock();
        self.emulator.process(&output[self.read..]);
        self.read = output.len();
        self.emulator.screen()
    }

    pub(crate) fn text(&mut self) -> String {
        self.now().rows(0, u16::MAX).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub(crate) fn shows(&mut self, text: &str) -> &mut Self {
        assert!(eventually(|| self.text().contains(text)), "no {text:?} on:\n{}", self.text());
        self
    }

    #[track_caller]
    pub(crate) fn hides(&mut self, text: &str) -> &mut Self {
        assert!(eventually(|| !self.text().contains(text)), "{text:?} on:\n{}", self.text());
        self
    }

    pub(crate) fn press(&mut self, keys: &str) -> &mut Self {
        self.terminal.press(keys);
        self
    }

    /// As a paste, which opens no menu.
    pub(crate) fn send(&mut self, message: &str) -> &mut Self {
        self.press(&format!("\x1b[200~{message}\x1b[201~\r"))
    }

    /// Waits for `text`, and for the turn's end.
    #[track_caller]
    pub(crate) fn answers(&mut self, text: &str) -> &mut Self {
        self.shows(text).hides("Esc stops").hides("Queue a message")
    }

    pub(crate) fn click(&mut self, text: &str) -> &mut Self {
        let row = self.text().lines().position(|line| line.contains(text)).unwrap() + 1;
        self.press(&format!("\x1b[<0;3;{row}M\x1b[<0;3;{row}m"))
    }

    pub(crate) fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.now();
        self.emulator.screen_mut().set_size(size(rows), size(columns));
        self.terminal.pty.resize(pty_process::Size::new(rows, columns)).unwrap();
        self
    }

    pub(crate) fn terminate(&mut self) -> &mut Self {
        kill_process(Pid::from_child(&self.terminal.process.0), Signal::TERM).unwrap();
        self
    }

    #[track_caller]
    pub(crate) fn exits_restored(&mut self, code: i32) {
        self.terminal.exits(code);
        assert!(eventually(|| !self.now().alternate_screen() && !self.now().hide_cursor()));
        assert!(!self.now().bracketed_paste() && self.now().mouse_protocol_mode() == vt100::MouseProtocolMode::None);
        assert!(tcgetattr(&*self.terminal.pty).unwrap().local_modes.contains(LocalModes::ECHO | LocalModes::ICANON));
    }
}
