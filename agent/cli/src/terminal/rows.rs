//! How calls and proposals look.

use helve_gate::{Detail, Proposal, Status};

use super::style::{ACCENT, BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG, of_diff_line, paint};

const MAX_SUBJECT_CHARS: usize = 100;

pub(crate) fn call(tool: &str, subject: &str, status: Status, summary: &str) -> String {
    let (mark, summary_style) = match status {
        Status::Done => (paint(GOOD, "✓"), QUIET),
        Status::Pending => (paint(CAUTION, "…"), QUIET),
        Status::Failed => (paint(BAD, "✗"), BAD),
        Status::Refused | Status::Cancelled => (paint(CAUTION, "✗"), CAUTION),
    };
    let subject = if subject.is_empty() { String::new() } else { format!(" {}", paint(PLAIN, &first_line(subject))) };
    format!("{mark} {}{subject}  {}", paint(STRONG, tool), paint(summary_style, summary))
}

pub(crate) fn first_line(text: &str) -> String {
    let line: String = text.chars().take_while(|&character| character != '\n').take(MAX_SUBJECT_CHARS).collect();
    if line.len() < text.trim_end().len() { format!("{line}…") } else { line }
}

pub(crate) fn proposal(proposal: &Proposal) -> String {
    let asker =
        if proposal.caller.is_empty() { String::new() } else { format!("  asked by {}", first_line(&proposal.caller)) };
    let mut lines = vec![format!("\n{}{}", paint(STRONG, &proposal.title), paint(QUIET, &asker))];
    match &proposal.detail {
        // The title already names the file, as the diff's first two lines do.
        Detail::Write { diff, .. } => {
            lines.extend(diff.split_terminator('\n').skip(2).map(|line| paint(of_diff_line(line), line)));
        }
        Detail::Command { command } => {
            lines.extend(command.split('\n').map(|line| format!("{} {}", paint(QUIET, "$"), paint(ACCENT, line))));
        }
        Detail::Question { choices } => {
            lines.extend((1..).zip(choices).map(|(number, choice)| paint(PLAIN, &format!("  {number}. {choice}"))));
        }
        Detail::Fetch { url } => lines.push(paint(ACCENT, url)),
        // A plan has just been shown as the reply.
        Detail::Read | Detail::Plan { .. } | Detail::Secret => {}
    }
    lines.extend(proposal.caution.as_deref().map(|caution| paint(CAUTION, caution)));
    lines.join("\n")
}
