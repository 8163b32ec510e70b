//! Finds the workspace's guarded paths, since a sandbox knows paths and not patterns.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use helve_process::Access;
use helve_workspace::{Workspace, real_path};

use crate::policy::{GitInputs, is_dependencies, is_within, secrets_in_home};
use crate::{PathRule, Place, Policy, Verdict};

/// Listing this many takes a few seconds.
pub(super) const MAX_SURVEYED: usize = 2_000_000;

pub(crate) struct Survey {
    /// The paths that need approval to be read or written.
    pub(super) guarded: Vec<Guarded>,
    pub(super) is_complete: bool,
}

pub(super) struct Guarded {
    pub(super) path: PathBuf,
    pub(super) access: Access,
    pub(super) is_unwritable: bool,
    /// One of the user's own rules names it.
    pub(super) is_by_rule: bool,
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

impl Guarded {
    /// A secret in it could still be opened by its name.
    fn unlisted(path: PathBuf) -> Self {
        let name = path.file_name().unwrap_or_default().to_owned();
        let identity = Identity { folder: path.parent().map_or(0, identity), name, link_target: None };
        Self { path, access: Access::Secret, is_unwritable: false, is_by_rule: false, identity }
    }
}

fn cannot_be_listed(listing: &io::Result<fs::ReadDir>) -> bool {
    listing.as_ref().is_err_and(|error| !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory))
}

impl Survey {
    pub(crate) fn of(policy: &Policy, workspace: &Workspace) -> Self {
        let mut folders: VecDeque<_> = workspace.roots().map(|root| (root, root.to_owned(), Region::Project)).collect();
        let mut guarded = Vec::new();
        let mut surveyed = 0;
        let mut hooks: Vec<_> = workspace.roots().flat_map(Path::ancestors).flat_map(GitInputs::paths_at).collect();
        while let Some((root, folder, region)) = folders.pop_front() {
            let listing = fs::read_dir(&folder);
            if cannot_be_listed(&listing) {
                guarded.push(Guarded::unlisted(folder));
                continue;
            }
            let entries: Vec<_> = listing.into_iter().flatten().flatten().take(MAX_SURVEYED + 1).collect();
            if folder != root && region == Region::Project && entries.iter().any(|entry| entry.file_name() == ".git") {
                hooks.extend(GitInputs::paths_at(&folder));
            }
            // Most lie in `.git`, which is protected anyway.
            hooks.retain(|hook| !hook.iter().any(|name| name == ".git"));
            for entry in entries {
                surveyed += 1;
                if surveyed > MAX_SURVEYED {
                    return Self { guarded, is_complete: false };
                }
                let path = entry.path();
                let name = entry.file_name();
                let kind = entry.file_type().ok();
                let is_folder = kind.is_some_and(|kind| kind.is_dir());
                let in_dependencies = region == Region::Dependencies || (is_folder && is_dependencies(&name));
                // A link named `.helve` would bring any folder's `agents` with it.
                let is_helve_link = kind.is_some_and(|kind| kind.is_symlink()) && name.eq_ignore_ascii_case(".helve");
                let judged = if is_helve_link { path.join("agents") } else { path.clone() };
                let place = Place { absolute: &judged, relative: judged.strip_prefix(root).unwrap_or(&judged) };
                let guards =
                    |verdict: Verdict| if in_dependencies { verdict.is_by_rule() } else { verdict > Verdict::Default };
                let reading = policy.reading(place);
                let writing = policy.writing(place);
                let is_unreadable = guards(reading);
                let is_unwritable = region != Region::Unwritable && (guards(writing) || is_within(&path, &hooks));

                if is_unreadable || is_unwritable {
                    let access = if is_unreadable { Access::Secret } else { Access::Protected };
                    let identity = Identity {
                        folder: identity(&folder),
                        name: name.clone(),
                        link_target: fs::read_link(&path).ok(),
                    };
                    let is_by_rule = reading.is_by_rule() || writing.is_by_rule();
                    guarded.push(Guarded { path: path.clone(), access, is_unwritable, is_by_rule, identity });
                }
                if is_folder
                    && !is_unreadable
                    && name != ".git"
                    && (!in_dependencies || policy.limits_paths_below(place))
                {
                    let inner = if is_unwritable { Region::Unwritable } else { region };
                    folders.push_back((
                        root,
                        path,
                        if in_dependencies && !is_unwritable { Region::Dependencies } else { inner },
                    ));
                }
            }
        }
        Self { guarded, is_complete: true }
    }
}

/// The paths outside the workspace that the user's rules guard. `None` if there are too many files to search.
pub(super) fn ruled_outside(policy: &Policy, workspace: &Workspace) -> Option<Vec<PathBuf>> {
    let rules = policy.permissions.deny.read.iter().chain(&policy.permissions.ask.read);
    let mut open: Vec<PathBuf> = rules.filter_map(PathRule::base).map(Path::to_owned).collect();
    let mut found = Vec::new();
    for _ in 0..MAX_SURVEYED {
        let Some(path) = open.pop() else { return Some(found) };
        if workspace.roots().any(|root| path.starts_with(root)) {
            continue;
        }
        if policy.reading(outside(&path)).is_by_rule() {
            found.extend(path.exists().then_some(path));
        } else if !path.is_symlink() {
            let listing = fs::read_dir(&path);
            found.extend(cannot_be_listed(&listing).then_some(path));
            open.extend(listing.into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    None
}

/// The user's credentials outside the workspace, except those that an `allow` rule names.
pub(super) fn credentials_outside(policy: &Policy, withheld_variables: &[String]) -> Vec<PathBuf> {
    let mut found = std::env::home_dir().map(|home| secrets_in_home(&real_path(&home))).unwrap_or_default();
    // Such as `GOOGLE_APPLICATION_CREDENTIALS`.
    let named = withheld_variables.iter().filter_map(std::env::var_os).map(PathBuf::from);
    found.extend(named.filter(|file| file.is_absolute() && file.is_file()));
    found.retain(|path| policy.reading(outside(path)) != Verdict::Allow);
    found
}

/// Only an absolute rule can name it.
fn outside(absolute: &Path) -> Place<'_> {
    Place { absolute, relative: Path::new("") }
}

fn identity(folder: &Path) -> u64 {
    folder.metadata().map_or(0, |metadata| helve_workspace::platform::identity(&metadata))
}
