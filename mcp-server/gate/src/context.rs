use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use helve_snapshot::Snapshots;
use helve_workspace::{ConfinedPath, FileError, UndoStore, Workspace};

use crate::command_changes::Watcher;
use crate::jobs::Jobs;
use crate::{BackgroundCommands, CallInterceptor, Editor, Grants, Policy};

/// What a gate's calls run in. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) workspace: Workspace,
    pub(crate) policy: Arc<Policy>,
    pub(crate) grants: Grants,
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) undo: Option<UndoStore>,
    pub(crate) snapshots: Option<Snapshots>,
    pub(crate) background: BackgroundCommands,
    pub(crate) editor: Option<Arc<dyn Editor>>,
    pub(crate) interceptor: Option<Arc<dyn CallInterceptor>>,
    pub(crate) has_described_sandbox: Arc<AtomicBool>,
}

impl Context {
    /// `None` if the gate keeps nothing for undo.
    pub(crate) fn watcher(&self) -> Option<Watcher> {
        let (snapshots, undo) = self.snapshots.clone().zip(self.undo.clone())?;
        Some(Watcher { workspace: self.workspace.clone(), policy: Arc::clone(&self.policy), snapshots, undo })
    }

    pub(crate) async fn check_saved(&self, path: &ConfinedPath) -> Result<(), FileError> {
        match &self.editor {
            Some(editor) if editor.has_unsaved_edits(&path.absolute()).await => {
                Err(FileError::Unsaved(path.to_string()))
            }
            _ => Ok(()),
        }
    }
}
