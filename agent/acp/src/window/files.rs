//! The text of files, for a window to show.

use anyhow::{Context, Result, ensure};
use helve_workspace::{ConfinedPath, EntryKind, MIB, readable};

use super::Window;
use crate::protocol::{Earlier, FileText, ReadEarlier, ReadFile};

const MAX_SHOWN_BYTES: u64 = 16 * MIB;

impl Window {
    pub(crate) fn read_earlier(&self, ReadEarlier { turn, path }: &ReadEarlier) -> Result<Earlier> {
        let file = self.host().workspace().resolve(path)?;
        let gate = self.host().gate_without_settings();
        let bytes = gate.undo().and_then(|store| store.earlier_bytes(turn, &file.absolute()));
        let gone = || format!("The earlier text of {path} is no longer kept: the change was undone, or is too old.");
        Ok(Earlier { text: readable(&bytes.with_context(gone)?), path: file.absolute() })
    }

    /// The path may come from a model's link, so only what the agent could read unasked is shown.
    pub(crate) fn read_file(&self, ReadFile { path }: &ReadFile) -> Result<FileText> {
        let file = self.host().workspace().resolve(path)?;
        let gate = self.host().gate_under(&self.host().config(&drop)?);
        let may_be_shown = file.is_in_workspace() && gate.policy().lets_helve_read(&file);
        ensure!(may_be_shown, "{path:.200} is outside the workspace, or your rules keep it from being read unasked.");
        if file.kind().is_ok_and(|kind| kind == EntryKind::Folder) {
            return Ok(FileText { text: Some(listing(&file)?) });
        }
        Ok(FileText { text: file.read_if_present(MAX_SHOWN_BYTES)?.as_deref().map(readable) })
    }
}

fn listing(folder: &ConfinedPath) -> Result<String> {
    let line = |entry: helve_workspace::Entry| entry.name + if entry.kind == EntryKind::Folder { "/\n" } else { "\n" };
    Ok(folder.list()?.into_iter().map(line).collect())
}
