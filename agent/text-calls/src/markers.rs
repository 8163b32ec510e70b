//! The fixed strings by which models mark reasoning, results and the edges of a message.

use crate::peek::{Lookahead, Peeked};

/// Each opener of reasoning, with its closer.
pub(crate) const REASONING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<THINK>", "</THINK>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<mm:think>", "</mm:think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|channel|>analysis<|message|>", END_OF_MESSAGE),
];

/// This ends any message, so alone it does not show that there was reasoning.
const END_OF_MESSAGE: &str = "<|end|>";

/// Tokens that a server left in the text, and that mean nothing to the reader.
pub(crate) const FRAMING: &[&str] = &[
    END_OF_MESSAGE,
    "<|start|>assistant",
    "<|channel|>final<|message|>",
    "<|channel|>commentary<|message|>",
    "<|return|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<end_of_turn>",
    "<turn|>",
    "<｜end▁of▁sentence｜>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
    "<|open|>response<|sep|>",
    "<|close|>response<|sep|>",
    "<|close|>message<|sep|>",
];

/// Harmony, when a server has stripped its special tokens: `analysisThe file will tell.assistantfinalIt is 7.`
const BARE_OPENER: &str = "analysis";
pub(crate) const BARE_CLOSER: &str = "assistant";

/// How a tool's result starts. Only Helve writes results, so in a reply one is made up.
pub(crate) const RESULTS: &[&str] = &[
    "<tool_result",
    "<tool_response",
    "<tool_output",
    "<function_result",
    "<|tool_response",
    "[TOOL_RESULTS]",
    "<｜tool▁output",
    "<|start|>functions.",
    "<|observation|>",
    "<start_function_response>",
    "<|START_TOOL_RESULT|>",
];

/// After a call and at the start of a line, these also show that the model is inventing a result.
const LIKELY_RESULTS: &[&str] = &[
    "Tool result",
    "Tool Result",
    "Tool output",
    "Tool response",
    "Result:",
    "Output:",
    "Observation:",
    "**Result",
    "**Output",
    "**Observation",
    "**Tool ",
    "The file contains:",
    "User:",
    "<|im_start|>",
    "<|user|>",
    "<|start_header_id|>",
    "<start_of_turn>",
    "```tool_output",
];
const RESULT_TAG_ENDS: [&str; 5] = ["result", "results", "response", "output", "observation"];

/// Whether the result of a call to `tool` seems to start here.
pub(crate) fn starts_result(ahead: Lookahead<'_>, tool: &str, is_tool: impl Fn(&str) -> bool) -> Peeked<bool> {
    if ahead.one_of(RESULTS.iter().chain(LIKELY_RESULTS).copied())?.is_some()
        || ahead.after(&format!("[{tool} "))?.is_some()
    {
        return Ok(true);
    }
    match ahead.tag()?.filter(|tag| RESULT_TAG_ENDS.iter().any(|end| tag.name.ends_with(end))) {
        // A tool's own name may end so too, as `command_output` does.
        Some(tag) if is_tool(tag.name) => Ok(!matches!(tag.rest.after_whitespace()?.first()?, Some('<' | '{'))),
        tag => Ok(tag.is_some()),
    }
}

/// Whether the model's own words end here.
pub(crate) fn ends_reply(ahead: Lookahead<'_>) -> Peeked<bool> {
    Ok(ahead.first()?.is_none()
        || ahead.one_of(FRAMING.iter().chain(RESULTS).chain(LIKELY_RESULTS).copied())?.is_some())
}

/// Every marker starts with one of these, and so does every call that does not start its line.
pub(crate) const FIRST_CHARACTERS: [char; 5] = ['<', '[', ']', '◁', '`'];

/// Matches only before a capital letter, which the ordinary word would not run into.
pub(crate) fn after_bare_opener(ahead: Lookahead<'_>) -> Peeked<Option<Lookahead<'_>>> {
    let Some(rest) = ahead.after(BARE_OPENER)? else { return Ok(None) };
    Ok(rest.first()?.is_some_and(char::is_uppercase).then_some(rest))
}

pub(crate) fn after_closer<'a>(ahead: Lookahead<'a>, closer: &str) -> Peeked<Option<Lookahead<'a>>> {
    match ahead.after(closer)? {
        Some(rest) if closer == BARE_CLOSER => {
            let is_call = rest.one_of(["commentary", "analysis to=", " to="])?.is_some();
            Ok(rest.after("final")?.or(is_call.then_some(rest)))
        }
        rest => Ok(rest),
    }
}

pub(crate) fn reasoning_openers() -> impl Iterator<Item = &'static str> {
    REASONING.iter().map(|(opener, _)| *opener)
}

pub(crate) fn closer_of(opener: &str) -> &'static str {
    REASONING.iter().find(|(known, _)| *known == opener).map_or(END_OF_MESSAGE, |(_, closer)| closer)
}

/// The closers that count without their opener, which a chat template often supplies itself.
pub(crate) fn lone_closers() -> impl Iterator<Item = &'static str> {
    REASONING.iter().map(|(_, closer)| *closer).filter(|closer| *closer != END_OF_MESSAGE)
}
