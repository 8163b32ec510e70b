//! The `@` menu of subagents and paths, and the `/` menu of commands and skills.

use helve_workspace::has_in_order;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Clear;

use crate::list::{Choice, Choices, pane};

const MAX_QUERY_BYTES: usize = 200;

/// What follows the sign, up to the cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Query {
    Command(String),
    Mention(String),
}

/// What picking the selected row does to the text.
pub(super) struct Completion {
    pub(super) typed: String,
    pub(super) text: String,
    pub(super) path: Option<String>,
    /// A command that needs nothing after it.
    pub(super) is_whole_message: bool,
}

#[derive(Default)]
pub(crate) struct Menu {
    query: Option<Query>,
    /// `take_query` has not returned this query yet.
    is_new: bool,
    /// For a mention, whether each is a path. For a command, whether it needs words after it.
    pub(super) choices: Choices<bool>,
}

impl Query {
    pub(crate) fn text(&self) -> &str {
        let (Self::Command(text) | Self::Mention(text)) = self;
        text
    }

    /// A path may hold spaces, so its query runs on for as long as anything matches it.
    fn at(line: usize, before: &str, picked: &[String]) -> Option<Self> {
        let is_name = |name: &&str| name.chars().all(|character| character.is_ascii_alphanumeric() || character == '-');
        if let Some(name) = before.strip_prefix('/').filter(is_name).filter(|_| line == 0) {
            return Some(Self::Command(name.to_owned()));
        }
        let (lead, text) = before.rsplit_once('@')?;
        let is_word_start = lead.is_empty() || lead.ends_with([' ', '\t', '(', '[', '"', '\'']);
        let is_done = picked.iter().any(|path| text.strip_prefix(path).is_some_and(|rest| rest.starts_with(' ')));
        (is_word_start && !is_done && !text.starts_with(' ') && text.len() <= MAX_QUERY_BYTES)
            .then(|| Self::Mention(text.to_owned()))
    }
}

impl Menu {
    pub(crate) fn is_open(&self) -> bool {
        self.completion().is_some()
    }

    pub(crate) fn close(&mut self) {
        *self = Self::default();
    }

    /// The rows of the last query stay until the new ones come, so that the menu does not flicker.
    pub(super) fn follow(&mut self, (line, before): (usize, String), picked: &[String]) {
        match Query::at(line, &before, picked) {
            None => self.close(),
            query if query != self.query => (self.query, self.is_new) = (query, true),
            _ => {}
        }
    }

    pub(crate) fn take_query(&mut self) -> Option<Query> {
        self.query.clone().filter(|_| std::mem::take(&mut self.is_new))
    }

    pub(crate) fn answer(&mut self, query: &Query, choices: Vec<Choice<bool>>) {
        if self.query.as_ref() == Some(query) {
            self.choices.replace(choices);
        }
    }

    pub(super) fn completion(&self) -> Option<Completion> {
        let query = self.query.as_ref()?;
        let choice = self.choices.selected()?;
        let typed = query.text().to_owned();
        let is_command = matches!(query, Query::Command(_));
        // A row that is left from an earlier query may not be what is being typed now.
        has_in_order(&choice.label.to_lowercase(), &typed.to_lowercase()).then(|| Completion {
            text: format!("{} ", choice.label),
            path: (!is_command && choice.value).then(|| choice.label.clone()),
            is_whole_message: is_command && !choice.value,
            typed,
        })
    }

    pub(super) fn draw_above(&mut self, frame: &mut Frame<'_>, below: Rect) {
        if self.is_open() {
            let height = (self.choices.height() + 2).min(below.y);
            let area = Rect { y: below.y - height, height, ..below };
            let block = pane("");
            frame.render_widget(Clear, area);
            self.choices.draw(frame, block.inner(area));
            frame.render_widget(block, area);
        }
    }
}
