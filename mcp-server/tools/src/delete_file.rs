use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind, WriteKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::read_to_remove;

/// Delete a file.
///
/// The user reviews it like any write, and can undo it. Folders and links are refused.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct DeleteFile {
    /// The file, relative to the workspace's first root or absolute.
    #[schemars(length(min = 1))]
    path: String,
}

impl Tool for DeleteFile {
    const NAME: &str = "delete_file";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints { idempotent: true, ..Hints::WRITES };
    const META: Meta = Meta { aliases: &["remove_file"], paths: &["path"], ..Meta::new(ToolKind::Delete, "Delete") };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let target = call.path_to_write(&self.path)?;
        let bytes = read_to_remove(call, &self.path, &target).await?;
        let written = call.write(target, WriteKind::Passage, Some(bytes), None).await?;
        Ok(Output::new(format!("Deleted {}.", written.path), written.to_string()))
    }
}
