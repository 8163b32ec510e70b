//! How each entry looks.

use helve_conversation::Mention;
use helve_gate::{Status, ToolKind};
use helve_session::{Call, Content, Ending, Subagent, Text, Tone};
use ratatui::text::{Line, Span};

use crate::text::{Lines, Margin, clip, paragraph, span};
use crate::theme::{ACCENT, BAD, CAUTION, GOOD, PLAIN, QUIET, STRONG};
use crate::{account, code, goal, markdown};

/// Longer lines of prose are hard to follow.
const MAX_PROSE_COLUMNS: usize = 120;
const LIVE_LINES: usize = 5;
const MAX_MESSAGE_LINES: usize = 12;
/// A longer summary is a sentence, and goes below the row.
const MAX_INLINE_SUMMARY: usize = 24;
const MAX_OPENED_BYTES: usize = 100_000;

pub(super) fn of(content: &Content, is_open: bool, width: usize) -> Lines {
    let prose = width.min(MAX_PROSE_COLUMNS);
    match content {
        Content::Message { text, mentions, images, .. } => {
            let mut lines = paragraph(span("› ", ACCENT.bold()), start_of(text), STRONG, prose);
            if lines.len() > MAX_MESSAGE_LINES + 1 {
                let more = lines.drain(MAX_MESSAGE_LINES..).count();
                lines.push(span(format!("  … and {more} more lines"), QUIET).into());
            }
            if *images > 0 {
                lines.push(span(format!("  {}", helve_wording::count(*images, "image", "images")), QUIET).into());
            }
            for Mention { path, is_attached, summary } in mentions {
                lines.extend(if *is_attached {
                    paragraph(span("  @", QUIET), &format!("{path}  {summary}"), QUIET, width)
                } else {
                    notice(&Text::new(Tone::Warning, format!("@{path} was not attached: {summary}")), prose)
                });
            }
            lines
        }
        Content::Reasoning { text, .. } if text.trim().is_empty() => Lines::new(),
        Content::Reasoning { text, .. } if is_open => {
            std::iter::once(span("▾ Reasoning", QUIET).into()).chain(quoted(text.trim(), prose)).collect()
        }
        Content::Reasoning { text, .. } => {
            let latest = text.trim_end().lines().next_back().unwrap_or_default();
            vec![span(format!("▸ Reasoning  {}", clip(latest, prose.saturating_sub(13))), QUIET).into()]
        }
        Content::Reply { text, .. } => markdown::render(text, "  ", prose),
        Content::Call(call) => match &call.subagent {
            Some(subagent) => subagent_card(call, subagent, width),
            None => call_rows(call, is_open, width),
        },
        Content::Goal { board } => goal::ended(board, is_open, prose),
        Content::Notice(text) => notice(text, prose),
        Content::Ending(ending) => {
            let outcome = ending.outcome.as_ref().map(|outcome| notice(outcome, prose)).unwrap_or_default();
            let account = account_rows(ending, width);
            let gap = (!outcome.is_empty() && !account.is_empty()).then(Line::default);
            outcome.into_iter().chain(gap).chain(account).collect()
        }
    }
}

fn notice(Text { tone, text }: &Text, width: usize) -> Lines {
    let mark = match tone {
        Tone::Info | Tone::Success => "  ",
        Tone::Warning => "! ",
        Tone::Error => "✗ ",
    };
    let style = account::style_of(*tone);
    paragraph(span(mark, style), text, style, width)
}

pub(super) fn welcome(folder: &str, width: usize) -> Lines {
    let keys = [
        ("@", "mention a file, or give a subagent a task"),
        ("/", "commands, such as /plan, /model and /help"),
        ("!", "run a command yourself"),
        ("Tab", "switch the agent"),
        ("⇧Tab", "ask first, accept edits, or run in the sandbox"),
        ("Ctrl+C", "quit"),
    ];
    let title = vec![span("Helve", ACCENT.bold()), span(format!("  {}", clip(folder, width.saturating_sub(7))), QUIET)];
    let keys = keys.map(|(key, does)| Line::from(vec![span(format!("{key:8}"), STRONG), span(does, QUIET)]));
    [Line::default(), Line::from(title), Line::default()].into_iter().chain(keys).collect()
}

