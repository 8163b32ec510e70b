//! Linux and macOS.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, Permissions};
use xattr::FileExt;

/// The path with forward slashes, as messages, globs and mentions write it.
pub fn with_slashes(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

/// Without links, a Unix path has only one spelling, apart from letter case, which the rules allow for.
#[expect(clippy::unnecessary_wraps, reason = "Windows refuses some names")]
pub(crate) fn true_spelling(path: PathBuf) -> Result<PathBuf, &'static str> {
    Ok(path)
}

pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub(crate) fn create_link_in(folder: &Dir, target: &Path, name: &OsStr) -> io::Result<()> {
    folder.symlink_contents(target, name)
}

/// Distinguishes a folder from a newer one of the same name.
pub fn identity(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// Unlike the time of modification, a program cannot set this one back.
pub fn changed_at(metadata: &Metadata) -> Option<SystemTime> {
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since_epoch)
}

/// `None` where the system has no permission bits.
pub fn mode(metadata: &Metadata) -> Option<u32> {
    Some(metadata.mode() & 0o7777)
}

pub(crate) fn set_mode(file: &fs::File, mode: u32) -> io::Result<()> {
    file.set_permissions(fs::Permissions::from_mode(mode))
}

pub(crate) fn set_mode_in(folder: &Dir, name: &OsStr, mode: u32) -> io::Result<()> {
    folder.set_permissions(name, Permissions::from_std(fs::Permissions::from_mode(mode)))
}

/// Empty on a file system that does not support them.
pub(crate) fn extended_attributes(file: &fs::File) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let names = match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(BTreeMap::new()),
        names => names?,
    };
    let read = |name: OsString| Ok((name.to_string_lossy().into_owned(), file.get_xattr(name)?.unwrap_or_default()));
    names.map(read).collect()
}

/// `None` removes it.
pub(crate) fn set_extended_attribute(file: &fs::File, name: &str, value: Option<&[u8]>) -> io::Result<()> {
    value.map_or_else(|| file.remove_xattr(name), |value| file.set_xattr(name, value))
}

pub(crate) fn let_owner_write(folder: &Dir) -> io::Result<()> {
    let mode = cap_std::fs::MetadataExt::mode(&folder.dir_metadata()?);
    set_mode_in(folder, OsStr::new("."), mode | 0o200)
}

/// Only root may change a file's owner, but a member of its group can still keep the group.
pub(crate) fn copy_owner(original: &Metadata, file: &fs::File) {
    let _ =
        fchown(file, Some(original.uid()), Some(original.gid())).or_else(|_| fchown(file, None, Some(original.gid())));
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub(crate) fn make_file_private(options: &mut OpenOptions) {
    options.mode(0o600);
}

pub(crate) fn make_staged_file_private(options: &mut cap_std::fs::OpenOptions) {
    cap_std::fs::OpenOptionsExt::mode(options, 0o600);
}
