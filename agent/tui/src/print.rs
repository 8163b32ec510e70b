//! Rows of the terminal UI as text with escape codes, for the command line to print.

use helve_conversation::{Account, StatusRow};
use helve_session::account::{failures, notes};
use ratatui::text::Span;

use crate::theme::paint;
use crate::{account, goal};

pub fn account(account: &Account) -> String {
    let mut lines = notes(account);
    lines.extend(failures(account));
    let rows = account::rows(&account.changed, &lines, |_| false);
    rows.iter().map(|row| painted(row)).collect::<Vec<_>>().join("\n")
}

pub fn goal_row(row: &StatusRow, depth: usize) -> String {
    painted(&goal::row(row.standing, depth, &row.name, &row.detail).spans)
}

fn painted(spans: &[Span<'_>]) -> String {
    spans.iter().map(|span| paint(span.style, &span.content)).collect()
}
