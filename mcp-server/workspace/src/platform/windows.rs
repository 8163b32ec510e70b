//! Windows. The Unix module says what each name is for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{MetadataExt, symlink_dir, symlink_file};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::Dir;

pub fn with_slashes(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/").into()
}

/// A file has more names than one here: `GIT~1`, `.git.` and `.env::$DATA` would each get past a rule.
pub(crate) fn true_spelling(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_alias = |name: Cow<'_, str>| name.contains(':') || name.ends_with(['.', ' ']);
    if path.components().any(|part| matches!(part, Component::Normal(name) if is_alias(name.to_string_lossy()))) {
        return Err("has a name with a colon, or one that ends in a dot or a space. Use the file's plain name");
    }
    let spelled = path.ancestors().find_map(|existing| {
        let real = dunce::canonicalize(existing).ok()?;
        let rest = path.strip_prefix(existing).ok()?;
        Some(real.components().chain(rest.components()).collect())
    });
    Ok(spelled.unwrap_or(path))
}

pub fn create_link(target: &Path, link: &Path) -> io::Result<()> {
    if link.with_file_name(target).is_dir() { symlink_dir(target, link) } else { symlink_file(target, link) }
}

pub(crate) fn create_link_in(folder: &Dir, target: &Path, name: &OsStr) -> io::Result<()> {
    cap_fs_ext::DirExt::symlink(folder, target, name)
}

pub fn identity(metadata: &Metadata) -> u64 {
    metadata.creation_time()
}

pub fn changed_at(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

// There are no permission bits. A file takes its access list from its folder, and Helve's own lie in the user's
// profile.

pub fn mode(_: &Metadata) -> Option<u32> {
    None
}

#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(crate) fn set_mode(_: &fs::File, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(crate) fn set_mode_in(_: &Dir, _name: &OsStr, _mode: u32) -> io::Result<()> {
    Ok(())
}

#[expect(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub(crate) fn extended_attributes(_: &fs::File) -> io::Result<BTreeMap<String, Vec<u8>>> {
    Ok(BTreeMap::new())
}

pub(crate) fn set_extended_attribute(_: &fs::File, _name: &str, _value: Option<&[u8]>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn let_owner_write(_: &Dir) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn copy_owner(_: &Metadata, _: &fs::File) {}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub(crate) fn make_file_private(_: &mut OpenOptions) {}

pub(crate) fn make_staged_file_private(_: &mut cap_std::fs::OpenOptions) {}

#[cfg(test)]
mod tests {
    use crate::Workspace;

    #[test]
    fn every_spelling_of_a_file_leads_to_its_true_name() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("Settings")).unwrap();
        let workspace = Workspace::open(&[folder.path()]).unwrap();
        let absolute = folder.path().join("Settings/new.txt").display().to_string();
        for given in [r"Settings\new.txt", "SETTINGS/new.txt", &absolute, &absolute.to_lowercase()] {
            assert_eq!(workspace.resolve(given).unwrap().to_string(), "Settings/new.txt", "{given}");
        }
        for given in [".git./config", ".env ", ".env::$DATA"] {
            assert!(workspace.resolve(given).unwrap_err().to_string().contains("plain name"), "{given}");
        }
    }
}
