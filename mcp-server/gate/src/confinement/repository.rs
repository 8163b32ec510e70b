//! Lets a sandboxed git change a repository's contents, and nothing that git would later run.
//!
//! Git must create files at the top of `.git`, so that folder is writable, and all in it but git's state is mounted
//! read-only. Only what exists can be mounted, so a harmless stand-in takes each dangerous name that is free.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use helve_process::Access;
use helve_workspace::{Workspace, real_path};

use crate::policy::GitInputs;

const STATE_FOLDERS: [&str; 9] =
    ["lfs", "logs", "objects", "rebase-apply", "rebase-merge", "refs", "reftable", "rr-cache", "sequencer"];
/// Also those in capitals, such as `HEAD`, and locks.
const STATE_FILES: [&str; 3] = ["index", "packed-refs", "shallow"];
/// `commondir` says where the settings and hooks are, and this one says that they are where they were.
const STAND_IN_FILES: [(&str, &str); 2] = [("commondir", "./\n"), ("config.worktree", "# Removed by Helve soon.\n")];
const STAND_IN_FOLDERS: [&str; 4] = ["hooks", "info", "modules", "worktrees"];
/// A rebase or a cherry-pick that has stopped keeps its further steps in these.
const PLANS: [&str; 3] = ["rebase-merge/git-rebase-todo", "rebase-merge/strategy", "sequencer/opts"];

/// Dropping it removes the stand-ins, unless another command still needs them.
pub(super) struct Repository {
    /// The folder that has `.git` in it.
    pub(super) top: PathBuf,
    /// The git folder, and for a worktree the one that it shares with the others.
    own: PathBuf,
    common: PathBuf,
    /// Each command that relies on the stand-ins holds it, shared.
    lock: File,
    planned: BTreeSet<(PathBuf, String)>,
    had_head: bool,
}

impl Repository {
    /// `None` if `root` is in no repository, or its `.git` leads somewhere that does not lead back.
    pub(super) fn open(root: &Path) -> Option<Self> {
        let [top, own, common] = locate(root)?;
        let entry = top.join(".git");
        // The file may have come with the project, and could name any repository of the user's.
        let is_worktree =
            named_in(&own, "gitdir") == Some(entry.clone()) && own.parent() == Some(&common.join("worktrees"));
        let is_submodule = top.ancestors().skip(1).any(|above| own.starts_with(above.join(".git/modules")));
        if !(is_worktree || (common == own && (own == entry || is_submodule))) || !own.join("HEAD").is_file() {
            return None;
        }
        let lock = File::open(&common).ok()?;
        helve_workspace::lock_shared_within(&lock, std::time::Duration::from_secs(5)).ok()?;
        let had_head = top.join("HEAD").symlink_metadata().is_ok();
        let repository = Self { planned: planned_programs(&own), had_head, top, own, common, lock };
        repository.add_stand_ins().ok().map(|()| repository)
    }

    /// The working folder and the git folders of the repository that `root` is in.
    pub(super) fn folders_around(root: &Path) -> impl Iterator<Item = PathBuf> {
        let is_git_folder = |folder: &PathBuf| folder.join("HEAD").is_file();
        locate(root).into_iter().flat_map(move |[top, own, common]| {
            [top].into_iter().chain([own, common].into_iter().filter(is_git_folder))
        })
    }

    fn folders(&self) -> BTreeSet<&Path> {
        [&*self.common, &self.own].into()
    }

    fn add_stand_ins(&self) -> io::Result<()> {
        for folder in self.folders() {
            for (name, text) in STAND_IN_FILES.iter().filter(|(name, _)| !folder.join(name).exists()) {
                // Git fails on an empty `commondir`, so it must appear whole.
                let mut staged = tempfile::NamedTempFile::new_in(folder)?;
                staged.write_all(text.as_bytes())?;
                staged.as_file().set_permissions(folder.join("HEAD").metadata()?.permissions())?;
                let _ = staged.persist_noclobber(folder.join(name));
            }
        }
        let GitInputs { hooks, settings } = GitInputs::of(&self.top);
        let is_free = |path: &PathBuf| path.parent() == Some(&self.common) && !path.exists();
        settings.into_iter().filter(is_free).try_for_each(|file| fs::write(file, ""))?;
        let hooks = hooks.into_iter().filter(is_free);
        STAND_IN_FOLDERS.iter().map(|name| self.common.join(name)).chain(hooks).try_for_each(fs::create_dir_all)
    }

