//! The agent's todo list, above the message box.

use helve_gate::{Todo, TodoStatus};
use ratatui::text::Line;

use crate::text::{Lines, clip, span};
use crate::theme::{ACCENT, GOOD, PLAIN, QUIET, STRONG};

/// In at most `height` lines. What is done is the first to be left out.
pub(crate) fn list(todos: &[Todo], width: usize, height: usize) -> Lines {
    let is_done = |todo: &&Todo| todo.status == TodoStatus::Done;
    let count = format!("  {} of {} done", todos.iter().filter(is_done).count(), todos.len());
    let heading = Line::from(vec![span("▎ ", ACCENT), span("Todos", ACCENT.bold()), span(count, QUIET)]);
    let room = height.saturating_sub(1);
    let first = todos.iter().take_while(is_done).count().min(todos.len().saturating_sub(room));
    let rows = todos[first..].iter().take(room).map(|Todo { text, status }| {
        let (mark, style) = match status {
            TodoStatus::Open => (span("○ ", QUIET), PLAIN),
            TodoStatus::InProgress => (span("▸ ", ACCENT), STRONG),
            TodoStatus::Done => (span("✓ ", GOOD), QUIET),
        };
        Line::from(vec![span("▎ ", ACCENT), mark, span(clip(text, width.saturating_sub(4)), style)])
    });
    std::iter::once(heading).chain(rows).collect()
}
