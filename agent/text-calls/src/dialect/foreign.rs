//! Call formats that models were trained on and Helve does not read. They go back to the model, and are not
//! mistaken for its answer.

use super::CallReader;
use crate::markdown::Position;
use crate::peek::{Ahead, Peeked};
use crate::{Malformed, ToolSet};

const OPENERS: &[&str] = &[
    "<tool_call>",
    "<function=",
    "<function_calls>",
    "<invoke name=",
    "<minimax:tool_call>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|tool_call",
    "<|channel|>commentary",
    "<|open|>tools",
    "<｜tool▁call",
    "<｜DSML｜",
];

pub(super) fn open(ahead: Ahead<'_>, position: Position, tools: &ToolSet) -> Peeked<Option<Box<dyn CallReader>>> {
    if position == Position::MidSentence || ahead.one_of(OPENERS.iter().copied())?.is_none() {
        return Ok(None);
    }
    let example = tools.tools.first().map(crate::ToolShape::template).unwrap_or_default();
    Ok(Some(Box::new(Malformed::new(format!(
        "That call is in another format. Use the tool's name as a tag, with a tag for each argument, like this:\n{example}"
    )))))
}
