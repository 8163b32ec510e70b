use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::read_to_remove;

/// Move or rename a file.
///
/// Missing folders are created, and an existing file is never replaced. The user reviews it like any write, and can
/// undo it. Folders and links are refused.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct MoveFile {
    /// The file, relative to the workspace's first root or absolute.
    #[schemars(length(min = 1))]
    path: String,
    /// Its new path, with the file's name.
    #[schemars(length(min = 1))]
    new_path: String,
}

impl Tool for MoveFile {
    const NAME: &str = "move_file";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints::WRITES;
    const META: Meta =
        Meta { aliases: &["rename_file"], paths: &["path", "new_path"], ..Meta::new(ToolKind::Move, "Move") };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let (from, to) = (call.path_to_write(&self.path)?, call.path_to_write(&self.new_path)?);
        // Under its new name the file may be readable, so moving a secret counts as reading it.
        call.path_to_read(&self.path).await?;
        let bytes = read_to_remove(call, &self.path, &from).await?;
        if to.kind().is_ok() || to.is_through_link || self.new_path.ends_with('/') {
            return Err(ToolError::Failed(format!(
                "{} exists or is a folder, so nothing was moved.\nGive new_path an unused path that ends in \
                 the file's name.",
                self.new_path
            )));
        }
        let output = Output::new(format!("Moved {} to {}.", *from, *to), format!("to {}", *to));
        call.rename(from, to, bytes).await?;
        Ok(output)
    }
}
