//! Temporary files, and sweeping up those of a process that was killed.
//!
//! Each temporary file is in one tracking folder, or has a note there, which its process keeps locked. So a sweep reads
//! one nearly empty folder, however large the workspace is.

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

/// Removes the files that killed processes left, and tracks this process's files in `folder` from now on. `folder` must
/// be directly inside Helve's data folder.
pub fn sweep_and_track_in(folder: PathBuf) {
    for entry in fs::read_dir(FOLDER.get_or_init(|| folder)).into_iter().flatten().flatten() {
        let Some(_lock) = File::open(entry.path()).ok().filter(|file| file.try_lock().is_ok()) else { continue };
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

/// A temporary file that will be renamed into `destination`, one of Helve's own folders.
pub(crate) fn private_file(destination: &Path) -> io::Result<NamedTempFile> {
    // A rename cannot cross file systems, and the settings may be on another than the data.
    let tracked = FOLDER.get().filter(|folder| folder.parent().is_some_and(|data| destination.starts_with(data)));
    locked_file(tracked.map_or(destination, PathBuf::as_path), STAGED)
}

/// A name for a temporary file in the workspace's `folder`, and its note. Keep the note while the file may exist.
pub(crate) fn name_in(folder: &Path) -> (String, Option<NamedTempFile>) {
    let name = format!("{IN_WORKSPACE}{}{ENDING}", uuid::Uuid::new_v4().simple());
    // A write goes ahead even if its note cannot be made.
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
        // A sweep may have removed the file just before it was locked.
        if file.as_file().lock().is_err() || file.path().exists() {
            return Ok(file);
        }
    }
}

#[test]
fn only_a_file_for_the_data_folder_is_staged_in_it() {
    let [data, settings] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let staging = data.path().join("staging");
    sweep_and_track_in(staging.clone());
    assert_eq!(private_file(&data.path().join("chats")).unwrap().path().parent(), Some(&*staging));
    assert_eq!(private_file(settings.path()).unwrap().path().parent(), Some(settings.path()));
}
