//! A goal in `helve run`: its tree when it is planned and when it ends, and each change in between.

use std::sync::Arc;

use helve_conversation::{GoalStatus, Standing, StatusRow};
use helve_tui::print;

use super::style::{ACCENT, STRONG, paint};

#[derive(Default)]
pub(super) struct GoalView {
    shown: Option<Arc<GoalStatus>>,
}

impl GoalView {
    /// While a goal runs, a model's reply is never the turn's answer.
    pub(super) fn is_running(&self) -> bool {
        self.shown.as_ref().is_some_and(|board| board.standing == Standing::Running)
    }

    /// The lines that `board` adds to what has been shown.
    pub(super) fn new_lines(&mut self, board: &Arc<GoalStatus>) -> Vec<String> {
        let earlier = self.shown.replace(Arc::clone(board));
        let (rows, messages) =
            earlier.as_ref().map_or((&[][..], &[][..]), |earlier| (&earlier.rows, &earlier.messages));
        let is_new_plan = rows.is_empty() && board.rows.len() > 1 && board.standing == Standing::Running;
        if board.report.is_some() || is_new_plan {
            return tree(board);
        }
        let has_moved = |row: &&StatusRow| {
            row.standing != Standing::Waiting
                && !rows.iter().any(|old| old.name == row.name && old.standing == row.standing)
        };
        let moved = board.rows.iter().filter(has_moved).map(|row| print::goal_row(row, 0));
        let sent = board.messages.iter().filter(|message| !messages.contains(message));
        moved.chain(sent.map(|message| paint(ACCENT, &format!("▎ {message}")))).collect()
    }
}

pub(crate) fn tree(board: &GoalStatus) -> Vec<String> {
    let heading = format!("{} {}", paint(ACCENT, "▎"), paint(STRONG, &board.title));
    [heading].into_iter().chain(board.rows.iter().map(|row| print::goal_row(row, row.depth))).collect()
}
