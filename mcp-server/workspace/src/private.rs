//! Helve's own files, which only the user may read.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::platform;
pub use crate::platform::create_private_folder as create_folder;

pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    platform::make_file_private(&mut options);
    options
}

/// Replaces `path` atomically.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Creates `path` atomically. If another process creates it first, that file is kept.
pub fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    match stage(path, bytes)?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}

/// Makes sure that `path` holds `bytes`. A file that is there already may be damaged.
pub fn ensure_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|present| present == bytes) { Ok(()) } else { replace_file(path, bytes) }
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    create_folder(folder)?;
    let mut staged = crate::staging::private_file(folder)?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}
