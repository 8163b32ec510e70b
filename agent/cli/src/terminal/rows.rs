//! How calls, diffs and a turn's account look.

use helve_conversation::Account;
use helve_gate::{Detail, Proposal, Status};

use super::style::{ACCENT, BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG, paint};

const MAX_SUBJECT_CHARS: usize = 100;

pub(crate) fn call(tool: &str, subject: &str, status: Status, summary: &str) -> String {
    let (mark, summary_style) = match status {
        Status::Done => (paint(GOOD, "✓"), QUIET),
        Status::Pending => (paint(CAUTION, "…"), QUIET),
        Status::Failed => (paint(BAD, "✗"), BAD),
        Status::Refused | Status::Cancelled => (paint(CAUTION, "✗"), CAUTION),
    };
    let subject = if subject.is_empty() { String::new() } else { format!(" {}", paint(PLAIN, &one_line(subject))) };
    format!("{mark} {}{subject}  {}", paint(STRONG, tool), paint(summary_style, summary))
}

pub(crate) fn one_line(text: &str) -> String {
    let line: String = text.chars().take_while(|&character| character != '\n').take(MAX_SUBJECT_CHARS).collect();
    if line.len() < text.trim_end().len() { format!("{line}…") } else { line }
}

pub(crate) fn proposal(proposal: &Proposal) -> String {
    let asker =
        if proposal.caller.is_empty() { String::new() } else { format!("  asked by {}", one_line(&proposal.caller)) };
    let mut lines = vec![format!("\n{}{}", paint(STRONG, &proposal.title), paint(QUIET, &asker))];
    match &proposal.detail {
        // The title already names the file, as the diff's first two lines do.
        Detail::Write { diff, .. } => lines.extend(diff.split_terminator('\n').skip(2).map(diff_line)),
        Detail::Command { command } => {
            lines.extend(command.split('\n').map(|line| format!("{} {}", paint(QUIET, "$"), paint(ACCENT, line))));
        }
        Detail::Question { choices } => {
            lines.extend((1..).zip(choices).map(|(number, choice)| paint(PLAIN, &format!("  {number}. {choice}"))));
        }
        Detail::Fetch { url } => lines.push(paint(ACCENT, url)),
        // A plan has just been shown as the reply.
        Detail::Read | Detail::Plan { .. } => {}
    }
    lines.extend(proposal.caution.as_deref().map(|caution| paint(CAUTION, caution)));
    lines.join("\n")
}

fn diff_line(line: &str) -> String {
    let style = match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => BAD,
        Some('@') => ACCENT,
        Some('\\') => QUIET,
        _ => PLAIN,
    };
    paint(style, line)
}

pub(crate) fn account(account: &Account) -> String {
    let mut lines: Vec<String> = Vec::new();
    for file in &account.changed {
        let size =
            format!("  {} {}", paint(GOOD, &format!("+{}", file.added)), paint(BAD, &format!("−{}", file.removed)));
        lines.push(format!(
            "{} {}{}",
            paint(STRONG, file.kind.verb()),
            paint(PLAIN, &file.path),
            if file.added + file.removed > 0 { &size } else { "" }
        ));
    }
    if account.commands > 0 {
        lines.push(paint(QUIET, "What commands changed is not listed here, and cannot be undone."));
    } else if lines.is_empty() {
        lines.push(paint(QUIET, "No files changed."));
    }
    lines.extend(
        account
            .check_passed
            .map(|passed| if passed { paint(GOOD, "The check passed.") } else { paint(BAD, "The check still fails.") }),
    );
    for failure in &account.failed {
        let call = format!("{} {}", failure.tool, one_line(&failure.path));
        lines.push(format!(
            "{} {}",
            paint(BAD, "Failed"),
            paint(PLAIN, &format!("{}: {}", call.trim_end(), failure.reason))
        ));
    }
    lines.join("\n")
}
