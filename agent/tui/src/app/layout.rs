//! Where each component goes.

use std::time::Instant;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Text};

use super::App;
use crate::status::{self, StatusLine};
use crate::text::{Lines, clip, rows, span};
use crate::theme::{ACCENT, QUIET};
use crate::{goal, todos};

const MAX_QUEUED_SHOWN: usize = 3;
/// The transcript keeps this many rows, however long a diff is.
const LEAST_ROWS_ABOVE: u16 = 4;

impl App {
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>) {
        let screen = frame.area();
        let width = screen.width.saturating_sub(2).into();
        let is_at_rest = self.is_at_rest();
        let notes = [self.progress(width, screen.height.into()), self.notes(width)].concat();
        let is_answering = self.approvals.focused().is_some();
        let input_height = match &self.picker {
            Some(picker) => picker.height(),
            None if is_answering => 0,
            None => self.composer.height(screen),
        };
        let most = screen.height.saturating_sub(input_height + rows(notes.len()) + 1 + LEAST_ROWS_ABOVE).max(3);
        let card_height = self.approvals.shown().map_or(0, |card| card.height(screen.width, most));
        let heights = [rows(notes.len()), card_height, input_height, 1].map(Constraint::Length);
        let [main, notes_area, card_area, input, status] =
            Layout::vertical([Constraint::Fill(1)].into_iter().chain(heights)).areas(screen);

        self.draw_transcript(frame, main);
        frame.render_widget(Text::from(notes), notes_area.inner(Margin::new(1, 0)));
        let behind = self.approvals.count().saturating_sub(1);
        if let Some(card) = self.approvals.shown() {
            card.draw(frame, card_area, most, behind, is_answering && is_at_rest);
        }
        let placeholder = if self.chat.is_busy() { "Queue a message" } else { "Ask, or describe a change" };
        match &mut self.picker {
            Some(picker) => picker.draw(frame, input),
            None if is_answering => {}
            None => self.composer.draw(frame, input, placeholder, is_at_rest),
        }
        StatusLine {
            options: self.environment().options(),
            allowed: self.allowed,
            model: &self.model,
            context: self.chat.status.context,
            is_serving: self.is_serving,
            mcp_port: self.hub.mcp_port(),
        }
        .draw(frame, status);
    }

    fn draw_transcript(&mut self, frame: &mut Frame<'_>, area: Rect) {
        let is_inside = !self.outer_views.is_empty();
        let [heading, area] = Layout::vertical([Constraint::Length(is_inside.into()), Constraint::Fill(1)]).areas(area);
        let titles = self.outer_views.iter().skip(1).chain([&self.view]).map(|view| view.title.as_str());
        let title = format!(" {} · Esc goes back", titles.collect::<Vec<_>>().join(" › "));
        frame.render_widget(Line::from(span(title, ACCENT)).style(ACCENT.reversed()), heading);

        self.view.draw(frame, area.inner(Margin::new(1, 0)), &mut self.chat.transcript);
    }

    /// A goal or the todo list. It is hidden while the user is asked something, to leave room for the card.
    fn progress(&self, width: usize, screen_height: usize) -> Lines {
        let status = &self.chat.status;
        let lines = match &status.goal {
            _ if self.approvals.count() > 0 => return Lines::new(),
            Some(board) => goal::live(board, width, screen_height / 3),
            None if status.todos.is_empty() => return Lines::new(),
            None => todos::list(&status.todos, width, screen_height / 3),
        };
        [vec![Line::default()], lines].concat()
    }

    /// What stands between the transcript and the box.
    fn notes(&self, width: usize) -> Lines {
        let doing = self.chat.status.activity.as_ref().map(ToString::to_string).unwrap_or_default();
        let first = match &self.chat.stopwatch {
            _ if self.view.selected.is_some() => span("↑↓ choose a row · Enter opens it · Esc leaves", ACCENT).into(),
            Some(stopwatch) if self.approvals.count() == 0 => {
                status::activity(&doing, stopwatch.elapsed(Instant::now()), width)
            }
            _ => Line::default(),
        };
        let queued = self.chat.queue.iter().rev().take(MAX_QUEUED_SHOWN).rev();
        let queued =
            queued.map(|message| span(format!("↳ {}", clip(&message.label, width.saturating_sub(2))), QUIET).into());
        let gap = (first.width() > 0).then(Line::default);
        gap.into_iter().chain([first]).chain(status::background(&self.background, width)).chain(queued).collect()
    }
}
