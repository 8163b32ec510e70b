//! Goals on disk: a JSON file each, with the file contents and pictures that they refer to.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use helve_workspace::{Digest, private};
use serde::{Deserialize, Serialize};

use crate::state::Goal;

const FORMAT: &str = "helve-goal";
const VERSION: u32 = 1;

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
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let read = |file: PathBuf| {
            let goal = fs::read(&file).map_err(|error| error.to_string()).and_then(|bytes| parse(&bytes));
            goal.map_err(|problem| warn(format!("The goal in {} is passed over: {problem}.", file.display()))).ok()
        };
        let mut goals: Vec<Goal> =
            files.filter(|file| file.extension().is_some_and(|end| end == "json")).filter_map(read).collect();
        goals.sort_by_key(|goal| goal.started);
        goals
    }

    pub(crate) fn save(&self, goal: &Goal) -> Result<(), String> {
        let saved =
            serde_json::to_vec(&Saved { format: FORMAT.to_owned(), version: VERSION, goal }).map_err(io::Error::from);
        let file = self.folder.join(&goal.id).with_extension("json");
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
