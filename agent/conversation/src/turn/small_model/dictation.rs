//! A small model cannot copy text exactly: it adds blank lines, drops fences, and breaks off at a closing one. So
//! where the user asked for no edit to their text, that text is written.

use std::ops::Range;

use helve_gate::Tool;
use helve_text_calls::{Ending, Parser, ToolCall};
use helve_tools::WriteFile;
use serde_json::Value;

use crate::examples::{self, turns_of};
use crate::turn::aside;
use crate::turn::context::TurnContext;
use crate::{EventKind, Halt, Level};

/// A small model can name an edit far more reliably than it can say whether there is one.
const TASK: &str = "Each request is to save a text. Name the edit that must be made to the text itself before it is \
    saved, or answer \"none\".";
const EXAMPLES: &str = include_str!("../../prompt/dictation_examples.txt");
const NO_EDIT: &str = "none";
const SAVE: &str = "Save what the user asks for with write_file. Values are raw text: escape nothing.";
const MAX_COPIED_BYTES: usize = 4000;
/// For a call's tags and path.
const SPARE_BYTES: usize = 300;

pub(in crate::turn) async fn use_exact_text(cx: &mut TurnContext<'_>, call: &mut ToolCall) -> Result<(), Halt> {
    let Some(name) = cx.role.gate.registry().spec(&call.name).ok().and_then(|spec| spec.meta.content) else {
        return Ok(());
    };
    let Some(Value::String(content)) = call.arguments.get_mut(name).filter(|_| cx.role.is_small()) else {
        return Ok(());
    };
    let request = super::request(cx).to_owned();
    let passage = passage_of(content, &request);
    let Some(passage) = passage.filter(|passage| request[passage.clone()].trim_end() != content.trim_end()) else {
        return Ok(());
    };
    let question = format!("Request: \"{}[text]{}\"\nEdit:", &request[..passage.start], &request[passage.end..]);
    let messages = aside::conversation(TASK, turns_of(EXAMPLES), question);
    let edit = aside::ask(cx, 0, messages, None, NO_EDIT.len(), |_| false).await?;
    // It may take "change nothing" for an edit. If it then makes none, there is none.
    let is_exact = |second: ToolCall| {
        second.arguments.get("content").and_then(Value::as_str).map(str::trim_end) == Some(&request[passage.clone()])
    };
    if edit.to_lowercase().starts_with(NO_EDIT) || copy(cx, &request).await?.is_some_and(is_exact) {
        *content = format!("{}\n", &request[passage]);
        let message = "The model's copy of your text was not exact, so it is taken from your message.".to_owned();
        cx.io.events.emit(EventKind::Notice { level: Level::Info, message });
    }
    Ok(())
}

/// The call that the model makes when `write_file` is all that it knows of.
pub(super) async fn copy(cx: &mut TurnContext<'_>, request: &str) -> Result<Option<ToolCall>, Halt> {
    if request.len() > MAX_COPIED_BYTES {
        return Ok(None);
    }
    let messages = aside::conversation(SAVE, examples::of_tool(WriteFile::NAME), request.to_owned());
    let has_enough = |reply: &str| reply.contains("</write_file>");
    let reply = aside::ask(cx, 0, messages, None, request.len() + SPARE_BYTES, has_enough).await?;
    let calls = Parser::parse(cx.role.tools.clone(), &reply, Ending::Complete).calls;
    Ok(calls.into_iter().find(|call| call.name == WriteFile::NAME))
}

/// The whole lines of `request` that differ from `copy` only in blank space, in dropped fences and in `&amp;` for `&`.
/// Any other difference may be meant.
pub(super) fn passage_of(copy: &str, request: &str) -> Option<Range<usize>> {
    let essence = |text: &str| text.split_whitespace().collect::<String>().replace("&amp;", "&");
    let wanted = essence(copy);
    let copied_from = |start: usize| {
        let mut left = wanted.as_str();
        let mut end = start;
        // A fence that opens before the passage, or with it, only sets it off from the request.
        let is_set_off = fences_in(&request[..start]).count() % 2 == 1 || is_fence(&request[start..]);
        for line in request[start..].split_inclusive('\n') {
            let dropped = (is_fence(line) && !is_set_off).then_some(left);
            left = left.strip_prefix(&essence(line)).or(dropped)?;
            end += line.len();
            if left.is_empty() {
                return Some(start..end);
            }
        }
        None
    };
    let mut starts = lines_of(request).filter(|(_, line)| !line.trim().is_empty()).map(|(start, _)| start);
    let Range { start, mut end } = starts.find_map(copied_from)?;
    if fences_in(&request[start..end]).count() % 2 == 1 {
        // The copy broke off, so it does not show where the text ends.
        let mut fences = fences_in(&request[end..]);
        end += match fences_in(&request[..start]).count() % 2 {
            _ if start == 0 => fences.next()?.end,
            0 => request.len() - end,
            _ => fences.last()?.start,
        };
    }
    Some(start..start + request[start..end].trim_end().len())
}

fn lines_of(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

fn fences_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    lines_of(text).filter(|(_, line)| is_fence(line)).map(|(at, line)| at..at + line.len())
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passage_is_found_without_the_words_or_the_fence_around_it() {
        let tea = "# Tea\n```sh\nbrew it\n```\nSip it.";
        let broken = "# Tea\n\n```sh\nbrew it\n";
        for (request, copy, passage) in [
            (format!("Save:\n{tea}\nThanks"), "# Tea\n\n```sh\nbrew it\n```\n\nSip it.\n", Some(tea)),
            (format!("Save:\n\n{tea}"), broken, Some(tea)),
            (format!("Save:\n````\n{tea}\n````\nThanks"), broken, Some(tea)),
            (tea.to_owned(), broken, tea.strip_suffix("\nSip it.")),
            ("Save:\n```\n{\n \"tea\": 1\n}\n```".into(), "{\n  \"tea\": 1\n}", Some("{\n \"tea\": 1\n}")),
            (format!("Save:\n{tea}\nThanks"), "# Tea\n\nbrew it\n\nSip it.\n", Some(tea)),
            ("Save:\nTea & cake".into(), "Tea &amp; cake\n", Some("Tea & cake")),
            ("Join:\n```\nboil\n```\n```\nbrew\n```".into(), "boil\nbrew\n", None),
            ("Save a fixed copy:\nif a < b:\n  go()".into(), "if a <= b:\n  go()\n", None),
            ("Begin with\n# Tea".into(), "# Tea\nIt is a drink of leaves.\n", None),
            ("Make an empty file".into(), "", None),
        ] {
            assert_eq!(passage_of(copy, &request).map(|passage| &request[passage]), passage, "{request}");
        }
    }
}
