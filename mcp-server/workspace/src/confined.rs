//! Reading at a path that is known to lie in the workspace.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};

use crate::root::{Rank, Root};
use crate::{FileError, MIB, platform};

/// A real path below a root, with every link already followed.
///
/// It is opened one component at a time from the root's handle, following no link. A link that appears after
/// the path was checked therefore causes an error, and cannot redirect the read or write.
#[derive(Clone, Debug)]
pub struct ConfinedPath {
    root: Arc<Root>,
    relative: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Other,
}

/// One child of a folder.
#[derive(Debug)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

/// A regular file, open for reading.
#[derive(Debug)]
pub struct OpenFile {
    pub file: fs::File,
    pub metadata: fs::Metadata,
}

impl ConfinedPath {
    pub(crate) fn new(root: Arc<Root>, relative: PathBuf) -> Self {
        Self { root, relative }
    }

    pub fn absolute(&self) -> PathBuf {
        self.root.path.components().chain(self.relative.components()).collect()
    }

    pub fn root(&self) -> &Path {
        &self.root.path
    }

    /// The path below its root.
    pub fn relative(&self) -> &Path {
        &self.relative
    }

    pub fn is_in_workspace(&self) -> bool {
        self.root.rank != Rank::BesideWorkspace
    }

    /// Confines a real, absolute path that a walk found in the same root.
    pub fn found(&self, absolute: &Path) -> Option<Self> {
        let mut found = self.clone();
        found.move_to(absolute).then_some(found)
    }

    /// Like [`Self::found`], but in place. Returns false, and changes nothing, if `absolute` is not in the root.
    pub fn move_to(&mut self, absolute: &Path) -> bool {
        let is_plain = |relative: &&Path| relative.components().all(|part| matches!(part, Component::Normal(_)));
        let relative = absolute.strip_prefix(&self.root.path).ok().filter(is_plain);
        relative.map(|relative| relative.clone_into(&mut self.relative)).is_some()
    }

    pub fn kind(&self) -> Result<EntryKind, FileError> {
        let name = self.name();
        let metadata = self.in_parent(|parent| parent.symlink_metadata(name));
        Ok(kind_of(metadata.map_err(|error| self.error("read", error))?.file_type()))
    }

    /// The file's permission bits, where the system has them.
    pub fn mode(&self) -> Option<u32> {
        platform::mode(&self.open().ok()?.metadata)
    }

    /// Removes up to `count` of the folders above, for as long as they are empty.
    pub(crate) fn remove_empty_parents(&self, count: usize) {
        for relative in self.relative.ancestors().skip(1).take(count).filter(|folder| folder.file_name().is_some()) {
            let folder = Self::new(Arc::clone(&self.root), relative.to_owned());
            let _ = folder.in_parent(|parent| parent.remove_dir(folder.name()));
        }
    }

    /// Opens a regular file. Anything else is refused without waiting on it.
    pub fn open(&self) -> Result<OpenFile, FileError> {
        self.in_parent(|parent| Ok(self.open_in(parent))).map_err(|error| self.error("read", error))?
    }

