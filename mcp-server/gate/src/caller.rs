//! Who makes a call, and on what terms.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;
use helve_workspace::{ConfinedPath, Digest, TurnId, Workspace};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Approver, Arguments, Outcome, Output, Timeouts, ToolError, ToolSpec};

/// The files that the caller has read in full: each absolute path, with the version that it read.
pub type KnownFiles = HashMap<PathBuf, Digest>;

/// The effects that the user has approved in advance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Allowed {
    pub writes: bool,
    pub commands: bool,
    /// `commands` covers only what runs in a sandbox. Otherwise it also covers other servers' tools.
    pub needs_sandbox: bool,
}

/// How much a chat does without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ApprovalMode {
    Ask,
    AcceptEdits,
    /// Edits are accepted too.
    Sandbox,
}

impl ApprovalMode {
    pub const ALL: [Self; 3] = [Self::Ask, Self::AcceptEdits, Self::Sandbox];

    /// The nearest to what flags and settings allow.
    pub fn of(allowed: Allowed) -> Self {
        match allowed {
            Allowed { commands: true, .. } => Self::Sandbox,
            Allowed { writes: true, .. } => Self::AcceptEdits,
            _ => Self::Ask,
        }
    }

    pub fn allowed(self) -> Allowed {
        Allowed { writes: self != Self::Ask, commands: self == Self::Sandbox, needs_sandbox: true }
    }

    pub fn id(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::AcceptEdits => "acceptEdits",
            Self::Sandbox => "sandbox",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Ask => "Ask first",
            Self::AcceptEdits => "Accept edits",
            Self::Sandbox => "Run in sandbox",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Ask => "Edits and commands wait for your approval",
            Self::AcceptEdits => "Edits are made unasked, and commands wait",
            Self::Sandbox => "Edits are made unasked, and commands run unasked where there is a sandbox",
        }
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

/// What Helve's own agent offers to the tools that only make sense in a conversation.
pub trait CallingAgent: Send + Sync {
    /// Runs a subagent, and returns its report. `None` if this call may not start one.
    fn delegate<'a>(&'a self, agent: &'a str, task: String) -> Option<BoxFuture<'a, Result<Output, ToolError>>>;

    /// What needs no approval now. The user may have changed that since the call began.
    fn allowed(&self) -> Allowed;

    /// Whether the conversation already holds this skill's instructions.
    fn has_skill(&self, name: &str) -> bool;

    /// A group's tools, as its model should read them.
    fn describe_group(&self, group: &str) -> String;
}

/// Folders outside the workspace that a caller may read. Its clones share them.
#[derive(Clone, Default)]
pub struct ReadableFolders(Arc<Mutex<Vec<Workspace>>>);

impl ReadableFolders {
    /// `folder` must be a real path. If it has become a link since, it is ignored.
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
    /// The id of the chat that it is in. Rules that were kept for that chat hold for it.
    pub chat: Option<Arc<str>>,
    /// With none, whatever needs approval is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// Completes "To allow it, …" in such a refusal.
    pub how_to_be_asked: &'static str,
    /// If set, a file can be replaced whole only in the version listed here.
    pub known_files: Option<Arc<KnownFiles>>,
    /// With none, a call waits for as long as it takes.
    pub timeouts: Option<Timeouts>,
    /// The longest result that it has room for, in bytes.
    pub result_room: Option<usize>,
    /// Set if a model reads the results: the bytes that it can spare for one whose extent it has not chosen, such as a
    /// read with no range.
    pub view_room: Option<usize>,
    /// Its writes are undone together with the others of this turn. With none, each call is a turn.
    pub turn: Option<TurnId>,
    pub readable: ReadableFolders,
    pub agent: Option<Arc<dyn CallingAgent>>,
    pub observer: Option<Arc<dyn Observer>>,
    /// Its commands are checks, so a failure anywhere in a pipe fails them.
    pub is_check: bool,
    /// How many tools' calls this one is inside.
    pub depth: u32,
}
