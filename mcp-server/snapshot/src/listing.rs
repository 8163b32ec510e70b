//! What a snapshot knows of each folder and file.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use helve_workspace::platform;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

/// By each folder's absolute path. One that is missing although its parent lists it is not watched. Snapshots share the
/// folders that have not changed.
pub(crate) type Listing = HashMap<PathBuf, Arc<Folder>>;

pub(crate) type BlobId = [u8; 20];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Folder {
    /// It changes with the ignore rules that hold here.
    pub(crate) rules: u64,
    pub(crate) mode: u32,
    /// Sorted by name.
    pub(crate) entries: Vec<(String, Entry)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// Listed all the same, so that it does not seem new once it is no longer ignored.
    Ignored,
    Folder,
    File(FileState),
}

/// A regular file or a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    pub(crate) stamp: Stamp,
    pub(crate) content: Content,
    /// It was read so soon after a change that another could have left the same stamp.
    pub(crate) is_fresh: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    identity: u64,
    /// Since the epoch.
    changed: Duration,
    mode: Option<u32>,
    pub(crate) is_link: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Content {
    /// Only between listing and reading.
    Unread,
    /// It is too large, or unreadable.
    Unknown,
    /// There was no room for a copy.
    Hashed(BlobId),
    InGit(BlobId),
    /// With its offset in the pack.
    Copied(BlobId, u64),
}

impl Folder {
    pub(crate) fn get(&self, name: &str) -> Option<&Entry> {
        let index = self.entries.binary_search_by(|(own, _)| own.as_str().cmp(name)).ok()?;
        Some(&self.entries[index].1)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &FileState)> {
        self.entries.iter().filter_map(|(name, entry)| match entry {
            Entry::File(file) => Some((name.as_str(), file)),
            _ => None,
        })
    }
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        let changed = platform::changed_at(metadata).and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        Self {
            size: metadata.len(),
            identity: platform::identity(metadata),
            changed: changed.unwrap_or_default(),
            mode: platform::mode(metadata),
            is_link: metadata.is_symlink(),
        }
    }

    pub(crate) fn is_fresh_at(&self, now: SystemTime) -> bool {
        // Some file systems count in steps of two seconds, and the others in ticks of the kernel's clock.
        let step = if self.changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { Duration::from_millis(30) };
        SystemTime::UNIX_EPOCH + self.changed + step > now
    }
}

impl Content {
    pub(crate) fn id(self) -> Option<BlobId> {
        match self {
            Self::Hashed(id) | Self::InGit(id) | Self::Copied(id, _) => Some(id),
            Self::Unread | Self::Unknown => None,
        }
    }
}

impl FileState {
    pub fn is_link(&self) -> bool {
        self.stamp.is_link
    }

    pub fn mode(&self) -> Option<u32> {
        self.stamp.mode
    }

    pub fn changed_at(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.stamp.changed
    }

    /// It tells the same file under another name, where the system can.
    pub fn identity(&self) -> u64 {
        self.stamp.identity
    }

    /// Whether its bytes can be had back.
    pub fn is_kept(&self) -> bool {
        matches!(self.content, Content::InGit(_) | Content::Copied(..))
    }

    pub(crate) fn unreadable(self) -> Self {
        Self { stamp: Stamp { mode: Some(0), ..self.stamp }, content: Content::Unknown, ..self }
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match self.content.id().zip(other.content.id()) {
            Some((id, other_id)) => (id, self.is_link(), self.mode()) == (other_id, other.is_link(), other.mode()),
            None => self.stamp == other.stamp,
        }
    }
}

/// Where the system has no permission bits, every folder counts as open.
pub(crate) fn folder_mode(metadata: &Metadata) -> u32 {
    platform::mode(metadata).unwrap_or(0o777)
}

/// The name under which git would store these bytes.
pub fn blob_id(bytes: &[u8]) -> [u8; 20] {
    Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into()
}
