use helve_gate::{Call, FILES_GROUP, Hints, Meta, Output, Place, Policy, Tool, ToolError, ToolKind, Verdict};
use helve_wording::count;
use helve_workspace::{ConfinedPath, EntryKind};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::if_missing;
use crate::support::listing::{self, MAX_ENTRIES};
use crate::support::walk::{Found, Walk};

/// List a folder.
///
/// Returns its direct children by name, up to 2,000, hidden ones included. A folder's name ends in `/`, and a link is
/// marked `(link)`. With `glob` it finds paths at any depth instead, and skips what `search` skips.
#[derive(Deserialize, JsonSchema)]
pub struct ListFiles {
    /// The folder. By default, the workspace's first root.
    path: Option<String>,
    /// Find the paths that match, such as `*.rs` or `src/**/*.ts`. Without `path`, it looks in every root.
    #[schemars(length(max = 1000))]
    glob: Option<String>,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const GROUP: &str = FILES_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta {
        aliases: &["ls", "list", "list_dir", "list_directory", "glob", "find_files"],
        granted_by: &["glob", "list", "ls", "listdirectory", "filesearch", "codebase"],
        for_small_models: true,
        advanced: &["glob"],
        paths: &["path", "glob"],
        usage: "With glob, find paths at any depth.",
        ..Meta::new(ToolKind::Read, "List")
    };

    async fn run(mut self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let view_room = call.view_room();
        // Models also give a glob as `path`, as they would to `ls`.
        let is_glob = |path: &mut String| {
            path.contains('*') && !call.workspace().resolve(path).is_ok_and(|path| path.kind().is_ok())
        };
        if let Some(glob) = self.glob.filter(|glob| !glob.is_empty()).or_else(|| self.path.take_if(is_glob)) {
            let walk = Walk::new(call, self.path.as_deref(), Some(&glob)).await?;
            return call.blocking(move || find(&walk, view_room)).await;
        }
        let folder = call.path_to_read(self.path.as_deref().unwrap_or(".")).await?;
        let policy = call.policy();
        call.blocking(move || list(&folder, &policy, view_room)).await
    }
}

fn find(walk: &Walk, view_room: Option<usize>) -> Result<Output, ToolError> {
    let paths = Mutex::new(Vec::new());
    walk.visit(|| |found: &Found<'_>| paths.lock().push((found.position(), marked(&found.shown(), found.kind))))?;
    let mut paths = paths.into_inner();
    paths.sort();
    let total = paths.len();
    let mut lines = listing::paths(paths.into_iter().map(|(_, path)| path).collect(), view_room);
    if total == 0 && !walk.has_timed_out() {
        lines.push("No paths match. Ignored folders are searched only if `path` names them.".to_owned());
    }
    lines.extend(walk.notes());
    Ok(Output::new(lines.join("\n"), count(total, "path", "paths")))
}

fn list(folder: &ConfinedPath, policy: &Policy, view_room: Option<usize>) -> Result<Output, ToolError> {
    if folder.kind().map_err(if_missing(folder, "List the folder above it, or leave out `path`."))? != EntryKind::Folder
    {
        return Err(ToolError::Failed(format!("{folder} is a file, not a folder.\nUse read_file on it.")));
    }
    let mut entries = folder.list()?;
    entries.retain(|entry| {
        let absolute = folder.absolute().join(&entry.name);
        let relative = folder.relative().join(&entry.name);
        !matches!(policy.reading(Place { absolute: &absolute, relative: &relative }), Verdict::Deny(_))
    });
    let mut lines: Vec<String> =
        entries.iter().take(MAX_ENTRIES).map(|entry| marked(&entry.name, entry.kind)).collect();
    lines.truncate(listing::fitting(lines.iter().map(String::as_str), entries.len() <= MAX_ENTRIES, view_room));
    if entries.is_empty() {
        lines.push("[The folder is empty.]".to_owned());
    } else if entries.len() > lines.len() {
        lines.push(format!("[{} more not shown. Give `glob` to find a file.]", entries.len() - lines.len()));
    }
    Ok(Output::new(lines.join("\n"), count(entries.len(), "entry", "entries")))
}

fn marked(name: &str, kind: EntryKind) -> String {
    // A line break in a name would pass for another entry.
    let name = name.replace('\n', "\\n");
    match kind {
        EntryKind::Folder => format!("{name}/"),
        EntryKind::Link => format!("{name} (link)"),
        EntryKind::File | EntryKind::Other => name,
    }
}
