//! Tool calls as plain text. Pure: nothing here reads a file or the network.
//!
//! [`ToolSet`] describes tools to a model, and [`Parser`] turns its streamed reply into prose, reasoning and calls.

mod aliases;
mod block;
mod dialect;
mod foreign;
mod grammar;
mod kinds;
mod literal;
mod markdown;
mod markers;
mod notation;
mod parser;
mod pattern;
mod peek;
mod render;
mod reply;
mod schema;
mod sentences;
mod slip;
mod stray_marks;
mod tool_set;
mod unread_call;
mod value;
mod whole_reply;

pub use foreign::tag_for;
pub use parser::Parser;
pub use render::{HOW_TO_CALL, render_answer, render_result, render_tagged, result_text};
pub use reply::{Attempt, Delta, Ending, Malformed, Reply, ToolCall};
pub use tool_set::{ToolSet, ToolShape};
pub use value::is_file_text;
