//! A box to type in, of as many lines as its text needs.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;
use ratatui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};

use crate::text::{clip, rows, span};
use crate::theme::{ACCENT, PLAIN, QUIET};

const PROMPT: &str = "› ";
/// The prompt's columns, and one for the cursor after a full line.
const FRAME_COLUMNS: u16 = 3;

pub(crate) struct Editor(TextArea<'static>);

impl Editor {
    pub(crate) fn new(text: &str) -> Self {
        let mut area = TextArea::default();
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_cursor_line_style(PLAIN);
        area.set_cursor_style(PLAIN);
        let mut editor = Self(area);
        editor.insert(text);
        editor
    }

    pub(crate) fn at_start(text: &str) -> Self {
        let mut editor = Self::new(text);
        editor.0.move_cursor(CursorMove::Jump(0, 0));
        editor
    }

    pub(crate) fn hidden() -> Self {
        let mut editor = Self::new("");
        editor.0.set_mask_char('•');
        editor
    }

    pub(crate) fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, text: &str) {
        // Terminals paste line breaks as CR.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.0.insert_str(text.replace(|character: char| character.is_control() && !"\n\t".contains(character), ""));
    }

    /// The number of the cursor's line, and that line's text up to the cursor.
    pub(crate) fn before_cursor(&self) -> (usize, String) {
        let DataCursor(row, column) = self.0.cursor();
        (row, self.0.lines()[row].chars().take(column).collect())
    }

    pub(crate) fn replace_before_cursor(&mut self, old: &str, new: &str) {
        for _ in old.chars() {
            self.0.delete_char();
        }
        self.insert(new);
    }

    /// False at the first or last line.
    pub(crate) fn go(&mut self, direction: CursorMove) -> bool {
        let row = self.0.screen_cursor().row;
        self.0.move_cursor(direction);
        self.0.screen_cursor().row != row
    }

    /// Returns whether the key sends the text.
    pub(crate) fn take_key(&mut self, key: KeyEvent) -> bool {
        match (key.code, key.modifiers) {
            // For terminals that cannot report Shift+Enter.
            (KeyCode::Enter, KeyModifiers::NONE) if self.before_cursor().1.ends_with('\\') => {
                self.replace_before_cursor("\\", "\n");
            }
            (KeyCode::Enter, KeyModifiers::NONE) => return true,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), KeyModifiers::CONTROL) => self.0.insert_newline(),
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => drop(self.0.delete_line_by_head()),
            (KeyCode::Char('7' | '_' | '/'), KeyModifiers::CONTROL) => drop(self.0.undo()),
            (KeyCode::Tab | KeyCode::BackTab, _) => {}
            _ => drop(self.0.input(key)),
        }
        false
    }

    pub(crate) fn height(&self, width: u16, most: u16) -> u16 {
        if self.0.lines().len() >= most.into() {
            return most;
        }
        // The text area computes its wrapping only when it is drawn.
        let mut copy = self.0.clone();
        let area = Rect::new(0, 0, width.saturating_sub(FRAME_COLUMNS).max(1), 1);
        copy.render(area, &mut Buffer::empty(area));
        copy.move_cursor(CursorMove::Jump(u16::MAX, u16::MAX));
        rows(copy.screen_cursor().row + 1).min(most)
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, placeholder: &str, has_focus: bool) {
        let inner = Rect { x: area.x + 2, width: area.width.saturating_sub(FRAME_COLUMNS), ..area };
        if inner.is_empty() {
            return;
        }
        if self.0.scroll_offset().0 > 0 && self.height(area.width, area.height + 1) <= area.height {
            let DataCursor(row, column) = self.0.cursor();
            self.0.scroll((-i16::MAX, 0));
            self.0.move_cursor(CursorMove::Jump(rows(row), rows(column)));
        }
        frame.render_widget(span(PROMPT, if has_focus { ACCENT } else { QUIET }), area);
        frame.render_widget(&self.0, inner);
        if self.is_empty() {
            frame.render_widget(span(clip(placeholder, inner.width.into()), QUIET), inner);
        }
        if has_focus {
            let cursor = self.0.screen_cursor();
            let row = rows(cursor.row).saturating_sub(self.0.scroll_offset().0).min(inner.height - 1);
            frame.set_cursor_position((inner.x + rows(cursor.col).min(inner.width), inner.y + row));
        }
    }
}
