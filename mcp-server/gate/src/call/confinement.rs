//! Turns the policy into one command's sandbox. A sandbox knows paths and not patterns, so the workspace is surveyed.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use helve_workspace::{Access, Sandbox, Workspace, real_path};

use crate::policy::PROTECTED;
use crate::{Place, Policy, ToolError, Verdict};

/// The survey goes level by level, so what it leaves out is the deepest.
const MAX_SURVEYED: usize = 100_000;
/// Each is a mount, and the system allows only so many.
const MAX_GUARDED: usize = 1000;
const NOT_SURVEYED: [&str; 5] = [".git", "node_modules", "target", ".venv", "__pycache__"];

pub(super) struct Confinement {
    pub(super) sandbox: Sandbox,
    pub(super) is_complete: bool,
    /// The protected names at the top of each root, with what each leads to now.
    watched: Vec<(PathBuf, Option<PathBuf>)>,
}

impl Confinement {
    /// `None` if there is no sandbox to be had.
    pub(super) fn plan(policy: &Policy, workspace: &Workspace) -> Result<Option<Self>, ToolError> {
        let Some(mechanism) = policy.sandbox.mechanism() else { return Ok(None) };
        let writable = workspace.roots().chain(policy.sandbox.writable.iter().map(PathBuf::as_path));
        let mut paths: Vec<(PathBuf, Access)> = writable.map(|path| (path.to_owned(), Access::Write)).collect();
        paths.extend(policy.private.iter().chain(&policy.settings).map(|path| (path.clone(), Access::Hidden)));
        // Their folders may lie in temp, where a command could otherwise create settings that do not exist yet.
        let folders = policy.settings.iter().filter_map(|file| file.parent());
        let is_outside = |folder: &&Path| !workspace.roots().any(|root| folder.starts_with(root));
        paths.extend(folders.filter(is_outside).map(|folder| (folder.to_owned(), Access::Read)));
        for folder in &policy.private {
            let _ = helve_workspace::private::create_folder(folder);
        }
        let is_complete = survey(policy, workspace, &mut paths);
        let watched = workspace.roots().flat_map(|root| PROTECTED.map(|name| root.join(name)));
        let sandbox = Sandbox::new(mechanism, policy.sandbox.network, paths).map_err(|error| {
            ToolError::Failed(format!(
                "The sandbox could not be set up: {error}. The user can check it with `helve doctor`."
            ))
        })?;
        Ok(Some(Self {
            sandbox,
            is_complete,
            watched: watched.map(|path| (path.clone(), destination(&path))).collect(),
        }))
    }

    /// No sandbox can guard a path that does not exist yet, so one that a command creates is renamed to be harmless.
    pub(super) fn set_aside_new_protected_paths(self) -> Option<String> {
        let mut moved = Vec::new();
        for (path, before) in self.watched {
            let now = destination(&path);
            // A link on the way may lead anywhere, and then it is the link that goes.
            let path = path.parent().filter(|parent| parent.is_symlink()).unwrap_or(&path);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let mut unused = (1..).map(|number| path.with_file_name(format!("{name}.blocked-{number}")));
            if now.is_some()
                && now != before
                && let Some(aside) = unused.find(|aside| aside.symlink_metadata().is_err())
                && fs::rename(path, &aside).is_ok()
            {
                moved.push(aside.display().to_string());
            }
        }
        (!moved.is_empty()).then(|| {
            format!(
                "A command in the sandbox may not create a protected path, so it was renamed to {}.",
                moved.join(", ")
            )
        })
    }
}

fn destination(path: &Path) -> Option<PathBuf> {
    path.symlink_metadata().is_ok().then(|| real_path(path))
}

/// Adds the paths that may not be read or written unasked. Returns whether it came to the end.
fn survey(policy: &Policy, workspace: &Workspace, paths: &mut Vec<(PathBuf, Access)>) -> bool {
    let mut folders: VecDeque<(&Path, PathBuf)> = workspace.roots().map(|root| (root, root.to_owned())).collect();
    let mut surveyed = 0;
    while let Some((root, folder)) = folders.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            surveyed += 1;
            if surveyed > MAX_SURVEYED || paths.len() > MAX_GUARDED {
                return false;
            }
            let absolute = entry.path();
            let place = Place { absolute: &absolute, relative: absolute.strip_prefix(root).unwrap_or(&absolute) };
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            // A folder named `.env` is a Python environment.
            let is_judged_by_content = is_folder && entry.file_name() == ".env";
            let is_within_reach = || workspace.roots().any(|root| real_path(&absolute).starts_with(root));
            if policy.reading(place) > Verdict::Default && !is_judged_by_content {
                paths.extend(is_within_reach().then(|| (absolute.clone(), Access::Secret)));
                continue;
            }
            let is_guarded =
                || paths.iter().any(|(above, access)| *access == Access::Protected && absolute.starts_with(above));
            if policy.writing(place) > Verdict::Default && !is_guarded() && is_within_reach() {
                paths.push((absolute.clone(), Access::Protected));
            }
            if is_folder && !is_judged_by_content && !NOT_SURVEYED.iter().any(|name| entry.file_name() == *name) {
                folders.push_back((root, absolute));
            }
        }
    }
    true
}
