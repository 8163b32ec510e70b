//! How each entry looks.

use helve_conversation::{Account, Mention};
use helve_gate::Status;
use ratatui::text::{Line, Span};

use super::{Call, Entry, Tone, Transcript};
use crate::text::{Lines, Margin, clip, diff, paragraph, span};
use crate::theme::{ACCENT, BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG};
use crate::{goal, markdown};

/// Longer lines of prose are hard to follow.
const MAX_PROSE_COLUMNS: usize = 120;
const LIVE_LINES: usize = 5;
const MAX_MESSAGE_LINES: usize = 12;
/// A longer summary is a sentence, and goes below the row.
const MAX_INLINE_SUMMARY: usize = 24;
const MAX_OPENED_BYTES: usize = 100_000;

pub(super) fn of(entry: &Entry, is_open: bool, width: usize) -> Lines {
    let prose = width.min(MAX_PROSE_COLUMNS);
    match entry {
        Entry::Welcome { folder } => welcome(folder, width),
        Entry::Message { text, .. } => {
            let mut lines = paragraph(span("› ", ACCENT.bold()), start_of(text), STRONG, prose);
            if lines.len() > MAX_MESSAGE_LINES + 1 {
                let more = lines.drain(MAX_MESSAGE_LINES..).count();
                lines.push(span(format!("  … and {more} more lines"), QUIET).into());
            }
            lines
        }
        Entry::Mention(Mention { path, is_attached: true, summary }) => {
            paragraph(span("  @", QUIET), &format!("{path}  {summary}"), QUIET, width)
        }
        Entry::Mention(Mention { path, summary, .. }) => {
            paragraph(span("! ", CAUTION), &format!("@{path} was not attached: {summary}"), CAUTION, prose)
        }
        Entry::Reasoning(text) if text.trim().is_empty() => Lines::new(),
        Entry::Reasoning(text) if is_open => {
            std::iter::once(span("▾ Reasoning", QUIET).into()).chain(quoted(text.trim(), prose)).collect()
        }
        Entry::Reasoning(text) => {
            let latest = text.trim_end().lines().next_back().unwrap_or_default();
            vec![span(format!("▸ Reasoning  {}", clip(latest, prose.saturating_sub(13))), QUIET).into()]
        }
        Entry::Reply(text) => markdown::render(text, "  ", prose),
        Entry::Call(call) => match &call.subagent {
            Some(transcript) => subagent_card(call, transcript, width),
            None => call_rows(call, is_open, width),
        },
        Entry::Goal(board) => goal::ended(board, is_open, prose),
        Entry::Notice(Tone::Info, text) => paragraph(span("  ", PLAIN), text, QUIET, prose),
        Entry::Notice(Tone::Warning, text) => paragraph(span("! ", CAUTION), text, CAUTION, prose),
        Entry::Notice(Tone::Error, text) => paragraph(span("✗ ", BAD), text, BAD, prose),
        Entry::Account { account, is_undone, .. } => account_rows(account, *is_undone, width),
    }
}

fn welcome(folder: &str, width: usize) -> Lines {
    let keys = [
        ("@", "mention a file, or give a subagent a task"),
        ("/", "commands, such as /plan, /model and /help"),
        ("Tab", "switch the agent"),
        ("Ctrl+J", "new line"),
        ("Ctrl+C", "quit"),
    ];
    let title = vec![span("Helve", ACCENT.bold()), span(format!("  {}", clip(folder, width.saturating_sub(7))), QUIET)];
    let keys = keys.map(|(key, does)| Line::from(vec![span(format!("{key:8}"), STRONG), span(does, QUIET)]));
    [Line::default(), Line::from(title), Line::default()].into_iter().chain(keys).collect()
}

fn mark(call: &Call) -> Span<'static> {
    match call.end {
        None | Some((Status::Pending, _)) => span("● ", ACCENT),
        Some((Status::Done, _)) => span("✓ ", GOOD),
        Some((Status::Failed, _)) => span("✗ ", BAD),
        Some((Status::Refused | Status::Cancelled, _)) => span("✗ ", CAUTION),
    }
}

