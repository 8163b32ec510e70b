//! Guarded files that git tracks. To git, a masked file looks changed, and the files in a masked folder look deleted.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use helve_process::{Access, ask_git};
use helve_snapshot::blob_id;
use helve_workspace::{ConfinedPath, MIB, Workspace};

use crate::ToolError;
use crate::command_line::GitUse;

/// No larger folder is compared with the index.
const MAX_COMPARED: usize = 5000;

/// Lets git read what it has stored anyway, if nothing else would. Fails if git cannot work in the sandbox.
pub(super) fn adapt_to_git(
    paths: &mut [(PathBuf, Access)],
    git: &GitUse,
    workspace: &Workspace,
) -> Result<(), ToolError> {
    if let Some(file) = &git.replaced {
        return Err(ToolError::Failed(format!(
            "Git would change {}, which is protected or secret, and in the sandbox it would stop halfway.",
            file.display()
        )));
    }
    if !git.is_alone && git.compared.is_empty() {
        return Ok(());
    }
    for root in workspace.confined_roots() {
        let top = root.absolute();
        let masked = paths.iter_mut().filter(|(path, access)| *access == Access::Secret && path.starts_with(&top));
        let masked: Vec<_> = masked.collect();
        let index = index_of(&top, masked.iter().map(|(path, _)| path.as_path()));
        for (path, access) in masked.into_iter().filter(|(path, _)| index.keys().any(|file| file.starts_with(path))) {
            if git.is_alone && is_as_in_index(path, &root, &index) {
                *access = Access::Protected;
            } else if path.is_dir() && git.compared.iter().any(|compared| path.starts_with(compared)) {
                return Err(ToolError::Failed(format!(
                    "The sandbox hides {}, so git would print its files as deleted.\nName other paths after `--`.",
                    path.display()
                )));
            }
        }
    }
    Ok(())
}

/// The blob's id for each tracked file in `paths`.
fn index_of<'a>(top: &Path, paths: impl Iterator<Item = &'a Path>) -> HashMap<PathBuf, String> {
    let paths: Vec<&Path> = paths.collect();
    let question = ["--literal-pathspecs", "ls-files", "-z", "--stage", "--"].map(Path::new);
    let answer = (!paths.is_empty()).then(|| ask_git(top, &[&question[..], &paths].concat(), b"")).flatten();
    let answer = String::from_utf8_lossy(answer.as_deref().unwrap_or_default());
    let rows = answer.split('\0').filter_map(|row| row.split_once('\t'));
    rows.filter_map(|(facts, path)| Some((top.join(path), facts.split(' ').nth(1)?.to_owned()))).collect()
}

/// Any command could then read the same bytes from `.git`.
fn is_as_in_index(path: &Path, root: &ConfinedPath, index: &HashMap<PathBuf, String>) -> bool {
    let id_of = |file: &Path| Some(hex::encode(blob_id(&root.found(file)?.read(MIB).ok()?)));
    let is_stored = |entry: ignore::DirEntry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            || index.get(entry.path()).is_some_and(|id| id_of(entry.path()).as_ref() == Some(id))
    };
    let mut entries = ignore::WalkBuilder::new(path).standard_filters(false).build().enumerate();
    entries.all(|(count, entry)| count < MAX_COMPARED && entry.is_ok_and(is_stored))
}
