//! Outlines, syntax errors, highlighting and edits by name in source files. A file's extension tells its language.
//!
//! The grammars are constant tables, so one costs nothing until a file in its language is parsed.

mod declarations;
mod errors;
mod highlight;
mod items;
mod language;
mod outline;
mod redefine;

pub use declarations::{Declarations, Function, FunctionKind};
pub use errors::new_error;
pub use highlight::{Token, highlight};
pub use items::{Item, ItemKind, is_code, items};
pub use outline::{Definition, outline};
pub use redefine::{redefine, words};