fn call_rows(call: &Call, is_open: bool, width: usize) -> Lines {
    let summary = call.end.as_ref().map_or("", |(_, summary)| summary);
    let (inline, below) = if summary.len() <= MAX_INLINE_SUMMARY { (summary, "") } else { ("", summary) };
    let after = span(format!("  {inline}{}", if call.is_auto_approved { " · auto-approved" } else { "" }), QUIET);
    let tool = span(format!("{} ", call.tool), STRONG);
    let subject = clip(&call.subject, width.saturating_sub(2 + tool.width() + after.width()));
    let is_subject_cut = subject != call.subject;
    let mut lines = vec![Line::from(vec![mark(call), tool, span(subject, PLAIN), after])];
    let output = anstream::adapter::strip_str(start_of(&call.output)).to_string();
    if is_open {
        lines.extend(quoted(&call.subject, width).into_iter().filter(|_| is_subject_cut));
        for (name, sign) in [("old_text", "-"), ("new_text", "+"), ("content", "+")] {
            let text = call.arguments.get(name).and_then(|value| value.as_str()).map(start_of).unwrap_or_default();
            let signed: Vec<String> = text.lines().map(|line| format!("{sign}{line}")).collect();
            lines.extend(diff(signed.iter().map(String::as_str), "  ", width));
        }
        lines.extend(quoted(if call.tool == "run_command" { &output } else { start_of(&call.output) }, width));
    } else if call.end.is_none() {
        // Of a line that redraws itself, only its last state.
        let latest = output.lines().rev().take(LIVE_LINES).filter_map(|line| line.rsplit('\r').next());
        let mut latest: Lines =
            latest.map(|line| span(format!("  │ {}", clip(line, width.saturating_sub(4))), QUIET).into()).collect();
        latest.reverse();
        lines.extend(latest);
    } else if !below.is_empty() {
        lines.extend(paragraph(span("  ", PLAIN), &format!("{below:.400}"), QUIET, width));
    }
    lines
}

fn subagent_card(call: &Call, transcript: &Transcript, width: usize) -> Lines {
    let task = transcript.items.first().map_or("", |item| match &item.entry {
        Entry::Message { text, .. } if call.tool == "delegate" => text,
        _ => "",
    });
    let name = span(format!("@{} ", call.subject.trim_start_matches('@')), ACCENT.bold());
    let task = span(clip(task, width.saturating_sub(2 + name.width())), PLAIN);
    let calls = transcript.items.iter().filter(|item| matches!(item.entry, Entry::Call(_))).count();
    let state =
        transcript.activity.as_deref().or(call.end.as_ref().map(|(_, summary)| summary.as_str())).unwrap_or("done");
    let count = format!(" · {calls} {} · Ctrl+O opens", if calls == 1 { "call" } else { "calls" });
    let progress = format!("  ╰ {}{count}", clip(state, width.saturating_sub(4 + count.len())));
    vec![Line::from(vec![mark(call), name, task]), span(progress, QUIET).into()]
}

fn account_rows(account: &Account, is_undone: bool, width: usize) -> Lines {
    let mut rows: Vec<Vec<Span<'_>>> = Vec::new();
    for file in &account.changed {
        let size = [span(format!("  +{}", file.added), GOOD), span(format!(" −{}", file.removed), BAD)];
        let path = span(&file.path, if is_undone { QUIET.crossed_out() } else { PLAIN });
        rows.push([span(format!("{} ", file.kind.verb()), STRONG), path].into_iter().chain(size).collect());
    }
    rows.extend((account.check_passed == Some(false)).then(|| vec![span("The check still fails.", BAD)]));
    let undo = match (account.changed.is_empty(), is_undone, account.commands) {
        (true, _, 0) => "No files changed.",
        (true, ..) => "What commands changed is not listed here.",
        (_, true, _) => "Undone.",
        (.., 0) => "/undo takes this back.",
        _ => "/undo takes this back, but not what commands changed.",
    };
    rows.push(vec![span(undo, QUIET)]);
    rows.iter().flat_map(|row| Margin::repeating(span("▎ ", ACCENT)).wrap(row, width)).collect()
}

fn quoted(text: &str, width: usize) -> Lines {
    Margin::repeating(span("  │ ", QUIET)).wrap(&[span(text.trim_end(), QUIET)], width)
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_OPENED_BYTES)]
}
