//! Has the model summarise a conversation, a piece at a time, so that it works however full the window is.

use std::sync::Arc;

use helve_providers::{Chunk, Finish, Message, Model, ProviderError, Role, Sampling};
use helve_text_calls::{Ending, Parser};
use helve_wording::{ends, keep_end};

use crate::items::{Item, ItemKind};
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::window::{CHARS_PER_TOKEN, summary_chars};
use crate::{EventKind, Halt, Level, Record};

const INSTRUCTIONS: &str = "You summarise a conversation between a user and a coding agent, so that the agent can \
    go on from your summary alone. Keep what the user asked for and decided, the files and facts that matter, what was \
    changed, what was tried and failed, and what is left to do. Write only the summary, in plain text.";
const HEADING: &str = "[A summary of our conversation so far. Read files again before you change them.]\n";
/// A tool's result can be fetched again, so only its start and end are summarised.
const KEPT_OF_RESULT: usize = 3000;
const MAX_OVERFLOWS: u32 = 10;

/// `/compact`. `focus` is what the user wants kept. The conversation changes only if all goes well.
pub(crate) async fn compact(
    model: &Model,
    state: &mut State,
    io: &TurnIo,
    focus: &str,
    reasoning_limit: u64,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    let transcript = as_text(state.memory.items.list());
    if transcript.is_empty() {
        return Ok("There is nothing to compact yet.".to_owned());
    }
    let window = model.context_size();
    let mut summariser =
        Summariser { focus: Some(focus), ..Summariser::new(model, io, summary_chars(window), reasoning_limit) };
    let summary = summariser.summarise(&transcript).await;
    totals.tokens += summariser.tokens;
    let summary = summary?.ok_or_else(|| {
        Halt::failed(
            "The model gave no whole summary, so the conversation is unchanged. Try again, or start a new chat.",
        )
    })?;
    let before = state.memory.context(0, window);
    let paragraphs: Vec<String> = [format!("{HEADING}{summary}")].into_iter().chain(state.memory.progress()).collect();
    state.record(Record::Compacted { content: paragraphs.join("\n\n").into() });
    let after = state.memory.context(0, window);
    totals.context = Some(after);
    Ok(format!(
        "Compacted from {} tokens to {} ({}% of the context):\n\n{summary}",
        before.tokens, after.tokens, after.percent
    ))
}

pub(crate) struct Summariser<'a> {
    model: &'a Model,
    io: &'a TurnIo,
    max_bytes: usize,
    /// In tokens, for each request. 0 is no limit.
    reasoning_limit: u64,
    /// Present if the user asked for the summary. They are then told of its progress.
    focus: Option<&'a str>,
    /// What it has spent.
    pub(crate) tokens: u64,
}

impl<'a> Summariser<'a> {
    /// `length` is the most characters of the summary with its heading.
    pub(crate) fn new(model: &'a Model, io: &'a TurnIo, length: u64, reasoning_limit: u64) -> Self {
        let max_bytes = usize::try_from(length).unwrap_or(usize::MAX).saturating_sub(HEADING.len());
        Self { model, io, max_bytes, reasoning_limit, focus: None, tokens: 0 }
    }

    /// A job must not end because its model cannot summarise. The end of the conversation then stands in.
    pub(crate) async fn summary_or_end_of(&mut self, items: &[Item]) -> Result<String, Halt> {
        let mut transcript = as_text(items);
        let summary = self.summarise(&transcript).await?;
        keep_end(&mut transcript, self.max_bytes);
        Ok(format!("{HEADING}{}", summary.as_deref().unwrap_or(transcript.trim())))
    }

