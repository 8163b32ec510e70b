//! Output as a terminal would show it: without colours, and with a redrawn line in its last state.

use anstyle_parse::{Params, Parser, Perform};
use memchr::{memchr, memchr3, memrchr};

/// The cursor can go back this far.
const EDITABLE_BYTES: usize = 32 << 10;
const MAX_COLUMNS: usize = 500;
const ESCAPE: u8 = 0x1b;
const BACKSPACE: u8 = 0x08;

#[derive(Default)]
pub(crate) struct Screen {
    parser: Parser,
    page: Page,
}

/// Lines have no width, so none wraps.
#[derive(Default)]
struct Page {
    text: String,
    /// In bytes.
    cursor: usize,
    is_in_sequence: bool,
}

impl Screen {
    /// Returns the text that has scrolled out of reach.
    pub(crate) fn write(&mut self, text: &str) -> String {
        let mut at = 0;
        while at < text.len() {
            // Plain text is most of all output, and skips the parser.
            if !self.page.is_in_sequence && text.is_char_boundary(at) {
                let rest = &text[at..];
                let plain = &rest[..memchr3(b'\r', ESCAPE, BACKSPACE, rest.as_bytes()).unwrap_or(rest.len())];
                self.page.write(plain);
                at += plain.len();
            }
            let Some(&byte) = text.as_bytes().get(at) else { break };
            at += 1;
            if byte == b'\n' {
                // A sequence that is never closed must not swallow the rest.
                self.parser = Parser::default();
                self.page.is_in_sequence = false;
            }
            self.parser.advance(&mut self.page, byte);
            self.page.is_in_sequence |= byte == ESCAPE;
        }
        self.page.scroll()
    }

    pub(crate) fn text(&self) -> &str {
        &self.page.text
    }

    pub(crate) fn take(&mut self) -> String {
        self.page.cursor = 0;
        std::mem::take(&mut self.page.text)
    }
}

impl Page {
    fn write(&mut self, mut text: &str) {
        while self.cursor < self.text.len() {
            let Some(character) = text.chars().next() else { return };
            let (written, rest) = text.split_at(character.len_utf8());
            text = rest;
            if character == '\n' {
                self.go_down();
            } else {
                let covered = self.under_cursor().map_or(0, char::len_utf8);
                self.text.replace_range(self.cursor..self.cursor + covered, written);
                self.cursor += written.len();
            }
        }
        self.text.push_str(text);
        self.cursor = self.text.len();
    }

    /// `None` at the end of a line.
    fn under_cursor(&self) -> Option<char> {
        self.text[self.cursor..].chars().next().filter(|character| *character != '\n')
    }

    fn line_start(&self) -> usize {
        memrchr(b'\n', &self.text.as_bytes()[..self.cursor]).map_or(0, |at| at + 1)
    }

    fn line_end(&self) -> usize {
        memchr(b'\n', &self.text.as_bytes()[self.cursor..]).map_or(self.text.len(), |at| self.cursor + at)
    }

    fn go_down(&mut self) {
        self.cursor = self.line_end() + 1;
        if self.cursor > self.text.len() {
            self.text.push('\n');
        }
    }

    fn go_up(&mut self) {
        self.cursor = self.line_start().saturating_sub(1);
        self.cursor = self.line_start();
    }

    fn go_left(&mut self) {
        let before = self.text[..self.cursor].chars().next_back().filter(|character| *character != '\n');
        self.cursor -= before.map_or(0, char::len_utf8);
    }

    fn go_right(&mut self) {
        match self.under_cursor() {
            Some(character) => self.cursor += character.len_utf8(),
            None => self.write(" "),
        }
    }

    fn scroll(&mut self) -> String {
        if self.text.len() < 2 * EDITABLE_BYTES {
            return String::new();
        }
        let start = self.text.floor_char_boundary(self.text.len() - EDITABLE_BYTES);
        let kept = self.text.split_off(start);
        self.cursor = self.cursor.saturating_sub(start);
        std::mem::replace(&mut self.text, kept)
    }
}

impl Perform for Page {
    fn print(&mut self, character: char) {
        self.is_in_sequence = false;
        self.write(character.encode_utf8(&mut [0; 4]));
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => self.go_down(),
            b'\r' => self.cursor = self.line_start(),
            BACKSPACE => self.go_left(),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        self.is_in_sequence = false;
        let number = usize::from(params.iter().flatten().next().copied().unwrap_or(0));
        let times = 0..number.clamp(1, MAX_COLUMNS);
        match (action, number) {
            (b'A' | b'F', _) => times.for_each(|_| self.go_up()),
            (b'B' | b'E', _) => times.for_each(|_| self.go_down()),
            (b'C', _) => times.for_each(|_| self.go_right()),
            (b'D', _) => times.for_each(|_| self.go_left()),
            (b'G', _) => {
                self.cursor = self.line_start();
                times.skip(1).for_each(|_| self.go_right());
            }
            (b'K', _) => {
                let start = if number == 0 { self.cursor } else { self.line_start() };
                let end = if number == 1 { self.cursor } else { self.line_end() };
                self.text.drain(start..end);
                self.cursor = start;
            }
            // Clearing the whole screen is ignored: what a watcher printed before may still matter.
            (b'J', 0) => self.text.truncate(self.cursor),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, _: &[u8], _: bool, _: u8) {
        self.is_in_sequence = false;
    }

    fn osc_dispatch(&mut self, _: &[&[u8]], _: bool) {
        self.is_in_sequence = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_state_of_each_line_is_left_however_the_output_is_split() {
        for (printed, shown) in [
            ("\x1b[1;31mé\x1b[0m\tok\r\n", "é\tok\n"),
            ("10%\r55%\r100%\ndone", "100%\ndone"),
            ("ééé\ra\n", "aéé\n"),
            ("long line\x1b[2K\x1b[1Gshort\n", "short\n"),
            ("a: 1\nb: 1\n\x1b[2Aa: 22\x1b[K\nb: é\nend", "a: 22\nb: é\nend"),
            ("|\x08/\x08-\x08\x08ok", "ok"),
            ("\x1b]8;;http://a.example\x1b\\link\x1b]8;;\x07 é", "link é"),
            ("\x1b]0;never closed\nnext\x1b(B é", "\nnext é"),
            ("one\ntwo\x1b[5A\x1b[J\x1b[3Cé", "   é"),
        ] {
            for split in (0..=printed.len()).filter(|at| printed.is_char_boundary(*at)) {
                let mut screen = Screen::default();
                let scrolled = screen.write(&printed[..split]) + &screen.write(&printed[split..]);
                assert_eq!(scrolled + screen.text(), shown, "{printed:?} at {split}");
            }
        }
    }
}
