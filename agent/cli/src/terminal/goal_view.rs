//! A goal in `helve run`: its tree when it is planned and when it ends, and each change in between.

use std::sync::Arc;

use helve_conversation::{GoalStatus, Standing, StatusRow};

use super::style::{ACCENT, BAD, CAUTION, GOOD, QUIET, STRONG, paint};

#[derive(Default)]
pub(super) struct GoalView {
    shown: Option<Arc<GoalStatus>>,
}

impl GoalView {
    /// While it is, no reply of a model's is the answer.
    pub(super) fn is_running(&self) -> bool {
        self.shown.as_ref().is_some_and(|board| board.standing == Standing::Running)
    }

    /// The lines that `board` adds to what has been shown.
    pub(super) fn news(&mut self, board: &Arc<GoalStatus>) -> Vec<String> {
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
        let moved = board.rows.iter().filter(has_moved).map(|row| line(row, 0));
        let sent = board.messages.iter().filter(|message| !messages.contains(message));
        moved.chain(sent.map(|message| paint(ACCENT, &format!("▎ {message}")))).collect()
    }
}

pub(crate) fn tree(board: &GoalStatus) -> Vec<String> {
    let heading = format!("{} {}", paint(ACCENT, "▎"), paint(STRONG, &board.title));
    [heading].into_iter().chain(board.rows.iter().map(|row| line(row, row.depth))).collect()
}

fn line(StatusRow { name, standing, detail, .. }: &StatusRow, depth: usize) -> String {
    let style = match standing {
        Standing::Verified => GOOD,
        Standing::Failed => BAD,
        Standing::Interrupted => CAUTION,
        Standing::Running => ACCENT,
        Standing::Waiting | Standing::Uncovered => QUIET,
    };
    let mark = paint(style, &format!("{}{}", "  ".repeat(depth), standing.symbol()));
    format!("{} {mark} {}  {}", paint(ACCENT, "▎"), paint(STRONG, name), paint(QUIET, detail))
}
