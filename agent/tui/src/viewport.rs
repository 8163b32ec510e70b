//! A scrolling view of one transcript. It follows the end only while the reader is there.

use std::ops::Range;

use helve_session::{Content, EntryId};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::text::{rows, span};
use crate::theme::{ACCENT, SELECTED};
use crate::transcript::{Item, Transcript};

#[derive(Default)]
pub(crate) struct Viewport {
    /// The call whose subagent this shows.
    parent: Option<EntryId>,
    pub(crate) title: String,
    /// The first line shown. `None` follows the end.
    top: Option<usize>,
    pub(crate) selected: Option<usize>,
    /// The next frame scrolls the selected row into view.
    shows_selection: bool,
    /// As last drawn: its place, its first line, and the line at which each item starts and ends.
    area: Rect,
    drawn_top: usize,
    spans: Vec<Range<usize>>,
}

impl Viewport {
    pub(crate) fn follow_end(&mut self) {
        self.top = None;
        self.selected = None;
    }

    pub(crate) fn scroll(&mut self, lines: isize) {
        self.top = Some(self.top.unwrap_or(self.drawn_top).saturating_add_signed(lines));
    }

    pub(crate) fn page(&self) -> isize {
        self.area.height.saturating_sub(2).max(1).cast_signed().into()
    }

    /// Moves among the rows that can be opened. With none selected, it selects the last.
    pub(crate) fn select_next(&mut self, transcript: &Transcript, goes_up: bool) {
        let is_row = |index: &usize| {
            transcript.items[*index].can_open() && self.spans.get(*index).is_some_and(|lines| !lines.is_empty())
        };
        let count = transcript.items.len();
        let found = match self.selected {
            Some(at) if !goes_up => (at + 1..count).find(is_row),
            at => (0..at.unwrap_or(count).min(count)).rfind(is_row),
        };
        self.selected = found.or(self.selected);
        self.shows_selection = true;
    }

    pub(crate) fn item_at(&self, row: u16) -> Option<usize> {
        let line = self.drawn_top + usize::from(row.checked_sub(self.area.y).filter(|row| *row < self.area.height)?);
        self.spans.iter().position(|lines| lines.contains(&line))
    }

    pub(crate) fn is_above(&self, row: u16) -> bool {
        self.area.bottom() <= row
    }

    /// Opens or closes a row. For a subagent's card, it returns the view of its conversation.
    pub(crate) fn open(&mut self, transcript: &mut Transcript, index: usize) -> Option<Self> {
        let item = transcript.items.get_mut(index).filter(|item| item.can_open())?;
        if let Some(Content::Call(call)) = item.content()
            && call.subagent.is_some()
        {
            return Some(Self { parent: item.id, title: format!("@{}", call.subject), ..Self::default() });
        }
        item.toggle();
        // What the reader opens must stay where it is, and not be pushed up by its own content.
        self.top = Some(self.drawn_top);
        self.shows_selection = true;
        None
    }

    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, transcript: &mut Transcript) {
        let width = usize::from(area.width);
        let height = usize::from(area.height);
        let last_top = self.measure(&mut transcript.items, width).saturating_sub(height);
        let mut top = self.top.unwrap_or(last_top);
        if let Some(lines) = self.selected.and_then(|index| self.spans.get(index)).filter(|_| self.shows_selection) {
            top = top.max(lines.end.saturating_sub(height)).min(lines.start);
        }
        let top = top.min(last_top);
        self.top = (top < last_top).then_some(top);
        self.drawn_top = top;
        self.area = area;
        self.shows_selection = false;

        let first = self.spans.partition_point(|lines| lines.end <= top);
        for (index, place) in
            self.spans.iter().enumerate().skip(first).take_while(|(_, lines)| lines.start < top + height)
        {
            if place.is_empty() {
                continue;
            }
            let lines = (place.start..).zip(transcript.items[index].lines(width));
            for (number, line) in
                lines.skip(top.saturating_sub(place.start)).take_while(|(number, _)| *number < top + height)
            {
                let row = Rect { y: area.y + rows(number - top), height: 1, ..area };
                frame.render_widget(line, row);
                if self.selected == Some(index) && number == place.start {
                    frame.buffer_mut().set_style(row, SELECTED);
                }
            }
        }
        if top < last_top && self.selected.is_none() {
            let below = helve_wording::count(last_top - top, "more line", "more lines");
            let more = Line::from(span(format!(" ↓ {below} · PgDn "), ACCENT.reversed()));
            frame.render_widget(more.right_aligned(), Rect { y: area.bottom().saturating_sub(1), height: 1, ..area });
        }
    }

    /// Returns how many lines there are. Rows stand close together, and all else has a blank line around it.
    fn measure(&mut self, items: &mut [Item], width: usize) -> usize {
        let mut end = 0;
        let mut was_row = false;
        self.spans.clear();
        for item in items {
            let count = if item.parent == self.parent { item.lines(width).len() } else { 0 };
            let is_row = item.can_open() && !matches!(item.content(), Some(Content::Goal { .. }));
            let start = end + usize::from(count > 0 && end > 0 && !(was_row && is_row));
            was_row = if count > 0 { is_row } else { was_row };
            end = start + count;
            self.spans.push(start..end);
        }
        end
    }
}
