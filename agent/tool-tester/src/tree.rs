//! A case's files: writing, reading and comparing them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::{Context, Result, ensure};
use base64::Engine;
use helve_workspace::MIB;

use crate::case::File;

const MAX_FILE_MIB: u64 = 64;
pub(crate) const MAX_QUOTED_CHARS: usize = 600;

pub(crate) type Tree = BTreeMap<PathBuf, Node>;

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Node {
    File(Vec<u8>),
    Link(PathBuf),
}

pub(crate) fn compare_files(expected: &Tree, actual: &Tree) -> Vec<String> {
    let describe = |node: Option<&Node>| node.map_or("no file".to_owned(), Node::to_string);
    let paths: BTreeSet<&PathBuf> = expected.keys().chain(actual.keys()).collect();
    let differing = paths.into_iter().filter(|path| expected.get(*path) != actual.get(*path));
    differing
        .map(|path| {
            format!(
                "{}: expected {}\n  but found {}",
                path.display(),
                describe(expected.get(path)),
                describe(actual.get(path))
            )
        })
        .collect()
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Link(target) => write!(f, "a link to {}", target.display()),
            Self::File(bytes) => match str::from_utf8(bytes) {
                Ok(text) => f.write_str(&quote(text)),
                Err(_) => write!(f, "the bytes \"{}\"", bytes[..bytes.len().min(MAX_QUOTED_CHARS)].escape_ascii()),
            },
        }
    }
}

pub(crate) fn quote(text: &str) -> String {
    let end = text.floor_char_boundary(MAX_QUOTED_CHARS);
    format!("{:?}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

pub(crate) fn tree_of(files: &BTreeMap<String, File>) -> Result<Tree> {
    files.iter().map(|(path, file)| Ok((relative(path)?, node_of(file)?))).collect()
}

pub(crate) fn relative(path: &str) -> Result<PathBuf> {
    let components = Path::new(path).components().filter(|component| *component != Component::CurDir);
    let relative: PathBuf = components.collect();
    let is_plain = relative.components().all(|component| matches!(component, Component::Normal(_)));
    ensure!(is_plain && relative.file_name().is_some(), "The file {path:?} must have a relative path, without `..`.");
    Ok(relative)
}

pub(crate) fn node_of(file: &File) -> Result<Node> {
    Ok(match file {
        File::Text(text) => Node::File(text.clone().into_bytes()),
        File::Link { link } => Node::Link(link.into()),
        File::Bytes { base64 } => {
            Node::File(base64::prelude::BASE64_STANDARD.decode(base64).context("A file's base64 is wrong")?)
        }
        File::Repeated { text, repeat } => {
            ensure!(
                text.len().saturating_mul(*repeat) as u64 <= MAX_FILE_MIB * MIB,
                "A file is over {MAX_FILE_MIB} MiB. Repeat less."
            );
            Node::File(text.repeat(*repeat).into_bytes())
        }
    })
}

/// A case may come from anyone, so none of its files is written through one of its links.
pub(crate) fn write_tree(root: &Path, tree: &Tree) -> Result<()> {
    for (path, node) in tree {
        let is_linked = path.ancestors().any(|part| part.file_name().is_some() && root.join(part).is_symlink());
        ensure!(!is_linked, "The file {} lies behind a link. Give its real path.", path.display());
        let target = root.join(path);
        let created = fs::create_dir_all(target.parent().unwrap_or(root)).and_then(|()| match node {
            Node::File(bytes) => fs::write(&target, bytes),
            Node::Link(link) => helve_workspace::platform::create_link(link.as_ref(), &target),
        });
        created.with_context(|| format!("Cannot create the file {}", path.display()))?;
    }
    Ok(())
}

pub(crate) fn read_tree(root: &Path, folder: &Path, tree: &mut Tree) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        let kind = entry.file_type()?;
        if kind.is_dir() {
            read_tree(root, &path, tree)?;
        } else if kind.is_symlink() {
            tree.insert(path, Node::Link(fs::read_link(entry.path())?));
        } else if kind.is_file() {
            tree.insert(path, Node::File(fs::read(entry.path())?));
        }
    }
    Ok(())
}
