//! The user's machine: confined paths, text as it was saved, atomic writes and their undoing, and child processes.
//!
//! Every file operation is a method of [`ConfinedPath`], and only [`Workspace::resolve`] makes one.

mod attributes;
mod change;
mod clipped;
mod confined;
mod diff;
mod digest;
mod encoding;
mod error;
mod line_endings;
mod picker;
pub mod platform;
pub mod private;
mod process;
mod reaper;
mod repair;
mod roots;
mod sandbox;
mod sequence;
mod staging;
pub mod stored;
mod undo;
mod variables;
pub mod wording;

pub use attributes::Attributes;
pub use change::FileChange;
pub use clipped::Clipped;
pub use confined::{ConfinedPath, Entry, EntryKind, OpenFile, Opener};
pub use diff::{Diff, readable};
pub use digest::Digest;
pub use encoding::{Charset, TextEncoding, TextFile};
pub use error::FileError;
pub use line_endings::{Passage, PlainText};
pub use picker::{Picker, walker};
pub use process::{ProcessEnd, ProcessGroup, Program, RunOptions, find_program};
pub use reaper::Reaper;
pub use roots::{Workspace, real_path};
pub use sandbox::{Access, Mechanism, Sandbox};
pub use sequence::Sequence;
pub use staging::sweep_and_track_in;
pub use undo::{Restoration, RestorePlan, TurnId, UndoStore};
pub use variables::{credential_variables, expand, variable_unless_withheld};

/// One mebibyte, the unit of our size limits.
pub const MIB: u64 = 1024 * 1024;
