//! Finds the workspace's guarded paths, since a sandbox knows paths and not patterns.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use helve_workspace::{Access, Workspace};

use crate::{Place, Policy, Verdict};

/// The survey goes level by level, so what it leaves out is the deepest.
const MAX_SURVEYED: usize = 100_000;
/// These are large, and full of harmless files with guarded names. Only the user's own rules count inside them.
const DEPENDENCIES: [&str; 5] = ["node_modules", "target", ".venv", ".env", "__pycache__"];

pub(super) struct Survey {
    /// What may not be read, or not be written, unasked.
    pub(super) guarded: Vec<Guarded>,
    pub(super) is_complete: bool,
}

pub(super) struct Guarded {
    pub(super) path: PathBuf,
    pub(super) access: Access,
    pub(super) is_unwritable: bool,
    pub(super) identity: Identity,
}

/// Stays the same when an editor saves the file anew or a folder above it is moved, and not when its folder is swapped.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Identity {
    folder: u64,
    name: OsString,
    pub(super) link_target: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Project,
    /// Already read-only as a whole, so only what must not be read is looked for.
    Unwritable,
    Dependencies,
}

impl Survey {
    pub(super) fn of(policy: &Policy, workspace: &Workspace) -> Self {
        let mut folders: VecDeque<_> = workspace.roots().map(|root| (root, root.to_owned(), Region::Project)).collect();
        let (mut guarded, mut surveyed) = (Vec::new(), 0);
        while let Some((root, folder, region)) = folders.pop_front() {
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                surveyed += 1;
                if surveyed > MAX_SURVEYED {
                    return Self { guarded, is_complete: false };
                }
                let (path, name, kind) = (entry.path(), entry.file_name(), entry.file_type().ok());
                let is_folder = kind.is_some_and(|kind| kind.is_dir());
                let is_dependencies =
                    region == Region::Dependencies || (is_folder && DEPENDENCIES.iter().any(|known| name == *known));
                // A link named `.helve` would bring any folder's `agents` with it.
                let is_helve_link = kind.is_some_and(|kind| kind.is_symlink()) && name.eq_ignore_ascii_case(".helve");
                let judged = if is_helve_link { path.join("agents") } else { path.clone() };
                let place = Place { absolute: &judged, relative: judged.strip_prefix(root).unwrap_or(&judged) };
                let guards =
                    |verdict: Verdict| if is_dependencies { verdict.is_by_rule() } else { verdict > Verdict::Default };
                let is_unreadable = guards(policy.reading(place));
                let is_unwritable = region != Region::Unwritable && guards(policy.writing(place));

                if is_unreadable || is_unwritable {
                    let access = if is_unreadable { Access::Secret } else { Access::Protected };
                    let identity = Identity {
                        folder: identity(&folder),
                        name: name.clone(),
                        link_target: fs::read_link(&path).ok(),
                    };
                    guarded.push(Guarded { path: path.clone(), access, is_unwritable, identity });
                }
                if is_folder && !is_unreadable && name != ".git" && (!is_dependencies || policy.limits_paths()) {
                    let inner = if is_unwritable { Region::Unwritable } else { region };
                    folders.push_back((
                        root,
                        path,
                        if is_dependencies && !is_unwritable { Region::Dependencies } else { inner },
                    ));
                }
            }
        }
        Self { guarded, is_complete: true }
    }
}

fn identity(folder: &Path) -> u64 {
    folder.metadata().map_or(0, |metadata| helve_workspace::platform::identity(&metadata))
}
