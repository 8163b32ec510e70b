//! Replacing a file's bytes atomically.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::Dir;
use parking_lot::Mutex;

use crate::diff::readable_pair;
use crate::{Attributes, Charset, ConfinedPath, Diff, FileError, OpenFile, PlainText, lock_within, platform};

/// How long to wait for another process's lock on a folder. Helve holds one only to compare and rename.
const FOLDER_LOCK_WAIT: Duration = Duration::from_secs(2);

/// Orders this process's writes, also on file systems that cannot lock a folder.
static COMMITS: Mutex<()> = Mutex::new(());

/// New bytes for a file, with the bytes that they were prepared against.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: ConfinedPath,
    /// `None` if there was no file.
    pub before: Option<Vec<u8>>,
    /// `None` deletes the file.
    pub after: Option<Vec<u8>>,
    /// The attributes to give the file if this creates it.
    pub attributes: Option<Attributes>,
    /// The encoding that the caller has named.
    pub charset: Option<Charset>,
}

impl FileChange {
    pub fn new(path: ConfinedPath, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self { path, before, after, attributes: None, charset: None }
    }

    pub fn diff(&self) -> Diff {
        Diff::between(&self.path.to_string(), self.before.as_deref(), self.after.as_deref(), self.charset)
    }

    /// The text before and after, as a reviewer sees it.
    pub fn texts(&self) -> [Option<String>; 2] {
        readable_pair([self.before.as_deref(), self.after.as_deref()], self.charset)
    }

    /// The same change, leading to a reviewer's `text` instead. The file keeps its encoding and line endings.
    pub fn amended(&self, text: &str) -> Result<Self, FileError> {
        let sample = [&self.before, &self.after].into_iter().flatten().find(|bytes| !bytes.is_empty());
        let file = self.path.decode(sample.map_or(&[], Vec::as_slice), self.charset)?;
        let saved = PlainText::new(&file.text);
        let everything = 0..saved.as_str().len();
        let after = self.path.encode(&saved.replace(&[everything], text), &file)?;
        Ok(Self { after: Some(after), ..self.clone() })
    }

    /// Fails if [`Self::commit`] would be refused now, so that nobody is asked to approve it.
    pub fn check(&self) -> Result<(), FileError> {
        match self.path.in_parent(|parent| Ok(self.compare(parent))) {
            Ok(compared) => compared.map(drop),
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.before.is_none() => Ok(()),
            Err(error) => Err(self.write_error(error)),
        }
    }

    /// Writes `after` if the file still holds `before`. A crash at any point leaves one or the other.
    pub fn commit(&self) -> Result<(), FileError> {
        let create_missing = |folder: &Dir, name: &OsStr| match self.before {
            None => create_folder(folder, name),
            Some(_) => Ok(()),
        };
        self.path.descend(create_missing, |parent| self.commit_in(parent)).map_err(|error| self.write_error(error))?
    }

