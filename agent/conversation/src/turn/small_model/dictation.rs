//! A small model cannot copy text exactly: it adds blank lines, drops a closing fence and tidies markup. So where it says
//! that it was only to copy the user's text, that text is written.

use helve_providers::{Message, Role};
use helve_text_calls::ToolCall;
use serde_json::Value;

use crate::Halt;
use crate::turn::aside;
use crate::turn::context::TurnContext;

const LEAST_LIKENESS: f64 = 0.8;
const QUESTION: &str = "Wait. Did I ask you to store my text as it is, or to alter it first? Answer store or alter.";
const STORE: &str = "store";

pub(in crate::turn) async fn restore(cx: &mut TurnContext<'_>, call: &mut ToolCall) -> Result<(), Halt> {
    let Some(name) = cx.role.gate.registry().spec(&call.name).ok().and_then(|spec| spec.meta.content) else {
        return Ok(());
    };
    let Some(Value::String(content)) = call.arguments.get_mut(name).filter(|_| super::is_small(cx)) else {
        return Ok(());
    };
    let Some(original) = original_of(content, super::request(cx)) else { return Ok(()) };
    let mut messages = cx.state.memory.items.request().to_vec();
    messages.push(Message::new(Role::User, QUESTION));
    let answer = aside::ask(cx, 0, messages, None, STORE.len(), |_| false).await?;
    if answer.to_lowercase().starts_with(STORE) {
        *content = original;
    }
    Ok(())
}

/// The lines of `request` that `copy` is a near copy of. `None` if there are none, or it is exact.
fn original_of(copy: &str, request: &str) -> Option<String> {
    let letters = |line: &str| helve_syntax::words(line).collect::<String>();
    let copied: Vec<String> = copy.lines().map(letters).filter(|line| !line.is_empty()).collect();
    let lines: Vec<&str> = request.lines().collect();
    let first = lines.iter().position(|line| Some(&letters(line)) == copied.first())?;
    let last = lines.iter().rposition(|line| Some(&letters(line)) == copied.last()).filter(|last| *last >= first)?;
    // Lines with no letters, such as brackets, belong to it too. A fence does not, if it only wraps it.
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let is_mark = |line: &&&str| letters(line).is_empty() && !line.trim().is_empty() && !is_fence(line);
    let start = first - lines[..first].iter().rev().take_while(is_mark).count();
    let mut end = last + 1 + lines[last + 1..].iter().take_while(is_mark).count();
    let is_in_fence = lines[start..end].iter().filter(|line| is_fence(line)).count() % 2 == 1;
    end += usize::from(is_in_fence && lines.get(end).is_some_and(|line| is_fence(line)));
    let original = lines[start..end].join("\n") + "\n";
    (original.trim_end() != copy.trim_end() && strsim::sorensen_dice(&original, copy) >= LEAST_LIKENESS)
        .then_some(original)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passage_is_found_without_the_words_or_the_fence_around_it() {
        for (request, copy, original) in [
            (
                "Save:\n# Tea\n```sh\nbrew it\n```\nThanks",
                "# Tea\n\n```sh\nbrew it\n",
                Some("# Tea\n```sh\nbrew it\n```\n"),
            ),
            ("Save:\n```\n{\n \"tea\": 1\n}\n```", "{\n  \"tea\": 1\n}", Some("{\n \"tea\": 1\n}\n")),
            ("Save:\n```\ntea = 1\n```", "tea = 1\n", None),
            ("Begin with\n# Tea", "# Tea\nIt is a drink of leaves.\n", None),
        ] {
            assert_eq!(original_of(copy, request).as_deref(), original, "{request}");
        }
    }
}
