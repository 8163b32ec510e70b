//! The goal panel: a live tree above the message box, and at the end a row of the transcript that opens to the report.

use helve_conversation::{GoalStatus, Standing, StatusRow};
use ratatui::text::{Line, Span};

use crate::markdown;
use crate::text::{Lines, clip, span};
use crate::theme::{ACCENT, BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG};

const LIVE_MESSAGES: usize = 2;

/// In at most `height` lines. Finished rows are the first to be left out.
pub(crate) fn live(board: &GoalStatus, width: usize, height: usize) -> Lines {
    let messages = &board.messages[board.messages.len().saturating_sub(LIVE_MESSAGES.min(height / 4))..];
    let room = height.saturating_sub(1 + messages.len());
    let mut shown: Vec<usize> = (0..board.rows.len()).collect();
    if shown.len() > room {
        shown.sort_by_key(|index| match board.rows[*index].standing {
            Standing::Running | Standing::Failed | Standing::Interrupted => 0,
            Standing::Waiting => 1,
            Standing::Verified | Standing::Uncovered => 2,
        });
        shown.truncate(room.saturating_sub(1));
        shown.sort_unstable();
    }
    let hidden = board.rows.len() - shown.len();
    let rows = shown.into_iter().map(|index| clipped_row(&board.rows[index], width));
    let more = (hidden > 0).then(|| edged(vec![span(format!("… and {hidden} more"), QUIET)]));
    let messages =
        messages.iter().map(|message| edged(vec![span(clip(&message.to_string(), width.saturating_sub(2)), QUIET)]));
    [heading(board, width)].into_iter().chain(rows).chain(more).chain(messages).collect()
}

pub(crate) fn ended(board: &GoalStatus, is_open: bool, width: usize) -> Lines {
    let mut lines: Lines =
        [heading(board, width)].into_iter().chain(board.rows.iter().map(|one| clipped_row(one, width))).collect();
    match &board.report {
        Some(report) if is_open => {
            lines.extend([Line::default()].into_iter().chain(markdown::render(&report.markdown, "  ", width)));
        }
        Some(_) => lines.push(edged(vec![span("Ctrl+O opens the report", QUIET)])),
        None => {}
    }
    lines
}

fn heading(GoalStatus { title, summary, .. }: &GoalStatus, width: usize) -> Line<'static> {
    edged(vec![
        span(title, ACCENT.bold()),
        span(format!("  {}", clip(summary, width.saturating_sub(4 + title.len()))), PLAIN),
    ])
}

fn clipped_row(StatusRow { depth, name, standing, detail }: &StatusRow, width: usize) -> Line<'static> {
    let depth = (*depth).min(width / 8);
    let name = clip(name, width / 2);
    let room = width.saturating_sub(row(*standing, depth, &name, "").width());
    row(*standing, depth, &name, &clip(detail, room))
}

pub(crate) fn row(standing: Standing, depth: usize, name: &str, detail: &str) -> Line<'static> {
    let style = match standing {
        Standing::Verified => GOOD,
        Standing::Failed => BAD,
        Standing::Interrupted => CAUTION,
        Standing::Running => ACCENT,
        Standing::Waiting | Standing::Uncovered => QUIET,
    };
    let mark = span(format!("{}{} ", "  ".repeat(depth), standing.symbol()), style);
    edged(vec![mark, span(name, STRONG), span(format!("  {detail}"), QUIET)])
}

fn edged(mut spans: Vec<Span<'static>>) -> Line<'static> {
    spans.insert(0, span("▎ ", ACCENT));
    spans.into()
}
