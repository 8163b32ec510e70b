//! Turns the policy into one command's sandbox. A sandbox knows paths and not patterns, so the workspace is surveyed.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use helve_workspace::{Access, Sandbox, Workspace, real_path};

use crate::{Place, Policy, ToolError, Verdict};

/// The survey goes level by level, so what it leaves out is the deepest.
const MAX_SURVEYED: usize = 100_000;
/// Each is a mount, and the system allows only so many.
const MAX_GUARDED: usize = 1000;
/// These are large, and full of harmless files with guarded names. Only the user's own rules count inside them.
const DEPENDENCIES: [&str; 5] = ["node_modules", "target", ".venv", ".env", "__pycache__"];

pub(super) struct Confinement {
    pub(super) sandbox: Sandbox,
    before: Survey,
}

impl Confinement {
    /// `None` if there is no sandbox to be had.
    pub(super) fn plan(policy: &Policy, workspace: &Workspace) -> Result<Option<Self>, ToolError> {
        let Some(mechanism) = policy.sandbox.mechanism() else { return Ok(None) };
        let is_inside = |path: &Path| workspace.roots().any(|root| path.starts_with(root));
        let writable = workspace.roots().chain(policy.sandbox.writable.iter().map(PathBuf::as_path));
        let mut paths: Vec<(PathBuf, Access)> = writable.map(|path| (path.to_owned(), Access::Write)).collect();
        paths.extend(policy.private.iter().chain(&policy.settings).map(|path| (path.clone(), Access::Hidden)));
        // Their folders may lie in temp, where a command could otherwise create settings that do not exist yet.
        let folders = policy.settings.iter().filter_map(|file| file.parent()).filter(|folder| !is_inside(folder));
        paths.extend(folders.map(|folder| (folder.to_owned(), Access::Read)));
        for folder in &policy.private {
            let _ = helve_workspace::private::create_folder(folder);
        }
        let before = Survey::of(policy, workspace);
        let guarded = before.guarded.iter().map(|found| (real_path(&found.path), found.access));
        paths.extend(guarded.filter(|(path, _)| is_inside(path) && workspace.roots().all(|root| root != path)));
        let sandbox = Sandbox::new(mechanism, policy.sandbox.network, paths).map_err(|error| {
            ToolError::Failed(format!(
                "The sandbox could not be set up: {error}. The user can check it with `helve doctor`."
            ))
        })?;
        Ok(Some(Self { sandbox, before }))
    }

    pub(super) fn is_complete(&self) -> bool {
        self.before.is_complete
    }

    /// No sandbox can guard a path that does not exist yet, so one that a command creates is renamed to be harmless.
    pub(super) fn set_aside_new_paths(self, policy: &Policy, workspace: &Workspace) -> Option<String> {
        let known: HashSet<&Identity> = self.before.guarded.iter().map(|found| &found.identity).collect();
        let was_surveyed =
            |path: &Path| self.is_complete() || workspace.roots().any(|root| path.parent() == Some(root));
        let mut moved = Vec::new();
        for Guarded { path, identity, .. } in
            Survey::of(policy, workspace).guarded.iter().filter(|found| found.is_unwritable)
        {
            let mut names =
                (1..).map(|number| path.with_file_name(format!("{}.blocked-{number}", identity.name.display())));
            if !known.contains(identity)
                && was_surveyed(path)
                && let Some(aside) = names.find(|aside| aside.symlink_metadata().is_err())
                && fs::rename(path, &aside).is_ok()
            {
                moved.push(aside.display().to_string());
            }
        }
        let moved = moved.join(", ");
        (!moved.is_empty())
            .then(|| format!("A command in the sandbox may not create a protected path, so it was renamed to {moved}."))
    }
}

struct Survey {
    /// What may not be read, or not be written, unasked.
    guarded: Vec<Guarded>,
    is_complete: bool,
}

struct Guarded {
    path: PathBuf,
    access: Access,
    is_unwritable: bool,
    identity: Identity,
}

/// Stays the same when an editor saves the file anew or a folder above it is moved, and not when its folder is swapped.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    folder: u64,
    name: OsString,
    link_target: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Project,
    /// Already read-only as a whole, so only what must not be read is looked for.
    Unwritable,
    Dependencies,
}

impl Survey {
    fn of(policy: &Policy, workspace: &Workspace) -> Self {
        let mut folders: VecDeque<_> = workspace.roots().map(|root| (root, root.to_owned(), Region::Project)).collect();
        let (mut guarded, mut surveyed) = (Vec::new(), 0);
        while let Some((root, folder, region)) = folders.pop_front() {
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                surveyed += 1;
                if surveyed > MAX_SURVEYED || guarded.len() > MAX_GUARDED {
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
                    let identity =
                        Identity { folder: inode(&folder), name: name.clone(), link_target: fs::read_link(&path).ok() };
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

#[cfg(unix)]
fn inode(folder: &Path) -> u64 {
    folder.metadata().map_or(0, |metadata| std::os::unix::fs::MetadataExt::ino(&metadata))
}

#[cfg(not(unix))]
fn inode(_: &Path) -> u64 {
    0
}
