//! One folder of the workspace, and the handle through which all below it is opened.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use parking_lot::Mutex;

use crate::platform;

#[derive(Debug)]
pub(crate) struct Root {
    pub(crate) path: PathBuf,
    pub(crate) rank: Rank,
    /// With the identity of the folder that it is of.
    opened: Mutex<(Arc<Dir>, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rank {
    /// Its paths are shown, and may be given, as relative paths.
    First,
    Other,
    BesideWorkspace,
}

impl Root {
    /// `path` is a real one.
    pub(crate) fn open(path: PathBuf, rank: Rank) -> io::Result<Self> {
        Ok(Self { opened: Mutex::new(open_folder(&path)?), path, rank })
    }

    /// A handle follows its folder to a new name, as when that is moved aside for a fresh clone. The path is what
    /// counts, unless a link now leads it elsewhere.
    pub(crate) fn handle(&self) -> io::Result<Arc<Dir>> {
        let identity = platform::identity(&self.path.symlink_metadata()?);
        let mut opened = self.opened.lock();
        if opened.1 != identity {
            if dunce::canonicalize(&self.path)? != self.path {
                return Err(io::Error::other(
                    "the workspace's folder has been replaced by a link, so start Helve again",
                ));
            }
            *opened = open_folder(&self.path)?;
        }
        Ok(Arc::clone(&opened.0))
    }
}

fn open_folder(path: &Path) -> io::Result<(Arc<Dir>, u64)> {
    let file = Dir::open_ambient_dir(path, cap_std::ambient_authority())?.into_std_file();
    let identity = platform::identity(&file.metadata()?);
    Ok((Arc::new(Dir::from_std_file(file)), identity))
}
