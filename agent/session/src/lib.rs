//! One open chat, for any number of viewers: its queue, its waiting approvals and its transcript.
//!
//! A front end subscribes to a [`Session`], draws the [`Snapshot`] and the [`Update`]s that follow, and forwards the
//! user's [`Command`]s.

pub mod account;
mod approvals;
mod chats;
mod entry;
mod event_log;
mod protocol;
mod session;
mod state;
#[cfg(test)]
mod tests;
mod transcript;
mod viewers;

pub use approvals::{Approval, Approvals, Decided};
pub use chats::{Chats, OpenChat};
pub use entry::{Activity, Call, CallEnd, Change, Content, Ending, Entry, EntryId, Kept, Status, Subagent, Text, Tone};
pub use protocol::{Command, Draft, Finished, Queue, Queued, RequestId, Snapshot, Update};
pub use session::{Session, Viewer};
