//! The user's files: paths confined to the workspace, text in the encoding it was saved in, and atomic writes.
//!
//! Every file operation is a method of [`ConfinedPath`], and only [`Workspace::resolve`] makes one.

mod change;
mod confined;
mod diff;
mod digest;
mod encoding;
mod error;
mod line_endings;
mod roots;

pub use change::FileChange;
pub use confined::{ConfinedPath, Entry, EntryKind, OpenFile};
pub use diff::Diff;
pub use digest::Digest;
pub use encoding::{TextEncoding, TextFile};
pub use error::FileError;
pub use line_endings::{Passage, PlainText};
pub use roots::{Workspace, real_path};

/// One mebibyte, the unit of our size limits.
pub const MIB: u64 = 1024 * 1024;
