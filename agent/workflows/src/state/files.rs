//! The workspace as a set of digests, and parts of it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use helve_workspace::Digest;
use serde::{Deserialize, Serialize};

const SOURCE_ENDINGS: &str = "bash c cc cjs clj cpp cs css cxx dart erl ex exs go h hpp hs htm html java js jsx kt lua \
    m mjs ml php pl ps1 py r rb rs scala scss sh sql svelte swift ts tsx vue zig";

pub(crate) fn is_source(path: &str) -> bool {
    Path::new(path)
        .extension()
        .is_some_and(|ending| SOURCE_ENDINGS.split(' ').any(|own| ending.eq_ignore_ascii_case(own)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct File {
    pub(crate) digest: Digest,
    pub(crate) is_test: bool,
}

/// By the paths that tools show.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    all: BTreeMap<String, File>,
    /// `None` stands for the product code.
    fingerprints: RefCell<HashMap<Option<Scope>, Digest>>,
}

/// `None` is no file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Edit {
    pub(crate) path: String,
    pub(crate) before: Option<Digest>,
    pub(crate) after: Option<Digest>,
    pub(crate) is_test: bool,
}

impl FromIterator<(String, File)> for Files {
    fn from_iter<I: IntoIterator<Item = (String, File)>>(files: I) -> Self {
        Self { all: files.into_iter().collect(), fingerprints: RefCell::default() }
    }
}

impl Files {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&String, &File)> + Clone {
        self.all.iter()
    }

    pub(crate) fn digest(&self, path: &str) -> Option<Digest> {
        self.all.get(path).map(|file| file.digest)
    }

    fn is_test(&self, path: &str) -> bool {
        self.all.get(path).is_some_and(|file| file.is_test)
    }

    pub(crate) fn set(&mut self, path: &str, file: Option<File>) {
        self.fingerprints.get_mut().clear();
        match file {
            Some(file) => self.all.insert(path.to_owned(), file),
            None => self.all.remove(path),
        };
    }

    pub(crate) fn fingerprint(&self, scope: &Scope) -> Digest {
        self.fingerprint_of(Some(scope.clone()), |path, _| scope.contains(path))
    }

    pub(crate) fn product_fingerprint(&self) -> Digest {
        self.fingerprint_of(None, |_, file| !file.is_test)
    }

    fn fingerprint_of(&self, key: Option<Scope>, concerns: impl Fn(&str, &File) -> bool) -> Digest {
        *self.fingerprints.borrow_mut().entry(key).or_insert_with(|| {
            let concerned = self.all.iter().filter(|(path, file)| concerns(path, file));
            Digest::of_parts(concerned.flat_map(|(path, file)| [path.as_bytes(), file.digest.as_bytes()]))
        })
    }

    pub(crate) fn edits_to(&self, later: &Self) -> Vec<Edit> {
        let new = later.all.keys().filter(|path| !self.all.contains_key(*path));
        let compare = |path: &String| Edit {
            path: path.clone(),
            before: self.digest(path),
            after: later.digest(path),
            is_test: self.is_test(path) || later.is_test(path),
        };
        self.all.keys().chain(new).filter(|path| self.digest(path) != later.digest(path)).map(compare).collect()
    }
}

/// Files and folders. They are never patterns, so whether two scopes overlap is always known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Scope(pub(crate) Vec<String>);

impl Scope {
    pub(crate) fn everything() -> Self {
        Self(vec![".".to_owned()])
    }

    pub(crate) fn contains(&self, path: &str) -> bool {
        self.0.iter().any(|own| own == "." || Path::new(path).starts_with(own))
    }

    /// Letter case is ignored, as some file systems ignore it.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|scope| Self(scope.0.iter().map(|path| path.to_lowercase()).collect()));
        own.0.iter().any(|path| other.contains(path)) || other.0.iter().any(|path| own.contains(path))
    }
}

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.join(", "))
    }
}
