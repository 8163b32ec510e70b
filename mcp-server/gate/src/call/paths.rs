//! Confining a path, and permitting its use.

use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use helve_workspace::{Charset, ConfinedPath, FileError, Workspace};

use super::Call;
use crate::effect::{Ruling, decide};
use crate::{Detail, Effect, Policy, Question, ToolError, Verdict};

/// A path that may be proposed for writing.
#[derive(Clone, Debug)]
pub struct WritePath {
    pub(super) given: String,
    pub(super) path: ConfinedPath,
    /// The name that was given is a link to this path.
    pub is_through_link: bool,
    pub(super) is_approved: bool,
    pub(super) reason: Option<String>,
    pub(super) charset: Option<Charset>,
}

impl WritePath {
    /// For a change that the user has just approved in another form.
    pub fn already_approved(self) -> Self {
        Self { is_approved: true, ..self }
    }

    /// The diff is shown in the encoding that the caller has named.
    pub fn encoded_as(self, charset: Option<Charset>) -> Self {
        Self { charset, ..self }
    }

    /// The user reads `reason` beside the diff.
    pub fn because(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
    }
}

impl Deref for WritePath {
    type Target = ConfinedPath;

    fn deref(&self) -> &ConfinedPath {
        &self.path
    }
}

impl Call {
    /// For a tool that walks a folder, and must leave out what it may not read unasked.
    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.context.policy)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.context.workspace
    }

    pub async fn path_to_read(&self, given: &str) -> Result<ConfinedPath, ToolError> {
        let path = match self.context.workspace.resolve(given) {
            Err(outside @ FileError::Outside { .. }) => {
                self.caller.readable.resolve(given).or_else(|| self.saved_output(given)).ok_or(outside)?
            }
            resolved => resolved?,
        };
        self.permit(Effect::Read((given, &path)), || Question::new(format!("Read {path}"), Detail::Read)).await?;
        Ok(path)
    }

    /// One file of a command's output. Their folder cannot be listed, so a caller gets only those that it was told of.
    fn saved_output(&self, given: &str) -> Option<ConfinedPath> {
        let folder = self.context.policy.output_folder.as_deref()?;
        let path = Workspace::beside(folder).ok()?.resolve(given).ok()?;
        (Path::new(given).is_absolute() && path.absolute().parent() == Some(folder)).then_some(path)
    }

    /// For a file that the caller has not named, and that is not worth a question.
    pub fn path_to_read_unasked(&self, absolute: &Path) -> Option<ConfinedPath> {
        let given = absolute.to_str().filter(|_| absolute.is_absolute())?;
        let path = self.context.workspace.resolve(given).ok()?;
        let ruling = decide(Effect::Read((given, &path)), &self.context, &self.caller);
        matches!(ruling, Ruling::Permit(_)).then_some(path)
    }

    /// A tool that can show or copy what the file holds must also get it from [`Self::path_to_read`].
    pub fn path_to_write(&self, given: &str) -> Result<WritePath, ToolError> {
        let path = self.context.workspace.resolve(given)?;
        if let Some(Err(reason)) = self.context.interceptor.as_ref().map(|interceptor| interceptor.may_write(&path)) {
            return Err(ToolError::Refused(format!("{given} may not be changed: {reason}.")));
        }
        self.check(Effect::Write { files: &[(given, &path)], at_least: Verdict::Allow })?;
        let is_through_link = self.context.workspace.first_root().join(given).is_symlink();
        Ok(WritePath {
            given: given.to_owned(),
            path,
            is_through_link,
            is_approved: false,
            reason: None,
            charset: None,
        })
    }

    /// From now on this caller may read, list and search `folder`, though not through links that leave it.
    pub fn grant_reading(&self, folder: &Path) {
        self.caller.readable.grant(folder);
    }
}
