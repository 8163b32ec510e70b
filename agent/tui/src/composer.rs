//! The message box. What is sent from here never approves anything.

mod menu;

use crossterm::event::{KeyCode, KeyEvent};
use helve_session::Draft;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui_textarea::CursorMove;

pub(crate) use self::menu::{Menu, Query};
use crate::editor::Editor;
use crate::list::pane;
use crate::theme::QUIET;

const MAX_ROWS: u16 = 10;

pub(crate) struct Composer {
    editor: Editor,
    pub(crate) menu: Menu,
    /// Mentions that were chosen from the menu.
    picked: Vec<String>,
    /// Oldest first.
    sent: Vec<Draft>,
    /// While earlier messages are shown: which one, and the draft to come back to.
    recalled: Option<(usize, Draft)>,
}

impl Composer {
    pub(crate) fn new() -> Self {
        Self { editor: Editor::new(""), menu: Menu::default(), picked: Vec::new(), sent: Vec::new(), recalled: None }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.editor.is_empty()
    }

    /// Adds older messages for the Up key to recall.
    pub(crate) fn add_earlier(&mut self, texts: Vec<String>) {
        let is_new = |text: &String| !text.is_empty() && self.sent.iter().all(|sent| sent.text != *text);
        let earlier: Vec<_> = texts.into_iter().filter(is_new).map(|text| Draft { text, ..Draft::default() }).collect();
        self.recalled.iter_mut().for_each(|(index, _)| *index += earlier.len());
        self.sent.splice(..0, earlier);
    }

    /// Puts messages back, before what is being typed.
    pub(crate) fn take_back(&mut self, messages: Vec<Draft>) {
        for message in messages.into_iter().rev() {
            let gap = if self.is_empty() { "" } else { "\n\n" };
            self.editor = Editor::new(&format!("{}{gap}{}", message.text, self.editor.text()));
            self.picked.extend(message.picked);
        }
    }

    /// Empties the box. What it held can be recalled.
    pub(crate) fn take(&mut self) -> Draft {
        let message = self.show(Draft::default());
        self.sent.retain(|sent| sent.text != message.text);
        self.sent.push(message.clone());
        self.recalled = None;
        message
    }

    pub(crate) fn text(&self) -> String {
        self.editor.text()
    }

    pub(crate) fn set_text(&mut self, text: &str) {
        self.editor = Editor::new(text);
        self.menu.close();
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.editor.insert(text);
        self.menu.close();
    }

    /// Returns the message, if the key sends it.
    pub(crate) fn take_key(&mut self, key: KeyEvent) -> Option<Draft> {
        if self.menu.choices.take_key(key) {
            return None;
        }
        match (key.code, self.menu.completion()) {
            (KeyCode::Tab | KeyCode::Enter, Some(completion)) if key.modifiers.is_empty() => {
                self.editor.replace_before_cursor(&completion.typed, &completion.text);
                self.picked.extend(completion.path);
                self.menu.close();
                return (key.code == KeyCode::Enter && completion.is_whole_message).then(|| self.take());
            }
            (KeyCode::Up, _) if !self.editor.go(CursorMove::Up) => self.recall(-1),
            (KeyCode::Down, _) if !self.editor.go(CursorMove::Down) => self.recall(1),
            (KeyCode::Up | KeyCode::Down, _) => {}
            _ if self.editor.take_key(key) => return (!self.editor.text().trim().is_empty()).then(|| self.take()),
            _ => self.menu.follow(self.editor.before_cursor(), &self.picked),
        }
        None
    }

    fn recall(&mut self, step: isize) {
        let at = self.recalled.as_ref().map_or(self.sent.len(), |(index, _)| *index);
        let Some(index) = at.checked_add_signed(step) else { return };
        match (self.sent.get(index).cloned(), self.recalled.take()) {
            (Some(message), recalled) => {
                let shown = self.show(message);
                self.recalled = Some((index, recalled.map_or(shown, |(_, draft)| draft)));
            }
            (None, Some((_, draft))) => drop(self.show(draft)),
            (None, None) => {}
        }
    }

    /// Returns what was there.
    fn show(&mut self, message: Draft) -> Draft {
        self.menu.close();
        let text = std::mem::replace(&mut self.editor, Editor::new(&message.text)).text();
        Draft { text, picked: std::mem::replace(&mut self.picked, message.picked), ..Draft::default() }
    }

    pub(crate) fn height(&self, screen: Rect) -> u16 {
        self.editor.height(screen.width.saturating_sub(4), MAX_ROWS.min(screen.height / 3).max(1)) + 2
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, placeholder: &str, has_focus: bool) {
        let block = pane("").border_style(QUIET);
        self.editor.draw(frame, block.inner(area), placeholder, has_focus);
        frame.render_widget(block, area);
        if has_focus {
            self.menu.draw_above(frame, area);
        }
    }
}
