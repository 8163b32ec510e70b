//! Outlines, syntax errors and highlighting of source files. A file's language is known by its extension.
//!
//! The grammars are constant tables, so one costs nothing until a file in its language is parsed.

mod errors;
mod highlight;
mod language;
mod outline;

pub use errors::new_error;
pub use highlight::{Token, highlight};
pub use outline::{Definition, outline};
