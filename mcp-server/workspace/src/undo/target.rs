//! The file that an entry names, as it is now.

use std::path::Path;

use crate::{ConfinedPath, MIB, Workspace};

pub const MAX_UNDONE_BYTES: u64 = 64 * MIB;

/// The path itself, even if it is a link.
pub(super) fn unfollowed(workspace: &Workspace, absolute: &Path) -> Result<ConfinedPath, String> {
    if let Some(root) = workspace.confined_roots().find(|root| root.absolute() == absolute) {
        return Ok(root);
    }
    let parent = absolute.parent().unwrap_or(absolute);
    let folder = workspace.confine(parent).map_err(|error| error.to_string())?;
    folder.found(absolute).filter(|_| folder.absolute() == parent).ok_or_else(|| through_link(absolute))
}

pub(super) fn through_link(absolute: &Path) -> String {
    format!("{} now leads through a link. Remove the link to restore it.", absolute.display())
}
