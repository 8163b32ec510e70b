//! Choosing one of several things: the rows of a menu, and a picker that is narrowed by typing.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, List, ListState, Padding};
use unicode_width::UnicodeWidthStr;

use crate::editor::Editor;
use crate::text::{clip, rows, span};
use crate::theme::{ACCENT, PLAIN, QUIET, SELECTED, STRONG};

pub(crate) const MAX_ROWS: usize = 8;

#[derive(Clone, PartialEq)]
pub(crate) struct Choice<T> {
    pub(crate) label: String,
    pub(crate) detail: String,
    pub(crate) value: T,
}

impl<T> Choice<T> {
    pub(crate) fn new(label: impl Into<String>, detail: impl Into<String>, value: T) -> Self {
        Self { label: label.into(), detail: detail.into(), value }
    }
}

pub(crate) struct Choices<T> {
    all: Vec<Choice<T>>,
    state: ListState,
}

impl<T> Default for Choices<T> {
    fn default() -> Self {
        Self::new(Vec::new(), 0)
    }
}

impl<T: PartialEq> Choices<T> {
    /// A row that the user has moved to stays selected, since new rows may come just before Enter.
    pub(crate) fn replace(&mut self, all: Vec<Choice<T>>) {
        let moved_to = self.selected().filter(|_| self.state.selected() != Some(0));
        let selected = all.iter().position(|choice| Some(choice) == moved_to).unwrap_or(0);
        *self = Self::new(all, selected);
    }
}

impl<T> Choices<T> {
    pub(crate) fn new(all: Vec<Choice<T>>, selected: usize) -> Self {
        Self { all, state: ListState::default().with_selected(Some(selected)) }
    }

    pub(crate) fn selected(&self) -> Option<&Choice<T>> {
        self.all.get(self.state.selected()?)
    }

    /// Returns whether the key moved the selection.
    pub(crate) fn take_key(&mut self, key: KeyEvent) -> bool {
        let at = self.state.selected().unwrap_or(0);
        let count = self.all.len();
        self.state.select(Some(match key.code {
            KeyCode::Down if count > 0 => (at + 1) % count,
            KeyCode::Up if count > 0 => (at + count - 1) % count,
            _ => return false,
        }));
        true
    }

    pub(crate) fn height(&self) -> u16 {
        rows(self.all.len().min(MAX_ROWS))
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let width = usize::from(area.width);
        let widest =
            |part: fn(&Choice<T>) -> &str| self.all.iter().map(|choice| part(choice).width()).max().unwrap_or(0);
        let details = widest(|choice| &choice.detail).min(width / 3);
        let labels = widest(|choice| &choice.label).min(width.saturating_sub(details + 2));
        let row = |choice: &Choice<T>| {
            let label = clip(&choice.label, labels);
            let padding = " ".repeat((labels + 2).saturating_sub(label.width()));
            Line::from(vec![
                span(label + &padding, PLAIN),
                span(clip(&choice.detail, width.saturating_sub(labels + 2)), QUIET),
            ])
        };
        frame.render_stateful_widget(
            List::new(self.all.iter().map(row)).highlight_style(SELECTED),
            area,
            &mut self.state,
        );
    }
}

/// The border around a box that takes input.
pub(crate) fn pane(title: &str) -> Block<'static> {
    let block = Block::bordered().border_type(BorderType::Rounded).border_style(ACCENT).padding(Padding::horizontal(1));
    if title.is_empty() { block } else { block.title(span(format!(" {title} "), STRONG)) }
}

pub(crate) struct Picker<T> {
    title: &'static str,
    all: Vec<Choice<T>>,
    shown: Choices<T>,
    filter: Editor,
}

impl<T: Clone> Picker<T> {
    pub(crate) fn new(title: &'static str, all: Vec<Choice<T>>, selected: Option<usize>) -> Self {
        Self { title, shown: Choices::new(all.clone(), selected.unwrap_or(0)), all, filter: Editor::new("") }
    }

    /// Returns what was picked.
    pub(crate) fn take_key(&mut self, key: KeyEvent) -> Option<T> {
        if key.code == KeyCode::Enter {
            return self.shown.selected().map(|choice| choice.value.clone());
        }
        if !self.shown.take_key(key) {
            self.filter.take_key(key);
            self.narrow();
        }
        None
    }

    pub(crate) fn paste(&mut self, text: &str) {
        self.filter.insert(text.trim());
        self.narrow();
    }

    fn narrow(&mut self) {
        let wanted = self.filter.text().to_lowercase();
        let matches =
            |choice: &&Choice<T>| format!("{} {}", choice.label, choice.detail).to_lowercase().contains(&wanted);
        self.shown = Choices::new(self.all.iter().filter(matches).cloned().collect(), 0);
    }

    pub(crate) fn height(&self) -> u16 {
        rows(self.all.len().min(MAX_ROWS) + 3)
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let block = pane(self.title).title_bottom(span(" ↑↓ choose · Enter pick · Esc close ", PLAIN));
        let [filter, list] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(block.inner(area));
        frame.render_widget(block, area);
        self.filter.draw(frame, filter, "Type to narrow the list", true);
        self.shown.draw(frame, list);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_rows_keep_a_selection_that_the_user_has_moved() {
        let rows = |labels: &str| labels.chars().map(|label| Choice::new(label, "", ())).collect();
        let mut choices = Choices::new(rows("abc"), 0);
        choices.replace(rows("bac"));
        assert_eq!(choices.selected().unwrap().label, "b");
        choices.take_key(KeyCode::Down.into());
        choices.replace(rows("bca"));
        assert_eq!(choices.selected().unwrap().label, "a");
        choices.replace(rows("cb"));
        assert_eq!(choices.selected().unwrap().label, "c");
    }
}
