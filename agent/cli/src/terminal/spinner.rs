use std::io::{self, Write};
use std::time::{Duration, Instant};

use unicode_width::UnicodeWidthChar;

use super::style::{QUIET, paint};

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
/// Quick work shows no spinner at all.
const DELAY: Duration = Duration::from_millis(300);
const CLEAR_LINE: &str = "\r\x1b[2K";

/// One line on stderr that says what is being waited for.
#[derive(Default)]
pub(super) struct Spinner {
    activity: Option<(String, Instant)>,
    frame: usize,
    is_drawn: bool,
}

impl Spinner {
    pub(super) fn start(&mut self, label: &str) {
        if self.activity.as_ref().is_none_or(|(current, _)| current != label) {
            self.activity = Some((label.to_owned(), Instant::now()));
        }
    }

    pub(super) fn stop(&mut self) {
        self.activity = None;
        self.erase();
    }

    pub(super) fn is_due(&self) -> bool {
        self.activity.as_ref().is_some_and(|(_, since)| self.is_drawn || since.elapsed() >= DELAY)
    }

    pub(super) fn draw(&mut self) {
        let Some((label, since)) = &self.activity else { return };
        self.frame = (self.frame + 1) % FRAMES.len();
        let line = format!("{} {}… {} s", FRAMES[self.frame], helve_gate::printable(label), since.elapsed().as_secs());
        // A line that wraps could not be erased.
        let mut room = super::columns().saturating_sub(1);
        let fits =
            |character: &char| room.checked_sub(character.width().unwrap_or(8)).map(|left| room = left).is_some();
        let line: String = line.chars().take_while(fits).collect();
        control(CLEAR_LINE);
        super::write_note(&paint(QUIET, &line));
        self.is_drawn = true;
    }

    pub(super) fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            control(CLEAR_LINE);
        }
    }
}

/// Cursor movement is sent even where colours are turned off.
fn control(sequence: &str) {
    let _ = io::stderr().write_all(sequence.as_bytes());
}