    pub(super) fn paths(&self) -> Vec<(PathBuf, Access)> {
        let mut paths = Vec::new();
        for folder in self.folders() {
            paths.push((folder.to_owned(), Access::Write));
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = entry.file_name();
                let name = name.to_string_lossy();
                let is_state = STATE_FOLDERS.iter().chain(&STATE_FILES).any(|known| name == *known)
                    || name.starts_with(char::is_uppercase)
                    || name.starts_with("sharedindex.")
                    || name.ends_with(".lock");
                paths.extend((!is_state).then(|| (entry.path(), Access::Protected)));
            }
        }
        paths
    }

    /// Renames what a command has left for git to run later, and returns the new names.
    pub(super) fn set_aside_planted(&self) -> Vec<PathBuf> {
        let now = planned_programs(&self.own);
        let mut planted: BTreeSet<PathBuf> = now.difference(&self.planned).map(|(file, _)| file.clone()).collect();
        // With a `HEAD` at the top and a broken `.git`, git would take the working folder for a bare repository
        // and obey its settings.
        planted.extend(Some(self.top.join("HEAD")).filter(|head| !self.had_head && head.symlink_metadata().is_ok()));
        let set_aside = |path: &PathBuf| {
            let home = self.folders().into_iter().rfind(|folder| path.starts_with(folder)).unwrap_or(&self.top);
            let name = path.strip_prefix(home).ok()?.iter().next()?;
            Workspace::beside(home).ok()?.found(&home.join(name))?.set_aside().ok()
        };
        planted.iter().filter_map(set_aside).collect()
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        if self.lock.unlock().is_err() || self.lock.try_lock().is_err() {
            return;
        }
        let worktrees = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        for folder in worktrees.map(|entry| entry.path()).chain([self.common.clone()]) {
            for (name, text) in STAND_IN_FILES {
                if fs::read(folder.join(name)).is_ok_and(|present| present == text.as_bytes()) {
                    let _ = fs::remove_file(folder.join(name));
                }
            }
        }
        // These go only if they are empty.
        for name in ["modules", "worktrees"] {
            let _ = fs::remove_dir(self.common.join(name));
        }
    }
}

/// The folder that has `.git` in it, the git folder, and the one that it shares with other worktrees.
fn locate(root: &Path) -> Option<[PathBuf; 3]> {
    let top = helve_workspace::repository_of(root)?.to_owned();
    let own = named_in(&top, ".git").unwrap_or_else(|| real_path(&top.join(".git")));
    let common = named_in(&own, "commondir").unwrap_or_else(|| own.clone());
    Some([top, own, common])
}

/// The path that a file of git's holds.
fn named_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(folder.join(name)).ok()?;
    Some(real_path(&folder.join(text.trim_start_matches("gitdir:").trim())))
}

/// Each line of a plan that makes git run a program, with its file.
fn planned_programs(folder: &Path) -> BTreeSet<(PathBuf, String)> {
    let mut found = BTreeSet::new();
    for file in PLANS.iter().map(|name| folder.join(name)).filter(|file| file.is_file()) {
        let bytes = fs::read(&file).unwrap_or_default();
        let runs = |line: &&str| {
            file.ends_with("strategy")
                || matches!(line.split_whitespace().next(), Some("exec" | "x"))
                || (file.ends_with("opts") && line.to_lowercase().contains("strategy"))
        };
        found.extend(String::from_utf8_lossy(&bytes).lines().filter(runs).map(|line| (file.clone(), line.to_owned())));
    }
    found
}
