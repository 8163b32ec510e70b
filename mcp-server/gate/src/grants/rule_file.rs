//! The kept rules of a workspace and of its chats, in one file that several processes may change.

use std::io;
use std::path::{Path, PathBuf};

use helve_workspace::private;
use helve_workspace::stored::{Format, StoredError};
use serde::{Deserialize, Serialize};

use super::rules::KeptRule;

const FORMAT: Format = Format { name: "helve-grants", version: 1 };
/// Beyond this many, the oldest rules of chats are dropped. Their commands then ask again.
const MAX_CHAT_RULES: usize = 1000;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct StoredRule {
    #[serde(flatten)]
    pub(super) rule: KeptRule,
    /// With none, it holds in the whole workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) chat: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Body {
    rules: Vec<StoredRule>,
}

pub(super) fn read(folder: &Path) -> Result<Vec<StoredRule>, StoredError> {
    match FORMAT.read(&file_in(folder)) {
        Err(StoredError::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        body => body.map(|Body { rules }| rules),
    }
}

pub(super) fn change(folder: &Path, change: impl FnOnce(&mut Vec<StoredRule>)) -> Result<(), StoredError> {
    let lock = || {
        private::create_folder(folder)?;
        let file = private::options().create(true).append(true).open(folder.join("grants.lock"))?;
        helve_workspace::lock_within(&file, std::time::Duration::from_secs(5), &|| false).map(|()| file)
    };
    let _lock = lock().map_err(StoredError::io(folder))?;
    let mut rules = read(folder)?;
    change(&mut rules);
    let surplus = rules.iter().filter(|rule| rule.chat.is_some()).count().saturating_sub(MAX_CHAT_RULES);
    rules.extract_if(.., |rule| rule.chat.is_some()).take(surplus).for_each(drop);
    FORMAT.write(&file_in(folder), &Body { rules }).map_err(StoredError::io(folder))
}

fn file_in(folder: &Path) -> PathBuf {
    folder.join("grants.json")
}
