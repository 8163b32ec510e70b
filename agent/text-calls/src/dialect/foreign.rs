//! Call formats that models were trained on and Helve does not read. They go back to the model, and are not
//! mistaken for its answer.

use super::CallReader;
use crate::ToolSet;
use crate::markdown::Position;
use crate::peek::{Ahead, Peeked};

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
    Ok(Some(Box::new(tools.wrong_format())))
}