fn mark(call: &Call) -> Span<'static> {
    match call.end.as_ref().map(|end| end.status) {
        None | Some(Status::Pending) => span("● ", ACCENT),
        Some(Status::Done) => span("✓ ", GOOD),
        Some(Status::Failed) => span("✗ ", BAD),
        Some(Status::Refused | Status::Cancelled) => span("✗ ", CAUTION),
    }
}

fn call_rows(call: &Call, is_open: bool, width: usize) -> Lines {
    let summary = call.end.as_ref().map_or("", |end| &end.summary);
    let is_auto_approved = call.end.as_ref().is_some_and(|end| end.is_auto_approved);
    let tool = span(format!("{} ", call.tool), STRONG);
    let ending = |summary: &str| {
        let parts = [summary, if is_auto_approved { "auto-approved" } else { "" }];
        span(format!("  {}", parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")), QUIET)
    };
    // The subject gets at least half of the row, if it needs that.
    let has_room = 2 + tool.width() + call.subject.len().min(width / 2) + ending(summary).width() <= width;
    let (inline, below) = if summary.len() <= MAX_INLINE_SUMMARY && has_room { (summary, "") } else { ("", summary) };
    let after = ending(inline);
    let subject = clip(&call.subject, width.saturating_sub(2 + tool.width() + after.width()));
    let is_subject_cut = subject != call.subject;
    let mut lines = vec![Line::from(vec![mark(call), tool, span(subject, PLAIN), after])];
    let raw = start_of(if call.end.is_some() { &call.result } else { &call.output });
    let output = anstream::adapter::strip_str(raw).to_string();
    if is_open {
        lines.extend(quoted(&call.subject, width).into_iter().filter(|_| is_subject_cut));
        for (name, value) in call.arguments.iter().filter(|(name, _)| *name == "content" || name.ends_with("_text")) {
            let sign = if name.starts_with("old_") { '-' } else { '+' };
            let text = value.as_str().map(start_of).unwrap_or_default();
            let signed: Vec<String> = text.lines().map(|line| format!("{sign}{line}")).collect();
            lines.extend(code::diff(signed.iter().map(String::as_str), &call.subject, "  ", width));
        }
        lines.extend(quoted(if call.kind == ToolKind::Execute { &output } else { raw }, width));
    } else if call.end.is_none() {
        // A line that redraws itself is shown in its last state.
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

fn subagent_card(call: &Call, Subagent { task, calls, activity, .. }: &Subagent, width: usize) -> Lines {
    let name = span(format!("@{} ", call.subject.trim_start_matches('@')), ACCENT.bold());
    let task = span(clip(task, width.saturating_sub(2 + name.width())), PLAIN);
    let state = match (activity, &call.end) {
        (Some(activity), _) => &activity.to_string(),
        (None, Some(end)) => &end.summary,
        (None, None) => "done",
    };
    let count = format!(" · {} · Ctrl+O opens", helve_wording::count(*calls, "call", "calls"));
    let progress = format!("  ╰ {}{count}", clip(state, width.saturating_sub(4 + count.len())));
    vec![Line::from(vec![mark(call), name, task]), span(progress, QUIET).into()]
}

fn account_rows(Ending { changed, notes, is_undone, kept_files, .. }: &Ending, width: usize) -> Lines {
    let mut rows = account::rows(changed, notes, |path| *is_undone && !kept_files.contains(path));
    if !changed.is_empty() {
        let state = match kept_files.as_slice() {
            _ if !is_undone => "/undo takes this back.".to_owned(),
            [] => "Undone.".to_owned(),
            kept => format!("Undone, except for {}.", kept.join(", ")),
        };
        rows.push(vec![span(state, QUIET)]);
    }
    rows.iter().flat_map(|row| Margin::repeating(span("▎ ", ACCENT)).wrap(row, width)).collect()
}

fn quoted(text: &str, width: usize) -> Lines {
    Margin::repeating(span("  │ ", QUIET)).wrap(&[span(text.trim_end(), QUIET)], width)
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_OPENED_BYTES)]
}
