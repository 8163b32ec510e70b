//! Takes snapshots, and keeps the latest so that the next is quick. All that it stores can be made again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use helve_workspace::{MIB, Workspace, private};
use parking_lot::Mutex;

use crate::contents::{Keeper, Pack, copied_bytes};
use crate::ignoring::Rules;
use crate::listing::Listing;
use crate::repository::Repository;
use crate::scan::Scan;
use crate::snapshot::Snapshot;

const MAX_ENTRIES_WITH_GIT: usize = 500_000;
const MAX_ENTRIES_WITHOUT_GIT: usize = 50_000;
/// With this much in it that no file needs any more, the pack is begun anew.
const MAX_UNUSED_BYTES: u64 = 128 * MIB;
/// Its name changes with its layout.
const INDEX: &str = "index-2";

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("{} has over {limit} files that are not ignored", root.display())]
    TooMany { root: PathBuf, limit: usize },
    #[error("the path {} is not UTF-8", .0.display())]
    NotUtf8(PathBuf),
    #[error("the copies of the files could not be saved: {0}")]
    Io(#[from] io::Error),
}

/// One workspace's. Cheap to clone.
#[derive(Clone)]
pub struct Snapshots {
    folder: PathBuf,
    latest: Arc<Mutex<Option<Arc<Snapshot>>>>,
}

impl Snapshots {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder, latest: Arc::default() }
    }

    /// The folders `left_out` are not watched. Only those whose entries `may_have_changed` since the latest snapshot are
    /// looked at again.
    pub fn take(
        &self,
        workspace: &Workspace,
        left_out: &[PathBuf],
        may_have_changed: &(dyn Fn(&Path) -> bool + Sync),
    ) -> Result<Arc<Snapshot>, SnapshotError> {
        let mut latest = self.latest.lock();
        let is_tidy = |known: &Arc<Snapshot>| known.pack.len() < copied_bytes(&known.listing) + MAX_UNUSED_BYTES;
        let earlier = match latest.clone().or_else(|| self.load().map(Arc::new)).filter(is_tidy) {
            Some(earlier) => earlier,
            None => Arc::new(self.begin_anew()?),
        };
        let pack = &earlier.pack;
        let pack_length = pack.len();
        let mut snapshot = Snapshot { listing: Listing::new(), repositories: Vec::new(), pack: Arc::clone(pack) };
        let mut read = 0;
        for root in workspace.confined_roots() {
            let path = root.absolute();
            let repository = Repository::around(&path, &earlier.repositories);
            let mut listing = list(&path, repository.as_ref(), &earlier.listing, left_out, may_have_changed)?;
            let keeper = Keeper { root: &root, repository: repository.as_ref(), pack, earlier: &earlier.listing };
            read += keeper.keep(&mut listing)?;
            snapshot.listing.extend(listing);
            snapshot.repositories.extend(repository);
        }
        // In a large workspace, reading a few files again is quicker than saving the list of all.
        let listed: usize = snapshot.listing.values().map(|folder| folder.entries.len()).sum();
        if read > listed / 1000 || pack.len() > pack_length + MIB {
            self.save(&snapshot)?;
        }
        Ok(Arc::clone(latest.insert(Arc::new(snapshot))))
    }

    fn load(&self) -> Option<Snapshot> {
        let (name, repositories, listing) = postcard::from_bytes(&fs::read(self.folder.join(INDEX)).ok()?).ok()?;
        Some(Snapshot { listing, repositories, pack: Arc::new(Pack::open(&self.folder, name).ok()?) })
    }

    fn save(&self, Snapshot { listing, repositories, pack }: &Snapshot) -> io::Result<()> {
        // The index must never name bytes that a power cut has lost.
        pack.sync()?;
        let bytes = postcard::to_stdvec(&(&pack.name, repositories, listing)).map_err(io::Error::other)?;
        private::replace_file(&self.folder.join(INDEX), &bytes)
    }

    /// Whoever has an old pack open can go on using it.
    fn begin_anew(&self) -> io::Result<Snapshot> {
        private::create_folder(&self.folder)?;
        for old in fs::read_dir(&self.folder)?.flatten() {
            if ["pack-", "index-"].iter().any(|kind| old.file_name().to_string_lossy().starts_with(kind)) {
                let _ = fs::remove_file(old.path());
            }
        }
        let file = tempfile::Builder::new().prefix("pack-").append(true).tempfile_in(&self.folder)?;
        let (file, path) = file.keep()?;
        let pack = Pack::new(file, path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        Ok(Snapshot { listing: Listing::new(), repositories: Vec::new(), pack: Arc::new(pack) })
    }
}

fn list(
    root: &Path,
    repository: Option<&Repository>,
    earlier: &Listing,
    left_out: &[PathBuf],
    may_have_changed: &(dyn Fn(&Path) -> bool + Sync),
) -> Result<Listing, SnapshotError> {
    root.to_str().ok_or_else(|| SnapshotError::NotUtf8(root.to_owned()))?;
    let (rules, tracked, limit) = match repository {
        Some(repository) => (repository.rules_above_root(), &repository.tracked, MAX_ENTRIES_WITH_GIT),
        None => (Rules::built_in(root, ()), &BTreeSet::new(), MAX_ENTRIES_WITHOUT_GIT),
    };
    let scan = Scan { root, earlier, tracked, left_out, max_entries: limit, may_have_changed };
    scan.run(rules).ok_or_else(|| SnapshotError::TooMany { root: root.to_owned(), limit })
}
