//! Temporary files, and sweeping up those of a process that was killed.
//!
//! Each lies in one folder, or has a note there, and its maker holds a lock on that. So a sweep reads a single folder
//! that is nearly always empty, however large the workspace is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tempfile::NamedTempFile;

const STAGED: &str = "staged-";
const NOTE: &str = "note-";
const IN_WORKSPACE: &str = ".helve-";
const ENDING: &str = ".tmp";

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Removes what killed processes have left, and keeps track of this one's in `folder` from now on. It must be on the
/// file system of Helve's own data.
pub fn sweep_and_track_in(folder: PathBuf) {
    for entry in fs::read_dir(FOLDER.get_or_init(|| folder)).into_iter().flatten().flatten() {
        let Some(_ours) = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok()) else { continue };
        if entry.file_name().as_encoded_bytes().starts_with(NOTE.as_bytes()) {
            let noted = PathBuf::from(fs::read_to_string(entry.path()).unwrap_or_default());
            let name = noted.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(IN_WORKSPACE) && name.ends_with(ENDING) {
                let _ = fs::remove_file(&noted);
            }
        }
        let _ = fs::remove_file(entry.path());
    }
}

/// One that is to become a file of Helve's own in `destination`.
pub(crate) fn private_file(destination: &Path) -> io::Result<NamedTempFile> {
    locked_file(FOLDER.get().map_or(destination, PathBuf::as_path), STAGED)
}

/// A name for one in the workspace's `folder`, with the note that must be kept for as long as it may exist.
pub(crate) fn name_in(folder: &Path) -> (String, Option<NamedTempFile>) {
    let name = format!("{IN_WORKSPACE}{}{ENDING}", uuid::Uuid::new_v4().simple());
    // A write does not fail for want of a note.
    let note = FOLDER.get().and_then(|tracked| {
        let mut note = locked_file(tracked, NOTE).ok()?;
        note.write_all(folder.join(&name).to_str()?.as_bytes()).ok().map(|()| note)
    });
    (name, note)
}

fn locked_file(folder: &Path, prefix: &str) -> io::Result<NamedTempFile> {
    crate::platform::create_private_folder(folder)?;
    loop {
        let file = tempfile::Builder::new().prefix(prefix).suffix(ENDING).tempfile_in(folder)?;
        // A sweep may have taken it in the moment before it was locked.
        if file.as_file().lock().is_err() || file.path().exists() {
            return Ok(file);
        }
    }
}
