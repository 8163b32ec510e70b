//! The user's files: confined paths, text as it was saved, atomic writes and their undoing.
//!
//! They are read and written through a [`ConfinedPath`], which always lies below a root of a [`Workspace`].
//! [`private`] and [`stored`] are for Helve's own files.

mod attributes;
mod change;
mod confined;
mod diff;
mod digest;
mod encoding;
mod error;
mod input;
pub mod jsonc;
mod line_endings;
mod locking;
mod picker;
pub mod platform;
pub mod private;
mod repair;
mod root;
mod roots;
mod sequence;
mod staging;
pub mod stored;
mod undo;
mod walking;

pub use attributes::Attributes;
pub use change::FileChange;
pub use confined::{ConfinedPath, Entry, EntryKind, OpenFile, Opener};
pub use diff::{Diff, readable};
pub use digest::Digest;
pub use encoding::{Charset, TextEncoding, TextFile};
pub use error::FileError;
pub use input::{InputError, read_input};
pub use line_endings::{Passage, PlainText};
pub use locking::{lock_shared_within, lock_within};
pub use picker::{Picker, has_in_order};
pub use roots::{Workspace, real_path};
pub use sequence::Sequence;
pub use staging::sweep_and_track_in;
pub use undo::{
    Extent, FolderChange, FolderRestoration, MAX_UNDONE_BYTES, Observed, Restoration, RestorePlan, Risk, TurnId,
    UndoStore, Version,
};
pub use walking::{can_enter, repository_of, walker};

/// One mebibyte, the unit of our size limits.
pub const MIB: u64 = 1024 * 1024;