    /// `None` if the model gives no summary or one that is cut off, or if the service refuses the request.
    async fn summarise(&mut self, mut rest: &str) -> Result<Option<String>, Halt> {
        let mut summary = String::new();
        let mut part = 1;
        let mut overflows = 0;
        while !rest.is_empty() {
            let window = self.model.context_size();
            self.max_bytes = self.max_bytes.min(usize::try_from(summary_chars(window)).unwrap_or(usize::MAX));
            // At a cautious two bytes a token, a piece takes half of the window.
            let piece_bytes = usize::try_from(window.tokens).unwrap_or(usize::MAX).max(64);
            let (piece, after) = rest.split_at(rest.floor_char_boundary(piece_bytes));
            if self.focus.is_some() {
                let message = format!("Summarising part {part} of {}.", part + after.len().div_ceil(piece_bytes));
                self.io.events.emit(EventKind::Notice { level: Level::Info, message });
            }
            let request = self.request_for(&summary, piece);
            let tokens = request.len() as u64 / CHARS_PER_TOKEN;
            let io = self.io;
            summary = match io.unless_stopped(async { Ok::<_, Halt>(self.ask(request).await) }).await? {
                Ok(Some(reply)) => reply,
                Err(error) if (error.is_overflow() || error.is_too_large()) && overflows < MAX_OVERFLOWS => {
                    overflows += 1;
                    self.model.shrink_context(&error, window.tokens.min(4 * tokens));
                    continue;
                }
                Err(error) if !error.is_bad_request() => return Err(error.into()),
                Ok(None) | Err(_) => return Ok(None),
            };
            self.tokens += tokens + summary.len() as u64 / CHARS_PER_TOKEN;
            rest = after;
            part += 1;
        }
        Ok(Some(summary))
    }

    fn request_for(&self, summary: &str, piece: &str) -> String {
        let so_far = if summary.is_empty() { String::new() } else { format!("The summary so far:\n{summary}\n\n") };
        let focus = self.focus.filter(|focus| !focus.is_empty()).map(|focus| format!(" Above all, keep: {focus:.500}"));
        format!(
            "{so_far}The conversation:\n{piece}\n\nSummarise all of the above in at most {} words.{}",
            self.max_bytes / 10,
            focus.unwrap_or_default()
        )
    }

    async fn ask(&mut self, request: String) -> Result<Option<String>, ProviderError> {
        let messages = [Message::new(Role::System, INSTRUCTIONS), Message::new(Role::User, request)];
        let io = self.io;
        let mut stream = self.model.ask(&messages, Sampling::default(), &|notice| io.events.pass_on(notice)).await?;
        let mut text = String::new();
        let (earlier_tokens, mut reasoning_bytes) = (self.tokens, 0);
        // A small model may never stop. The margin is for reasoning that comes as text.
        while text.len() < 8 * self.max_bytes {
            match stream.next().await? {
                Chunk::Text(more) => text.push_str(&more),
                Chunk::Reasoning(more) => {
                    reasoning_bytes += more.len() as u64;
                    self.tokens = earlier_tokens + reasoning_bytes / CHARS_PER_TOKEN;
                    if self.reasoning_limit > 0 && reasoning_bytes / CHARS_PER_TOKEN > self.reasoning_limit {
                        return Ok(None);
                    }
                }
                Chunk::End(Finish::Complete | Finish::WithCall | Finish::Unknown(_), _) => break,
                Chunk::End(..) => return Ok(None),
                Chunk::Lifted { .. } => {}
            }
        }
        let summary = answer_in(&text);
        let summary = helve_providers::unescape_marks(&summary);
        Ok((!summary.is_empty()).then(|| summary[..summary.floor_char_boundary(self.max_bytes)].to_owned()))
    }
}

/// A reply without the reasoning that came as part of its text.
pub(crate) fn answer_in(reply: &str) -> String {
    Parser::parse(Arc::default(), reply, Ending::Complete).transcript
}

fn as_text(items: &[Item]) -> String {
    let mut transcript = String::new();
    let mut last_speaker = "";
    for Item { kind, text, .. } in items.iter().filter(|item| !item.text.is_empty()) {
        let speaker = if matches!(kind, ItemKind::Reply { .. }) { "Agent: " } else { "User: " };
        if matches!(kind, ItemKind::Result(_)) && text.len() > KEPT_OF_RESULT {
            let (head, tail) = ends(text, KEPT_OF_RESULT);
            transcript.extend([head, "\n[…]\n", tail, "\n\n"]);
        } else {
            transcript.extend([if speaker == last_speaker { "" } else { speaker }, text, "\n\n"]);
        }
        last_speaker = speaker;
    }
    transcript
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::items::CallInfo;

    #[test]
    fn a_long_result_is_shortened_whatever_follows_it_and_nothing_else_is() {
        let long = Arc::from(format!("<tool_result>{}</tool_result>", "x".repeat(9000)));
        let [result, note] =
            [ItemKind::Result(CallInfo::default()), ItemKind::Note].map(|kind| Item::new(kind, &long, &[]));
        let length = as_text(&[result, note]).len();
        assert!((long.len() + KEPT_OF_RESULT..long.len() + KEPT_OF_RESULT + 20).contains(&length));
    }
}
