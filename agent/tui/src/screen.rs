//! Owns the terminal, and restores it however Helve ends.

use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;

use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::Show;
use crossterm::event::{
    DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste, EnableFocusChange,
    EnableMouseCapture, Event, KeyCode, KeyModifiers, KeyboardEnhancementFlags, PopKeyboardEnhancementFlags,
    PushKeyboardEnhancementFlags,
};
use crossterm::execute;
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use helve_gate::printable;
use parking_lot::Mutex;
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use ratatui::{Frame, Terminal};

/// Panic messages, to print once the terminal is restored. The gate survives a tool's panic, so the UI goes on.
static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) struct Screen {
    /// Its own `drop` only shows the cursor, as `give_back` does, and panics if the terminal has been closed.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_colour: bool,
    /// False unless the terminal has said so.
    has_focus: bool,
}

impl Screen {
    pub(crate) fn enter() -> io::Result<Self> {
        let terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?);
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
        let screen = Self { terminal, has_colour, has_focus: false };
        std::panic::set_hook(Box::new(|panic| PANICS.lock().push(panic.to_string())));
        take_over()?;
        Ok(screen)
    }

    pub(crate) fn draw(&mut self, render: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        let drawn = self.terminal.draw(|frame| {
            render(frame);
            for cell in &mut frame.buffer_mut().content {
                // The components escape their text. This is a second guard, in case one does not.
                if printable(cell.symbol()).len() != cell.symbol().len() {
                    cell.set_symbol("\u{fffd}");
                }
                if !self.has_colour {
                    cell.set_fg(Color::Reset).set_bg(Color::Reset);
                }
            }
        });
        drawn.map(drop)
    }

    /// Returns whether `input` was meant for the terminal itself.
    pub(crate) fn take(&mut self, input: &Event) -> io::Result<bool> {
        if let Event::FocusGained | Event::FocusLost = input {
            self.has_focus = *input == Event::FocusGained;
        }
        match input.as_key_press_event().filter(|key| key.modifiers == KeyModifiers::CONTROL).map(|key| key.code) {
            Some(KeyCode::Char('l')) => {}
            #[cfg(unix)]
            Some(KeyCode::Char('z')) => {
                give_back();
                rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
                take_over()?;
            }
            _ => return Ok(false),
        }
        self.redraw_all().map(|()| true)
    }

    /// For a user who is looking elsewhere. Terminals turn it into a sound, a mark on the tab or a notification.
    pub(crate) fn ring(&mut self) -> io::Result<()> {
        if self.has_focus { Ok(()) } else { execute!(self.terminal.backend_mut(), crossterm::style::Print('\x07')) }
    }

    /// Through the terminal, so that it also works over SSH.
    pub(crate) fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.terminal.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Lends the terminal to another program.
    pub(crate) async fn while_suspended<T>(&mut self, work: impl Future<Output = T>) -> io::Result<T> {
        give_back();
        let result = work.await;
        take_over()?;
        self.redraw_all().map(|()| result)
    }

    fn redraw_all(&mut self) -> io::Result<()> {
        // Unlike `clear`, this asks the terminal nothing.
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
        if !std::thread::panicking() {
            drop(std::panic::take_hook());
        }
        for panic in PANICS.lock().drain(..) {
            let _ = writeln!(io::stderr(), "This is a bug in Helve. Please report it: {}", printable(&panic));
        }
    }
}

fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture)?;
    // Not every terminal has these. The last tells Shift+Enter from Enter.
    let _ = execute!(io::stdout(), EnableBracketedPaste, EnableFocusChange);
    let _ = execute!(io::stdout(), PushKeyboardEnhancementFlags(KeyboardEnhancementFlags::DISAMBIGUATE_ESCAPE_CODES));
    Ok(())
}

fn give_back() {
    let _ = execute!(io::stdout(), PopKeyboardEnhancementFlags);
    let _ = execute!(io::stdout(), DisableFocusChange, DisableBracketedPaste);
    let _ = execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, Show);
    let _ = disable_raw_mode();
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use rustix::termios::{LocalModes, tcgetattr};

    use super::*;

    /// The test runs itself again on a pseudo-terminal.
    #[test]
    fn a_panic_is_printed_on_a_restored_terminal() {
        if std::env::var_os("HELVE_TEST_PANIC").is_some() {
            let _screen = Screen::enter().unwrap();
            panic!("on purpose");
        }
        let (mut pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(pty_process::Size::new(24, 80)).unwrap();
        let again = pty_process::blocking::Command::new(std::env::current_exe().unwrap());
        let mut child =
            again.args(["a_panic_is_printed", "--nocapture"]).env("HELVE_TEST_PANIC", "1").spawn(pts).unwrap();
        let mut output = Vec::new();
        let _ = pty.read_to_end(&mut output);
        assert!(!child.wait().unwrap().success());

        let output = String::from_utf8_lossy(&output);
        assert!(output.split_once("\x1b[?1049l").is_some_and(|(_, after)| after.contains("on purpose")), "{output:?}");
        assert!(tcgetattr(&pty).unwrap().local_modes.contains(LocalModes::ECHO | LocalModes::ICANON));
    }
}
