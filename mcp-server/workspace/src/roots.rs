//! The workspace's roots, and turning a path as written into the real place it names.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use crate::root::{Rank, Root};
use crate::{ConfinedPath, FileError, platform};

const MAX_PATH_BYTES: usize = 4096;
/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// The folders that tools may use. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Workspace {
    roots: Vec<Arc<Root>>,
}

impl Workspace {
    /// Opens `folders`, or the current folder if there are none.
    pub fn open(folders: &[impl AsRef<Path>]) -> Result<Self, FileError> {
        let mut folders: Vec<&Path> = folders.iter().map(AsRef::as_ref).collect();
        if folders.is_empty() {
            folders.push(Path::new("."));
        }
        let mut roots: Vec<Arc<Root>> = Vec::new();
        for folder in folders {
            let root = open_root(folder, if roots.is_empty() { Rank::First } else { Rank::Other })
                .map_err(|source| FileError::BadRoot { path: folder.display().to_string(), source })?;
            if roots.iter().all(|known| known.path != root.path) {
                roots.push(Arc::new(root));
            }
        }
        Ok(Self { roots })
    }

    /// A folder outside the user's workspace, whose paths are therefore shown in full.
    pub fn beside(folder: &Path) -> Result<Self, FileError> {
        let root = open_root(folder, Rank::BesideWorkspace)
            .map_err(|error| FileError::io("open", folder.display().to_string(), error))?;
        Ok(Self { roots: vec![Arc::new(root)] })
    }

    /// Each root's real path, in the order given.
    pub fn roots(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.roots.iter().map(|root| root.path.as_path())
    }

    pub fn confined_roots(&self) -> impl Iterator<Item = ConfinedPath> {
        self.roots.iter().map(|root| ConfinedPath::new(Arc::clone(root), PathBuf::new()))
    }

    /// Like [`ConfinedPath::found`], below any root.
    pub fn found(&self, absolute: &Path) -> Option<ConfinedPath> {
        self.confined_roots().find_map(|root| root.found(absolute))
    }

    pub fn first_root(&self) -> &Path {
        &self.roots[0].path
    }

    /// Follows the links in `given`, dangling ones too, and accepts the result only if it lies in a root.
    /// The file need not exist.
    pub fn resolve(&self, given: &str) -> Result<ConfinedPath, FileError> {
        let bad = |problem| FileError::BadPath { path: given.chars().take(200).collect(), problem };
        if given.len() > MAX_PATH_BYTES {
            return Err(bad("is longer than 4,096 bytes. Use a shorter one"));
        }
        if given.contains(['\0', '\n', '\r']) {
            return Err(bad("holds a line break or a NUL. Give one path, on one line"));
        }
        if given.starts_with("~/") && !self.first_root().join("~").exists() {
            return Err(bad("starts with ~, which is not expanded. Give a path inside the workspace"));
        }
        self.confine(Path::new(given))
    }

    /// Like [`Self::resolve`], for a path of Helve's own making, which need not be UTF-8.
    pub fn confine(&self, path: &Path) -> Result<ConfinedPath, FileError> {
        let given = path.to_string_lossy();
        let bad = |problem| FileError::BadPath { path: given.chars().take(200).collect(), problem };
        let real = follow_links(self.first_root(), path)
            .ok_or_else(|| bad("leads round a loop of links. Name the real file"))?;
        let real = platform::true_spelling(real).map_err(bad)?;
        self.roots
            .iter()
            .find_map(|root| Some(ConfinedPath::new(Arc::clone(root), real.strip_prefix(&root.path).ok()?.to_owned())))
            .ok_or_else(|| FileError::Outside {
                path: given.to_string(),
                roots: self.roots().map(|root| root.display().to_string()).collect::<Vec<_>>().join(" or "),
            })
    }
}

fn open_root(folder: &Path, rank: Rank) -> io::Result<Root> {
    // On Windows, the standard library's form of it is one that users do not write and `cmd` refuses.
    Root::open(dunce::canonicalize(folder)?, rank)
}

/// Like `fs::canonicalize`, for a path whose end may not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    follow_links(Path::new(""), &absolute).and_then(|real| platform::true_spelling(real).ok()).unwrap_or(absolute)
}

/// `None` means a loop of links.
fn follow_links(start: &Path, path: &Path) -> Option<PathBuf> {
    let mut real = start.to_owned();
    let mut remaining = path.to_owned();
    'links: for _ in 0..=MAX_LINKS {
        let mut components = remaining.components();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                Component::Prefix(_) | Component::RootDir => real.push(component),
                Component::Normal(name) => {
                    real.push(name);
                    if let Ok(target) = fs::read_link(&real) {
                        real.pop();
                        remaining = target.join(components.as_path());
                        continue 'links;
                    }
                }
            }
        }
        return Some(real);
    }
    None
}
