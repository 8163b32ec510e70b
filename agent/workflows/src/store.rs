//! Goals on disk: a JSON file each, with the file contents and pictures that they refer to.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use helve_workspace::stored::Format;
use helve_workspace::{Digest, private};
use serde::{Deserialize, Serialize};

use crate::state::Goal;

const FORMAT: Format = Format { name: "helve-goal", version: 1 };

#[derive(Serialize, Deserialize)]
struct Saved<G> {
    goal: G,
}

pub(crate) struct Store {
    folder: PathBuf,
    _lock: File,
}

impl Store {
    /// A workspace runs one goal at a time, or changes could not be attributed.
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
            let saved = FORMAT.read::<Saved<Goal>>(&file);
            saved.inspect_err(|problem| warn(format!("A goal is passed over. {problem}"))).ok()
        };
        let mut goals: Vec<Goal> = self.files().filter_map(read).map(|saved| saved.goal).collect();
        goals.sort_by_key(|goal| goal.started);
        goals
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|file| file.extension().is_some_and(|end| end == "json"))
    }

    fn file_of(&self, goal: &Goal) -> PathBuf {
        self.folder.join(&goal.id).with_extension("json")
    }

    pub(crate) fn save(&self, goal: &Goal) -> Result<(), String> {
        let file = self.file_of(goal);
        FORMAT.write(&file, &Saved { goal }).map_err(|error| unusable(&file, &error))
    }

    pub(crate) fn keep(&self, bytes: &[u8]) -> Result<Digest, String> {
        let digest = Digest::of(bytes);
        let file = self.content_file(digest);
        private::ensure_file(&file, bytes).map(|()| digest).map_err(|error| unusable(&file, &error))
    }

    /// `None` if it is missing or damaged.
    pub(crate) fn content(&self, digest: Digest) -> Option<Vec<u8>> {
        fs::read(self.content_file(digest)).ok().filter(|bytes| Digest::of(bytes) == digest)
    }

    fn content_file(&self, digest: Digest) -> PathBuf {
        self.folder.join("contents").join(digest.to_string())
    }
}

fn unusable(path: &Path, error: &io::Error) -> String {
    format!("The goal cannot be saved in {}: {error}. Check its permissions and the free disk space.", path.display())
}
