use ratatui::text::{Line, Span};

use crate::text::{Lines, Margin, Spans, span};
use crate::theme::QUIET;

const GAP: usize = 2;

#[derive(Default)]
pub(super) struct Table {
    /// The first is the heading.
    rows: Vec<Vec<Spans>>,
    row: Vec<Spans>,
}

impl Table {
    pub(super) fn add_cell(&mut self, cell: Spans) {
        self.row.push(cell);
    }

    pub(super) fn end_row(&mut self) {
        self.rows.push(std::mem::take(&mut self.row));
    }

    pub(super) fn render(mut self, margin: &Spans, width: usize) -> Lines {
        let widths = self.column_widths(width.saturating_sub(margin.iter().map(Span::width).sum()));
        let rule = widths.iter().map(|&width| vec![span("─".repeat(width), QUIET)]).collect();
        self.rows.insert(1.min(self.rows.len()), rule);
        let mut lines = Lines::new();
        for row in &self.rows {
            let cells: Vec<Lines> =
                row.iter().zip(&widths).map(|(cell, &width)| Margin::default().wrap(cell, width)).collect();
            for index in 0..cells.iter().map(Vec::len).max().unwrap_or_default() {
                let mut line = Line::from(margin.clone());
                for (cell, width) in cells.iter().zip(&widths) {
                    let part = cell.get(index).cloned().unwrap_or_default();
                    let padding = Span::raw(" ".repeat((width + GAP).saturating_sub(part.width())));
                    line.spans.extend(part.spans.into_iter().chain([padding]));
                }
                lines.push(line);
            }
        }
        lines
    }

    /// The widest columns shrink first.
    fn column_widths(&self, room: usize) -> Vec<usize> {
        let widest = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.iter().map(Span::width).sum()).max().unwrap_or(0)
        };
        let wanted: Vec<usize> = (0..self.rows.first().map_or(0, Vec::len)).map(widest).collect();
        let fits = |&limit: &usize| wanted.iter().map(|&width| width.min(limit) + GAP).sum::<usize>() <= room + GAP;
        let limit = (2..=room).rev().find(fits).unwrap_or(2);
        wanted.iter().map(|&width| width.min(limit)).collect()
    }
}
