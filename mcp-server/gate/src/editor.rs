use std::path::Path;

use futures::future::BoxFuture;

use crate::JobHandle;

/// The editor in which the user has the workspace open. Paths are real and absolute.
pub trait Editor: Send + Sync {
    /// Asked just before each write.
    fn has_unsaved_edits<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, bool>;

    /// The errors that the editor finds after a write to `path`, and did not find before it.
    fn new_errors<'a>(&'a self, path: &'a Path) -> BoxFuture<'a, Vec<String>>;

    /// The user has accepted a change that then could not be made.
    fn report_unwritten(&self, job: &JobHandle, reason: &str);
}
