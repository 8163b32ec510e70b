//! `/compact`: the conversation is summarised a piece at a time, so it works however full the window is.

use std::sync::Arc;

use helve_providers::{Chunk, Finish, Message, Model, Role};
use helve_text_calls::{Ending, Parser};

use crate::halt::Halt;
use crate::items::{Item, ItemKind};
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::window::CHARS_PER_TOKEN;
use crate::{EventKind, Level, Record};

const INSTRUCTIONS: &str = "You summarise a conversation between a user and a coding agent, so that the agent can \
    go on from your summary alone. Keep what the user asked for and decided, the files and facts that matter, what was \
    changed, and what is left to do. Write only the summary, in plain text.";
/// A tool's result can be fetched again, so only its start and end are summarised.
const KEPT_OF_RESULT: usize = 3000;
const MAX_SUMMARY_BYTES: usize = 12_000;

/// `focus` is what the user wants kept. The conversation changes only if all goes well.
pub(crate) async fn run(
    model: &Model,
    state: &mut State,
    io: &TurnIo,
    focus: &str,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    let transcript = as_text(state.memory.items.list());
    if transcript.is_empty() {
        return Ok("There is nothing to compact yet.".to_owned());
    }
    // At a cautious two bytes a token, a piece takes half of the window, and the summary so far an eighth.
    let window = model.context_size();
    let piece_bytes = usize::try_from(window.tokens).unwrap_or(usize::MAX).max(64);
    let summary_bytes = (piece_bytes / 4).min(MAX_SUMMARY_BYTES);
    let focus = if focus.is_empty() { String::new() } else { format!(" Above all, keep: {focus:.500}") };

    let mut summary = String::new();
    let mut rest = transcript.as_str();
    for part in 1.. {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(piece_bytes));
        let parts = part + rest.len().div_ceil(piece_bytes);
        io.events
            .emit(EventKind::Notice { level: Level::Info, message: format!("Summarising part {part} of {parts}.") });
        let so_far = if summary.is_empty() { String::new() } else { format!("The summary so far:\n{summary}\n\n") };
        let words = summary_bytes / 10;
        let request = format!(
            "{so_far}The conversation:\n{piece}\n\nSummarise all of the above in at most {words} words.{focus}"
        );
        totals.tokens += request.len() as u64 / CHARS_PER_TOKEN;
        summary = io.unless_stopped(summarise(model, io, request, summary_bytes)).await?;
        totals.tokens += summary.len() as u64 / CHARS_PER_TOKEN;
        if rest.is_empty() {
            break;
        }
    }
    let before = state.memory.context(0, window);
    state.record(Record::Compacted {
        content: format!("[A summary of our conversation so far. Read files again before you change them.]\n{summary}")
            .into(),
    });
    let after = state.memory.context(0, window);
    totals.context = Some(after);
    Ok(format!(
        "Compacted from {} tokens to {} ({}% of the context):\n\n{summary}",
        before.tokens, after.tokens, after.percent
    ))
}

fn as_text(items: &[Item]) -> String {
    let mut transcript = String::new();
    let mut last_speaker = "";
    for Item { kind, text, .. } in items {
        let speaker = if *kind == ItemKind::Reply { "Agent: " } else { "User: " };
        if *kind == ItemKind::Result && text.len() > KEPT_OF_RESULT {
            let head = &text[..text.floor_char_boundary(KEPT_OF_RESULT / 2)];
            let tail = &text[text.ceil_char_boundary(text.len() - KEPT_OF_RESULT / 2)..];
            transcript.extend([head, "\n[…]\n", tail, "\n\n"]);
        } else {
            transcript.extend([if speaker == last_speaker { "" } else { speaker }, text, "\n\n"]);
        }
        last_speaker = speaker;
    }
    transcript
}

async fn summarise(model: &Model, io: &TurnIo, request: String, max_bytes: usize) -> Result<String, Halt> {
    let messages = [Message::new(Role::System, INSTRUCTIONS), Message::new(Role::User, request)];
    let mut stream = model.ask(&messages, None, &|notice| io.events.warn(notice)).await?;
    let mut text = String::new();
    // A small model may never stop. The margin is for reasoning that comes as text.
    while text.len() < 8 * max_bytes {
        match stream.next().await? {
            Chunk::Text(more) => text.push_str(&more),
            Chunk::End(Finish::Complete | Finish::WithCall | Finish::Unknown(_), _) => break,
            Chunk::End(..) => {
                return Err(Halt::failed("The summary was cut off, so the conversation is unchanged. Try again."));
            }
            Chunk::Reasoning(_) | Chunk::Lifted { .. } => {}
        }
    }
    let summary = Parser::parse(Arc::default(), &text, Ending::Complete).transcript;
    if summary.is_empty() {
        return Err(Halt::failed(
            "The model gave no summary, so the conversation is unchanged. Try again, or start a new chat.",
        ));
    }
    Ok(summary[..summary.floor_char_boundary(max_bytes)].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_result_is_shortened_whatever_follows_it_and_the_users_words_never_are() {
        let long = format!("<tool_result>{}</tool_result>", "x".repeat(9000));
        let length_of = |kinds: &[ItemKind]| {
            let item = |kind: &ItemKind| Item { kind: *kind, text: long.as_str().into(), images: Vec::new() };
            as_text(&kinds.iter().map(item).collect::<Vec<_>>()).len()
        };
        assert!(length_of(&[ItemKind::User]) > long.len());
        assert!(length_of(&[ItemKind::Result, ItemKind::Note]) < long.len() + KEPT_OF_RESULT + 20);
    }
}
