//! Who makes a call, and on what terms.

use std::any::Any;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use helve_workspace::{ConfinedPath, Digest, TurnId, Workspace};
use parking_lot::Mutex;

use crate::{Approver, Arguments, Outcome, ToolSpec};

/// For each absolute path, the version of the file that the caller has seen all of.
pub type KnownFiles = HashMap<PathBuf, Digest>;

/// The effects that the user has approved in advance.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed {
    pub writes: bool,
    pub commands: bool,
}

/// The time limits of a caller that cannot wait for long.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// When an undecided call answers "pending".
    pub reply_within: Duration,
    /// When an undecided proposal is withdrawn.
    pub expire_after: Duration,
}

impl Default for Timeouts {
    /// The least patient MCP clients give up after 60 seconds.
    fn default() -> Self {
        Self { reply_within: Duration::from_secs(45), expire_after: Duration::from_mins(30) }
    }
}

/// Told of a caller's calls as they happen.
pub trait Observer: Send + Sync {
    /// More of a running command's output.
    fn output(&self, _text: &str) {}
    /// Something that the user should know.
    fn notice(&self, message: &str);
    fn finished(&self, _caller: &str, _tool: &ToolSpec, _arguments: &Arguments, _outcome: &Outcome) {}
}

/// Folders outside the workspace that a caller may read. Its clones share them.
#[derive(Clone, Default)]
pub struct ReadableFolders(Arc<Mutex<Vec<Workspace>>>);

impl ReadableFolders {
    /// `folder` is a real path. If it no longer is, it leads somewhere that was never granted, and is passed over.
    pub fn grant(&self, folder: &Path) {
        let mut folders = self.0.lock();
        if folders.iter().all(|known| known.first_root() != folder) {
            folders.extend(Workspace::beside(folder).ok().filter(|opened| opened.first_root() == folder));
        }
    }

    pub(crate) fn resolve(&self, given: &str) -> Option<ConfinedPath> {
        self.0.lock().iter().filter(|_| Path::new(given).is_absolute()).find_map(|folder| folder.resolve(given).ok())
    }
}

#[derive(Clone, Default)]
pub struct Caller {
    /// Shown with its proposals.
    pub name: String,
    pub allowed: Allowed,
    /// With none, whatever needs approval is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// Ends such a refusal: how the user can arrange to be asked.
    pub how_to_be_asked: &'static str,
    /// If set, a file can be replaced whole only in the version listed here.
    pub known_files: Option<Arc<KnownFiles>>,
    /// With none, a call waits for as long as it takes.
    pub timeouts: Option<Timeouts>,
    /// The longest result that it has room for, in bytes.
    pub result_room: Option<usize>,
    /// Its writes are undone together with the others of this turn. With none, each call is a turn.
    pub turn: Option<TurnId>,
    pub readable: ReadableFolders,
    /// Values that particular tools look for by their type.
    pub context: Vec<Arc<dyn Any + Send + Sync>>,
    pub observer: Option<Arc<dyn Observer>>,
    /// What the user has typed in this conversation, if the call is part of one.
    pub user_words: Arc<str>,
    /// How many tools' calls this one is inside.
    pub depth: u32,
}
