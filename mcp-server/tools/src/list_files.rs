use helve_gate::{Call, Hints, Meta, Output, Place, Policy, Tool, ToolError, ToolKind, Verdict};
use helve_workspace::{ConfinedPath, Entry, EntryKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::{count, if_missing};

const MAX_ENTRIES: usize = 2000;

/// List a folder.
///
/// Returns its direct children by name, up to 2,000, hidden ones included. A folder's name ends in `/`, and a link is
/// marked `(link)`.
#[derive(Deserialize, JsonSchema)]
pub struct ListFiles {
    /// The folder. By default, the workspace's first root.
    path: Option<String>,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const GROUP: &str = crate::groups::FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["ls", "list", "list_dir", "list_directory"],
        for_small_models: true,
        paths: &["path"],
        ..Meta::new(ToolKind::Read, "List")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let folder = call.path_to_read(self.path.as_deref().unwrap_or(".")).await?;
        let policy = call.policy();
        call.blocking(move || list(&folder, &policy)).await
    }
}

fn list(folder: &ConfinedPath, policy: &Policy) -> Result<Output, ToolError> {
    if folder.kind().map_err(if_missing("List the folder above it, or leave out `path`."))? != EntryKind::Folder {
        return Err(ToolError::Failed(format!("{folder} is a file, not a folder. Use read_file on it.")));
    }
    let mut entries = folder.list()?;
    entries.retain(|entry| {
        let absolute = folder.absolute().join(&entry.name);
        let relative = folder.relative().join(&entry.name);
        !matches!(policy.reading(Place { absolute: &absolute, relative: &relative }), Verdict::Deny(_))
    });
    let mut lines: Vec<String> = entries.iter().take(MAX_ENTRIES).map(line).collect();
    if entries.is_empty() {
        lines.push("[The folder is empty.]".to_owned());
    } else if entries.len() > MAX_ENTRIES {
        lines.push(format!("[{} more not shown. Use search with a glob to find a file.]", entries.len() - MAX_ENTRIES));
    }
    Ok(Output::new(lines.join("\n"), count(entries.len(), "entry", "entries")))
}

fn line(entry: &Entry) -> String {
    // A line break in a name would pass for another entry.
    let name = entry.name.replace('\n', "\\n");
    match entry.kind {
        EntryKind::Folder => format!("{name}/"),
        EntryKind::Link => format!("{name} (link)"),
        EntryKind::File | EntryKind::Other => name,
    }
}