    /// The outer error is an I/O failure. The inner one says that the file has changed or is read-only.
    fn commit_in(&self, parent: &Dir) -> io::Result<Result<(), FileError>> {
        let original = match self.compare(parent) {
            Ok(original) => original,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let staged = self.after.as_ref().map(|bytes| self.stage(parent, original.as_ref(), bytes)).transpose()?;
        drop(original);

        let lock = FolderLock::acquire(parent);
        if let Err(refusal) = self.compare(parent) {
            return Ok(Err(refusal));
        }
        match staged {
            Some(staged) => staged.replace(self.path.name())?,
            None => parent.remove_file(self.path.name())?,
        }
        drop(lock);
        sync_folder(parent);
        Ok(Ok(()))
    }

    fn stage<'a>(&self, parent: &'a Dir, original: Option<&OpenFile>, bytes: &[u8]) -> io::Result<Staged<'a>> {
        let own = original.map(|original| Attributes::of(&original.file)).transpose()?;
        let attributes = own.as_ref().or(self.attributes.as_ref());
        let mut staged =
            Staged::new(parent, self.path.absolute().parent().unwrap_or(Path::new("")), attributes.is_some())?;
        // Permissions come first, so that a private file's text is never in a file that others can read.
        if let Some(original) = original {
            platform::copy_owner(&original.metadata, &staged.file);
        }
        if let Some(attributes) = attributes {
            attributes.apply_to(&staged.file)?;
        }
        staged.file.write_all(bytes)?;
        if let Some(time) = original.and_then(|original| self.time_for_python(original)) {
            let _ = staged.file.set_modified(time);
        }
        staged.file.sync_all()?;
        Ok(staged)
    }

    /// Python knows a source by its size and its time in whole seconds. After two versions in one second, it would run
    /// the bytecode of the first.
    fn time_for_python(&self, original: &OpenFile) -> Option<SystemTime> {
        self.path.relative().extension().filter(|extension| *extension == "py")?;
        let earlier = original.metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let next_second = UNIX_EPOCH.checked_add(Duration::from_secs(earlier.as_secs() + 1))?;
        (next_second > SystemTime::now()).then_some(next_second)
    }

    /// Checks that the file holds `before` and may be written, and opens it if it exists.
    fn compare(&self, parent: &Dir) -> Result<Option<OpenFile>, FileError> {
        let changed = || FileError::Changed(self.path.to_string());
        match (self.path.open_in(parent), &self.before) {
            (Err(FileError::Missing(_)), None) => Ok(None),
            (Err(error @ FileError::Io { .. }), _) => Err(error),
            (Ok(opened), Some(before)) => match self.path.read_opened(&opened, before.len() as u64) {
                Err(error @ FileError::Io { .. }) => Err(error),
                Ok(now) if now == *before && self.after.is_some() && opened.metadata.permissions().readonly() => {
                    Err(FileError::ReadOnly(self.path.to_string()))
                }
                Ok(now) if now == *before => Ok(Some(opened)),
                _ => Err(changed()),
            },
            _ => Err(changed()),
        }
    }

    fn write_error(&self, error: io::Error) -> FileError {
        match self.path.error("write", error) {
            FileError::Missing(path) => FileError::Changed(path),
            other => other,
        }
    }
}

/// New bytes under a temporary name beside their file. Dropping it removes them.
struct Staged<'a> {
    folder: &'a Dir,
    name: String,
    file: fs::File,
    _note: Option<tempfile::NamedTempFile>,
}

impl<'a> Staged<'a> {
    /// If `is_private`, nobody else can open the file until its permissions are set.
    fn new(folder: &'a Dir, path: &Path, is_private: bool) -> io::Result<Self> {
        let (name, note) = crate::staging::name_in(path);
        let mut options = cap_std::fs::OpenOptions::new();
        if is_private {
            platform::make_staged_file_private(&mut options);
        }
        let file = folder.open_with(&name, options.write(true).create_new(true))?.into_std();
        Ok(Self { folder, name, file, _note: note })
    }

    fn replace(self, name: &OsStr) -> io::Result<()> {
        self.folder.rename(&self.name, self.folder, name)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

pub(crate) fn create_folder(parent: &Dir, name: &OsStr) -> io::Result<()> {
    if parent.symlink_metadata(name).is_ok() {
        return Ok(());
    }
    match parent.create_dir(name) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => sync_folder(parent),
    }
    Ok(())
}

/// Makes a rename or a new child survive a power cut. Not every file system can, and the change is made either way.
fn sync_folder(folder: &Dir) {
    let _ = folder.open(".").and_then(|handle| handle.sync_all());
}

/// Keeps other Helve threads and processes from writing between our comparison and our rename.
struct FolderLock {
    _across_processes: Option<fs::File>,
    _across_threads: parking_lot::MutexGuard<'static, ()>,
}

impl FolderLock {
    fn acquire(folder: &Dir) -> Self {
        let threads = COMMITS.lock();
        let handle = folder.open(".").map(cap_std::fs::File::into_std).ok();
        // Without the lock, the comparison still catches all but the narrowest race.
        let _ = handle.as_ref().map(|handle| lock_within(handle, FOLDER_LOCK_WAIT, &|| false));
        Self { _across_processes: handle, _across_threads: threads }
    }
}
