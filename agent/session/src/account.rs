//! The words for what a turn did. Front ends add only layout and buttons.

use helve_conversation::{Account, ContextUse, FailedChange, TurnEnd};

use crate::entry::{Text, Tone};

/// Why a turn has no answer. `None` if it has one.
pub fn outcome(end: TurnEnd, message: &str) -> Option<Text> {
    let tone = match end {
        TurnEnd::Answered => return None,
        TurnEnd::Failed | TurnEnd::KeyRefused => Tone::Error,
        _ => Tone::Warning,
    };
    Some(Text::new(tone, message))
}

/// The lines that follow the list of changed files.
pub fn notes(account: &Account) -> Vec<Text> {
    let more = (account.more_changed > 0).then(|| format!("…and {} more.", account.more_changed));
    let scope = if account.commands > account.watched_commands {
        Some("A program that Helve could not watch may have changed files that are not listed or undone.")
    } else {
        account.changed.is_empty().then_some("No files changed.")
    };
    let check = account.check_passed.map(|passed| {
        if passed {
            Text::new(Tone::Success, "The check passed.")
        } else {
            Text::new(Tone::Error, "The check still fails.")
        }
    });
    more.into_iter().chain(scope.map(str::to_owned)).map(|text| Text::new(Tone::Info, text)).chain(check).collect()
}

/// The transcript leaves these out, since it has each failed call as an entry.
pub fn failures(account: &Account) -> impl Iterator<Item = Text> {
    account.failed.iter().map(|FailedChange { tool, path, reason, .. }| {
        let call = format!("{tool} {:.100}", path.lines().next().unwrap_or_default());
        Text::new(Tone::Error, format!("Failed {}: {reason}", call.trim_end()))
    })
}

/// `context` is that of the turn's last request.
pub fn cost(end: TurnEnd, tokens: u64, context: ContextUse) -> String {
    // That request did fit, so its share would contradict the turn's last message.
    if end == TurnEnd::ContextLimit {
        format!("{tokens} new tokens")
    } else {
        format!("{tokens} new tokens, {}% of the context", context.percent)
    }
}
