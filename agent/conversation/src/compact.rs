//! `/compact`: the conversation is summarised a piece at a time, so it works however full the window is.

use std::sync::Arc;

use helve_providers::{Chunk, Finish, Message, Model, Role};
use helve_text_calls::{Ending, Parser};

use crate::context::CHARS_PER_TOKEN;
use crate::halt::Halt;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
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
    let memory = &state.memory;
    let transcript: String = memory.messages[memory.opening..].iter().map(as_text).collect();
    if transcript.is_empty() {
        return Ok("There is nothing to compact yet.".to_owned());
    }
    // At a cautious two bytes a token, a piece takes half of the window, and the summary so far an eighth.
    let window = model.context_size();
    let piece_bytes = usize::try_from(window.tokens).unwrap_or(usize::MAX).max(64);
    let summary_bytes = (piece_bytes / 4).min(MAX_SUMMARY_BYTES);
    let focus = if focus.is_empty() { String::new() } else { format!(" Above all, keep: {focus:.500}") };

    let (mut summary, mut rest) = (String::new(), transcript.as_str());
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
        content: format!("[A summary of our conversation so far. Read files again before you change them.]\n{summary}"),
    });
    let after = state.memory.context(0, window);
    totals.context = Some(after);
    Ok(format!(
        "Compacted from {} tokens to {} ({}% of the context):\n\n{summary}",
        before.tokens, after.tokens, after.percent
    ))
}

fn as_text(message: &Message) -> String {
    let text = &*message.content;
    let is_result = text.starts_with("<tool_result>") && text.ends_with("</tool_result>");
    if is_result && text.len() > KEPT_OF_RESULT {
        let (head, tail) =
            (text.floor_char_boundary(KEPT_OF_RESULT / 2), text.ceil_char_boundary(text.len() - KEPT_OF_RESULT / 2));
        return format!("{}\n[…]\n{}\n\n", &text[..head], &text[tail..]);
    }
    format!("{}: {text}\n\n", if message.role == Role::Assistant { "Agent" } else { "User" })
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
