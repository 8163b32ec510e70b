//! The workspace's symbolic links. What a secret or denied name leads to is guarded under its own name too.

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_workspace::{Workspace, real_path};
use parking_lot::Mutex;

use super::place::is_dependencies;

/// Any call may have to wait for the listing, so it is breadth-first and stops after this many entries.
const MAX_LISTED: usize = 10_000;
/// A listing is reused for this many times as long as it took, which bounds its share of a busy process's time.
const REUSE_FACTOR: u32 = 20;
const LONGEST_REUSE: Duration = Duration::from_secs(1);

pub(crate) struct Link {
    pub(crate) absolute: PathBuf,
    pub(crate) relative: PathBuf,
    pub(crate) target: PathBuf,
}

/// The latest listing, and until when it is reused.
#[derive(Default)]
pub(crate) struct Links(Mutex<Option<(Arc<[Link]>, Instant)>>);

impl Links {
    pub(crate) async fn current(&self, workspace: &Workspace) -> Arc<[Link]> {
        if let Some((links, _)) = self.0.lock().as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Arc::clone(links);
        }
        let workspace = workspace.clone();
        let listing = tokio::task::spawn_blocking(move || {
            let started = Instant::now();
            (Arc::from(list(&workspace)), Instant::now() + (started.elapsed() * REUSE_FACTOR).min(LONGEST_REUSE))
        });
        let Ok(listed) = listing.await else { return Arc::default() };
        Arc::clone(&self.0.lock().insert(listed).0)
    }
}

fn list(workspace: &Workspace) -> Vec<Link> {
    let mut folders: VecDeque<_> = workspace.roots().map(|root| (root, root.to_owned())).collect();
    let mut links = Vec::new();
    let mut listed = 0;
    while let Some((root, folder)) = folders.pop_front().filter(|_| listed < MAX_LISTED) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_LISTED) {
            listed += 1;
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_symlink() {
                let absolute = entry.path();
                let relative = absolute.strip_prefix(root).unwrap_or(&absolute).to_owned();
                links.push(Link { target: real_path(&absolute), absolute, relative });
            } else if kind.is_dir() && entry.file_name() != ".git" && !is_dependencies(&entry.file_name()) {
                folders.push_back((root, entry.path()));
            }
        }
    }
    links.retain(|link| workspace.roots().all(|root| !root.starts_with(&link.target)));
    links
}
