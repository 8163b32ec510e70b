//! A small model that is lost in a long conversation can often do the same job in a short one, about that job alone.
//!
//! What it then says is used only if it is there word for word: a line of the file, or a passage of the request.

use helve_gate::Tool;
use helve_providers::{Message, Role};
use helve_text_calls::ToolCall;
use helve_tools::WriteFile;
use helve_workspace::{Workspace, walker};
use serde_json::Value;

use super::{Coach, Latest, dictation, request};
use crate::examples::turns_of;
use crate::mentions::path_words;
use crate::turn::aside;
use crate::turn::context::TurnContext;
use crate::{Halt, TurnEnd};

const QUOTE: &str = "Quote the line of the text that answers the request.";
const QUOTING_EXAMPLES: &str = include_str!("../../prompt/quoting_examples.txt");
/// A longer file is not quoted from, since the point is a short prompt.
const MAX_TEXT_BYTES: usize = 4000;
const MAX_LISTED: usize = 20_000;
const MAX_QUOTE_BYTES: usize = 300;

pub(in crate::turn) enum Rescue {
    Answer(String),
    Call(ToolCall),
}

/// For a turn that has changed nothing, and ends in a loop, in malformed replies, or in an answer that tells nothing.
pub(in crate::turn) async fn rescue(
    cx: &mut TurnContext<'_>,
    coach: &Coach,
    ending: &Result<String, Halt>,
) -> Result<Option<Rescue>, Halt> {
    if !cx.role.is_small() || coach.is_refused || cx.role.supervisor.is_some() || !cx.totals.account.changed.is_empty()
    {
        return Ok(None);
    }
    let answer = match ending {
        Ok(answer) => Some(answer.trim()).filter(|answer| !is_echo(cx, answer)),
        Err(Halt(TurnEnd::RepeatedCall | TurnEnd::BadReplies, _)) => None,
        Err(_) => return Ok(None),
    };
    match &coach.read {
        Some((path, text)) if matches!(coach.latest, Latest::Read | Latest::RepeatedRead) => {
            let has = |text: &str, word: &str| terms(text).any(|known| known.eq_ignore_ascii_case(word));
            let is_from_file = |word: &str| has(text, word) && !has(request(cx), word);
            if coach.has_failed_change || answer.is_some_and(|answer| terms(answer).any(is_from_file)) {
                return Ok(None);
            }
            let before = answer.map(|answer| format!("{answer}\n\n")).unwrap_or_default();
            let tell = |line| format!("{before}No file has changed. The closest line of {path} is:\n\n    {line}");
            Ok(quote(cx, text).await?.map(tell).map(Rescue::Answer))
        }
        None if answer.is_none() && cx.totals.account.commands == 0 => Ok(new_file(cx).await?.map(Rescue::Call)),
        _ => Ok(None),
    }
}

/// Whether it only repeats an example's answer, or the start of something that the model was told.
fn is_echo(cx: &TurnContext<'_>, answer: &str) -> bool {
    let first_line = answer.lines().next().unwrap_or_default();
    let was_told =
        |message: &Message| message.role == Role::User && message.content.lines().any(|line| line == first_line);
    let items = &cx.state.memory.items;
    items.examples().iter().any(|example| *example.content == *answer)
        || (answer.lines().count() > 1 && items.request().iter().any(was_told))
}

/// Words and values, without the marks around them.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    words.filter(|word| word.contains(char::is_alphanumeric))
}

/// The one line of `text` that has every word of the model's quote.
async fn quote<'t>(cx: &mut TurnContext<'_>, text: &'t str) -> Result<Option<&'t str>, Halt> {
    if text.len() > MAX_TEXT_BYTES {
        return Ok(None);
    }
    let question = format!("{}\n\nRequest: {}", text.trim_end(), request(cx));
    let messages = aside::conversation(QUOTE, turns_of(QUOTING_EXAMPLES), question);
    let found_in = |reply: &str| {
        reply.lines().filter(|quoted| terms(quoted).next().is_some()).find_map(|quoted| {
            let has_all = |line: &&str| terms(quoted).all(|term| terms(line).any(|own| own.starts_with(term)));
            let mut lines = text.lines().filter(has_all);
            lines.next().filter(|_| lines.next().is_none()).map(str::trim)
        })
    };
    Ok(found_in(&aside::ask(cx, 0, messages, None, MAX_QUOTE_BYTES, |reply| found_in(reply).is_some()).await?))
}

/// The call that saves a passage of the request as a new file, which the request names before that passage.
async fn new_file(cx: &mut TurnContext<'_>) -> Result<Option<ToolCall>, Halt> {
    let request = request(cx).to_owned();
    if request.lines().count() < 2 || !cx.role.gate.registry().offers(WriteFile::NAME) {
        return Ok(None);
    }
    let Some(call) = dictation::copy(cx, &request).await? else { return Ok(None) };
    let argument = |name: &str| call.arguments.get(name).and_then(Value::as_str).unwrap_or_default();
    let Some(passage) = dictation::passage_of(argument("content"), &request) else { return Ok(None) };
    let is_named = path_words(&request[..passage.start]).any(|word| word == argument("path"));
    Ok((is_named && is_new(cx.role.gate.workspace(), argument("path"))).then_some(call))
}

/// People often name a file without its folder, as above a traceback that they paste.
fn is_new(workspace: &Workspace, path: &str) -> bool {
    let mut entries = workspace.confined_roots().flat_map(|root| walker(&root.absolute()).build()).flatten();
    workspace.resolve(path).is_ok_and(|path| path.kind().is_err())
        && !entries.by_ref().take(MAX_LISTED).any(|entry| entry.path().ends_with(path))
}
