//! `AGENTS.md` and its kin: the project's in every request, and a folder's own once a file there has been touched.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use helve_gate::{Caller, Guidance, Tool, arguments_of};
use helve_text_calls::render_tagged;
use helve_tools::ReadFile;
use helve_workspace::real_path;
use serde_json::json;

use super::context::TurnContext;

/// The user's own, and then the project's from its repository's top down, in at most `room` bytes together.
pub(super) async fn of_project(cx: &TurnContext<'_>, room: usize) -> String {
    let names = &cx.role.gate.policy().guidance.instruction_files;
    let usual = std::env::home_dir().map(|home| real_path(&home.join(".agents/AGENTS.md")));
    let personal = usual.iter().chain(names.iter().filter(|name| name.is_absolute()));
    let mut files: Vec<(PathBuf, Option<&Path>)> = personal.map(|file| (file.clone(), file.parent())).collect();

    let workspace = cx.role.gate.workspace();
    let mut folders = Guidance::folders(workspace);
    let mut above = folders.split_off(workspace.roots().len());
    above.reverse();
    let folders =
        above.into_iter().map(|(folder, top)| (folder, Some(top))).chain(workspace.roots().map(|root| (root, None)));
    files.extend(folders.flat_map(|(folder, top)| names.iter().map(move |name| (folder.join(name), top))));

    // One name is often a link to another.
    let mut real_files = HashSet::new();
    files.retain(|(file, _)| file.symlink_metadata().is_ok() && real_files.insert(real_path(file)));
    let mut text = String::new();
    for (file, readable) in &files {
        text.push_str(&read(cx, file, *readable, room / files.len()).await);
    }
    text
}

/// The instructions of folders below a root.
#[derive(Default)]
pub(super) struct FolderInstructions {
    looked_in: HashSet<PathBuf>,
}

impl FolderInstructions {
    /// Gives the model those that hold for the files which it has seen, unless it has them already.
    pub(super) async fn add_new(&mut self, cx: &mut TurnContext<'_>) {
        let gate = cx.role.gate.clone();
        let workspace = gate.workspace();
        let is_below_root = |folder: &&Path| {
            workspace.roots().all(|root| *folder != root) && workspace.roots().any(|root| folder.starts_with(root))
        };
        let folders = cx.state.memory.seen.folders().flat_map(|folder| folder.ancestors().take_while(is_below_root));
        let new_folders: BTreeSet<PathBuf> =
            folders.map(Path::to_owned).filter(|folder| self.looked_in.insert(folder.clone())).collect();
        let names = gate.policy().guidance.instruction_files.iter().filter(|name| name.is_relative());
        let mut real_files = HashSet::new();
        for folder in &new_folders {
            // An ignored folder holds other people's code, whose instructions are not the user's.
            let is_own = || workspace.confine(folder).is_ok_and(|path| !path.is_ignored_folder());
            for file in names.clone().map(|name| folder.join(name)).filter(|file| file.is_file() && is_own()) {
                let attribute = source_attribute(&file);
                let is_known = cx.state.memory.items.list().iter().any(|item| item.text.contains(&attribute));
                if !real_files.insert(real_path(&file))
                    || is_known
                    || cx.state.memory.seen.paths().any(|path| path == file)
                {
                    continue;
                }
                let text = read(cx, &file, None, cx.room(0)).await;
                if !text.is_empty() {
                    cx.state.note(format!("[These instructions hold for the files in their folder.]{text}"));
                }
            }
        }
    }
}

/// As a mention would be read, and as a paragraph to put after another. `readable` is a folder outside the workspace.
async fn read(cx: &TurnContext<'_>, file: &Path, readable: Option<&Path>, room: usize) -> String {
    let caller =
        Caller { result_room: Some(room), how_to_be_asked: "copy its text into the file", ..Caller::default() };
    readable.inspect(|folder| caller.readable.grant(folder));
    let arguments = arguments_of([("path", file.to_string_lossy().into())]);
    let outcome = cx.own_gate().call(caller, ReadFile::NAME, arguments, &cx.io.stop).await;
    if outcome.is_error() {
        let problem = outcome.output.summary;
        cx.io.events.warn_once(format!("The instructions in {} are not used: {problem}", file.display()));
        String::new()
    } else if outcome.output.excerpt.is_some_and(|excerpt| excerpt.total_lines == 0) {
        String::new()
    } else {
        format!("\n\n{}", render_tagged("instructions", &source_attribute(file), &outcome.output.text))
    }
}

fn source_attribute(file: &Path) -> String {
    format!(" from={}", json!(file.to_string_lossy()))
}
