//! A workspace's files before and after a command, so that what it did can be shown and undone.
//!
//! A snapshot lists the files that git does not ignore, each with a way to get its bytes back. Taking the next one reads
//! only the files whose metadata has changed.

mod contents;
mod ignoring;
mod listing;
mod repository;
mod scan;
mod snapshot;
mod store;

pub use listing::{FileState, blob_id};
pub use snapshot::{Change, Snapshot};
pub use store::{SnapshotError, Snapshots};