    /// The whole of a regular file of at most `limit` bytes.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>, FileError> {
        self.read_opened(&self.open()?, limit)
    }

    /// As [`Self::read`], with `None` for a file that does not exist.
    pub fn read_if_present(&self, limit: u64) -> Result<Option<Vec<u8>>, FileError> {
        match self.read(limit) {
            Err(FileError::Missing(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// A folder's direct children, by name.
    pub fn list(&self) -> Result<Vec<Entry>, FileError> {
        let read_entries = |parent: &Dir| {
            let entries = parent.open_dir_nofollow(self.name())?.entries()?.map(|entry| {
                let entry = entry?;
                Ok(Entry { name: entry.file_name().to_string_lossy().into_owned(), kind: kind_of(entry.file_type()?) })
            });
            entries.collect::<io::Result<Vec<_>>>()
        };
        let mut entries = self.in_parent(read_entries).map_err(|error| self.error("list", error))?;
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    pub(crate) fn open_in(&self, parent: &Dir) -> Result<OpenFile, FileError> {
        let open = || {
            let file = self.open_any_kind_in(parent)?;
            Ok(OpenFile { metadata: file.metadata()?, file })
        };
        match open() {
            Ok(opened) if opened.metadata.is_file() => Ok(opened),
            Ok(opened) if opened.metadata.is_dir() => Err(FileError::IsFolder(self.to_string())),
            Ok(_) => Err(FileError::NotRegular(self.to_string())),
            Err(error) => Err(match parent.symlink_metadata(self.name()).map(|found| kind_of(found.file_type())) {
                Ok(EntryKind::Folder) => FileError::IsFolder(self.to_string()),
                Ok(EntryKind::Other) => FileError::NotRegular(self.to_string()),
                Ok(EntryKind::Link) => FileError::Changed(self.to_string()),
                _ => self.error("read", error),
            }),
        }
    }

    pub(crate) fn read_opened(&self, opened: &OpenFile, limit: u64) -> Result<Vec<u8>, FileError> {
        let too_large = || FileError::TooLarge { path: self.to_string(), limit_mib: limit / MIB };
        let size = opened.metadata.len();
        if size > limit {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(usize::try_from(size).map_err(|_| too_large())? + 1);
        // The file may be growing, so the size above is not a bound.
        let read = (&opened.file).take(limit + 1).read_to_end(&mut bytes).map_err(|error| self.error("read", error))?;
        if read as u64 > limit { Err(too_large()) } else { Ok(bytes) }
    }

    /// The last component, or `.` for a root.
    pub(crate) fn name(&self) -> &OsStr {
        self.relative.file_name().unwrap_or(OsStr::new("."))
    }

    pub(crate) fn in_parent<T>(&self, work: impl FnOnce(&Dir) -> io::Result<T>) -> io::Result<T> {
        self.descend(|_, _| Ok(()), work)
    }

    /// Runs `work` in the parent folder, calling `before_entering` at each folder on the way down.
    pub(crate) fn descend<T>(
        &self,
        mut before_entering: impl FnMut(&Dir, &OsStr) -> io::Result<()>,
        work: impl FnOnce(&Dir) -> io::Result<T>,
    ) -> io::Result<T> {
        let root = self.root.handle()?;
        let mut entered = None;
        for name in self.relative.parent().into_iter().flatten() {
            let folder = entered.as_ref().unwrap_or(&*root);
            before_entering(folder, name)?;
            entered = Some(folder.open_dir_nofollow(name)?);
        }
        work(entered.as_ref().unwrap_or(&*root))
    }

    fn open_any_kind_in(&self, parent: &Dir) -> io::Result<fs::File> {
        // Without `nonblock`, opening a pipe waits for a writer.
        let mut options = OpenOptions::new();
        Ok(parent.open_with(self.name(), options.read(true).nonblock(true).follow(FollowSymlinks::No))?.into_std())
    }

    fn folder(&self) -> Option<&OsStr> {
        self.relative.parent().map(Path::as_os_str)
    }

    pub(crate) fn error(&self, action: &'static str, source: io::Error) -> FileError {
        FileError::io(action, self.to_string(), source)
    }
}

/// Opens the files that a walk finds. It keeps the latest folder open, so as not to descend from the root for each
/// file.
#[derive(Default)]
pub struct Opener {
    latest: Option<(ConfinedPath, Dir)>,
}

impl Opener {
    /// `path` should be a regular file. If it has since become another kind, reading it still cannot block.
    pub fn open(&mut self, path: &ConfinedPath) -> io::Result<fs::File> {
        let is_same_folder = |(earlier, _): &(ConfinedPath, Dir)| {
            Arc::ptr_eq(&earlier.root, &path.root) && earlier.folder() == path.folder()
        };
        let (_, folder) = match self.latest.take().filter(is_same_folder) {
            Some(latest) => self.latest.insert(latest),
            None => self.latest.insert((path.clone(), path.in_parent(Dir::try_clone)?)),
        };
        path.open_any_kind_in(folder)
    }
}

/// The path as a caller would write it: relative in the first root, and absolute in the others.
impl fmt::Display for ConfinedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.root.rank != Rank::First {
            platform::with_slashes(&self.absolute()).fmt(f)
        } else if self.relative.as_os_str().is_empty() {
            f.write_str(".")
        } else {
            platform::with_slashes(&self.relative).fmt(f)
        }
    }
}

fn kind_of(file_type: cap_std::fs::FileType) -> EntryKind {
    if file_type.is_file() {
        EntryKind::File
    } else if file_type.is_dir() {
        EntryKind::Folder
    } else if file_type.is_symlink() {
        EntryKind::Link
    } else {
        EntryKind::Other
    }
}
