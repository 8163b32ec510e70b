use std::path::PathBuf;
use std::sync::Arc;

use helve_workspace::{FileChange, TextFile};
use schemars::JsonSchema;
use serde::Serialize;

/// A file's whole text before and after a change, for a reviewer who has an editor. `None` is no file.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Review {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Review {
    /// `None` if a binary file is deleted.
    pub(crate) fn of(change: &FileChange) -> Option<Arc<Self>> {
        let has_text = change.after.is_some() || change.before.as_deref().and_then(TextFile::decode).is_some();
        let [before, after] = change.texts();
        has_text.then(|| Arc::new(Self { path: change.path.absolute(), before, after }))
    }
}
