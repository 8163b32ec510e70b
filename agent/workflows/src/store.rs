//! Goals on disk: a JSON file each, with the file contents and pictures that they refer to.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use helve_workspace::{Digest, private};
use serde::{Deserialize, Serialize};

use crate::state::Goal;

const FORMAT: &str = "helve-goal";
const VERSION: u32 = 1;
const MAX_GOALS: usize = 100;

#[derive(Serialize, Deserialize)]
struct Saved<G> {
    format: String,
    version: u32,
    goal: G,
}

pub(crate) struct Store {
    folder: PathBuf,
    _lock: File,
}

impl Store {
    /// A workspace runs one goal at a time, or neither could tell whose a change is.
    pub(crate) fn lock(folder: PathBuf) -> Result<Self, String> {
        let open = || private::options().create(true).append(true).open(folder.join("lock"));
        let lock = private::create_folder(&folder).and_then(|()| open()).map_err(|error| unusable(&folder, &error))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                Err("Another goal is running in this workspace. Wait for it, or stop it.".to_owned())
            }
            _ => Ok(Self { folder, _lock: lock }),
        }
    }

    /// Oldest first. One that cannot be read is left as it is, with a warning.
    pub(crate) fn load(&self, warn: &dyn Fn(String)) -> Vec<Goal> {
        let read = |file: PathBuf| {
            let goal = fs::read(&file).map_err(|error| error.to_string()).and_then(|bytes| parse(&bytes));
            goal.map_err(|problem| warn(format!("The goal in {} is passed over: {problem}.", file.display()))).ok()
        };
        let mut goals: Vec<Goal> = self.files().filter_map(read).collect();
        goals.sort_by_key(|goal| goal.started);
        goals
    }

    /// Deletes all but the newest `goals`, with the contents that only they referred to. What fails is tried next time.
    pub(crate) fn prune(&self, goals: &mut Vec<Goal>) {
        let Some(excess @ 1..) = goals.len().checked_sub(MAX_GOALS) else { return };
        goals.drain(..excess).for_each(|goal| drop(fs::remove_file(self.file_of(&goal))));
        // As text, so that the contents of a goal in a newer format stay too.
        let Ok(texts) = self.files().map(fs::read_to_string).collect::<io::Result<Vec<_>>>() else { return };
        let words: HashSet<&str> = texts.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_hexdigit())).collect();
        for content in fs::read_dir(self.folder.join("contents")).into_iter().flatten().flatten() {
            if !words.contains(&*content.file_name().to_string_lossy()) {
                let _ = fs::remove_file(content.path());
            }
        }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|end| end == "json"))
    }

    fn file_of(&self, goal: &Goal) -> PathBuf {
        self.folder.join(&goal.id).with_extension("json")
    }

    pub(crate) fn save(&self, goal: &Goal) -> Result<(), String> {
        let saved =
            serde_json::to_vec(&Saved { format: FORMAT.to_owned(), version: VERSION, goal }).map_err(io::Error::from);
        let file = self.file_of(goal);
        saved.and_then(|bytes| private::replace_file(&file, &bytes)).map_err(|error| unusable(&file, &error))
    }

    pub(crate) fn keep(&self, bytes: &[u8]) -> Result<Digest, String> {
        let digest = Digest::of(bytes);
        let file = self.content_file(digest);
        private::create_file(&file, bytes).map(|()| digest).map_err(|error| unusable(&file, &error))
    }

    pub(crate) fn content(&self, digest: Digest) -> Option<Vec<u8>> {
        fs::read(self.content_file(digest)).ok()
    }

    fn content_file(&self, digest: Digest) -> PathBuf {
        self.folder.join("contents").join(digest.to_string())
    }
}

fn parse(bytes: &[u8]) -> Result<Goal, String> {
    let header: Saved<serde::de::IgnoredAny> = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    if header.format != FORMAT || header.version != VERSION {
        return Err(format!("it is in format {}, and this Helve reads only {VERSION}. Upgrade Helve", header.version));
    }
    serde_json::from_slice::<Saved<Goal>>(bytes).map(|saved| saved.goal).map_err(|error| error.to_string())
}

fn unusable(path: &std::path::Path, error: &io::Error) -> String {
    format!("The goal cannot be saved in {}: {error}. Check its permissions and the free disk space.", path.display())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::state::Kind;

    #[test]
    fn the_oldest_goals_go_with_the_contents_that_only_they_had() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::lock(folder.path().to_owned()).unwrap();
        let [old, shared] = [b"old", b"our"].map(|bytes| store.keep(bytes).unwrap());
        for second in 0..=100 {
            let mut goal = Goal::new(second.to_string(), Kind::Tester, Timestamp::from_second(second).unwrap());
            goal.outcome = if second == 0 { format!("{old} {shared}") } else { shared.to_string() };
            store.save(&goal).unwrap();
        }
        store.prune(&mut store.load(&drop));
        assert_eq!((store.load(&drop).len(), store.load(&drop)[0].id.as_str()), (MAX_GOALS, "1"));
        assert_eq!([old, shared].map(|digest| store.content(digest).is_some()), [false, true]);
    }
}
