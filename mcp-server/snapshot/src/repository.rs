//! What git adds to a snapshot: its ignore rules, the files that it tracks in spite of them, and its stored contents.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_process::ask_git;
use helve_workspace::real_path;
use serde::{Deserialize, Serialize};

use crate::ignoring::{GENERATED, MARKERS, Rules};
use crate::listing::{BlobId, Stamp};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Repository {
    /// The workspace's root that lies in it.
    pub(crate) root: PathBuf,
    top: PathBuf,
    exclude_file: PathBuf,
    /// The ignored files that are tracked, and the folders above them.
    pub(crate) tracked: BTreeSet<PathBuf>,
    /// Of the index and the top ignore file, when those were listed.
    stamps: [Option<Stamp>; 2],
}

impl Repository {
    /// `None` if `root` is in no repository, or is ignored by it.
    pub(crate) fn around(root: &Path, earlier: &[Self]) -> Option<Self> {
        helve_workspace::repository_of(root)?;
        let question = ["rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "info/exclude"];
        let answer = String::from_utf8(ask_git(root, &question, b"")?).ok()?;
        let paths: Vec<PathBuf> = answer.lines().map(|path| real_path(&root.join(path))).collect();
        let [top, index, exclude_file] = paths.try_into().ok()?;
        let stamps = [index, top.join(".gitignore")].map(|file| file.metadata().ok().as_ref().map(Stamp::of));
        let known = earlier.iter().find(|known| known.root == root && known.stamps == stamps);
        let tracked = known.map_or_else(|| tracked_though_ignored(root), |known| known.tracked.clone());
        let repository = Self { root: root.to_owned(), top, exclude_file, tracked, stamps };
        let rules = repository.rules_above_root();
        let mut folders = root.ancestors().take_while(|folder| *folder != repository.top);
        (root.starts_with(&repository.top) && !folders.any(|folder| rules.ignore(folder, true))).then_some(repository)
    }

    pub(crate) fn rules_above_root(&self) -> Arc<Rules> {
        let files = ignore::gitignore::gitconfig_excludes_path().into_iter().chain([self.exclude_file.clone()]);
        let rules = files.fold(Rules::built_in(&self.top, &self.tracked), |rules, file| rules.and(&self.top, &file));
        let above: Vec<&Path> = self.root.ancestors().skip(1).filter(|folder| folder.starts_with(&self.top)).collect();
        above.iter().rev().fold(rules, |rules, folder| rules.and(folder, &folder.join(".gitignore")))
    }

    /// Those of `ids` that git has stored.
    pub(crate) fn stored(&self, ids: impl Iterator<Item = BlobId>) -> HashSet<BlobId> {
        let question: String = ids.map(|id| hex::encode(id) + "\n").collect();
        let answer = ask_git(&self.root, &["cat-file", "--buffer", "--batch-check=%(objectname)"], question.as_bytes());
        // The line of a missing one has a further word.
        let lines = answer.iter().flat_map(|answer| answer.split(|byte| *byte == b'\n'));
        lines.filter_map(|line| hex::decode(line).ok()?.try_into().ok()).collect()
    }

    /// The contents of each, in the same order.
    pub(crate) fn read(&self, ids: &[BlobId]) -> Vec<Option<Vec<u8>>> {
        let question: String = ids.iter().map(|id| hex::encode(id) + "\n").collect();
        let answer = ask_git(&self.root, &["cat-file", "--buffer", "--batch=%(objectsize)"], question.as_bytes());
        let mut rest = answer.as_deref().unwrap_or_default();
        let mut next = || {
            let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            rest = after;
            let size: usize = str::from_utf8(header).ok()?.trim_end().parse().ok()?;
            let bytes = rest.get(..size)?.to_vec();
            rest = rest.get(size + 1..)?;
            Some(bytes)
        };
        ids.iter().map(|_| next()).collect()
    }
}

fn tracked_though_ignored(root: &Path) -> BTreeSet<PathBuf> {
    let mut question = vec!["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
    question.extend(GENERATED.iter().chain(&MARKERS).flat_map(|name| ["--exclude", name]));
    let answer = ask_git(root, &question, b"").unwrap_or_default();
    let answer = String::from_utf8_lossy(&answer);
    answer.split_terminator('\0').flat_map(|path| Path::new(path).ancestors()).map(|path| root.join(path)).collect()
}
