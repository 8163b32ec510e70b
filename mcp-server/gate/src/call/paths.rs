//! Confining a path, and permitting its use.

use std::ops::Deref;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use helve_workspace::{Charset, ConfinedPath, FileError, Workspace};

use super::Call;
use crate::{Detail, Place, Policy, ToolError, Verdict};

/// A path that may be proposed for writing.
#[derive(Clone, Debug)]
pub struct WritePath {
    pub(super) path: ConfinedPath,
    pub(super) verdict: Verdict,
    /// The name that was given is a link to this path.
    pub is_through_link: bool,
    pub(super) reason: Option<String>,
    pub(super) charset: Option<Charset>,
}

impl WritePath {
    /// For a change whose whole meaning the user has just approved in another form.
    pub fn already_approved(self) -> Self {
        Self { verdict: Verdict::Allow, ..self }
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
        Arc::clone(&self.gate.policy)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.gate.workspace
    }

    pub async fn path_to_read(&self, given: &str) -> Result<ConfinedPath, ToolError> {
        let path = match self.gate.workspace.resolve(given) {
            Err(outside @ FileError::Outside { .. }) => self.caller.readable.resolve(given).ok_or(outside)?,
            resolved => resolved?,
        };
        match self.judge(given, &path, Policy::reading) {
            Verdict::Deny(reason) => return Err(denied("read", given, reason)),
            Verdict::Ask(reason) if path.kind().is_ok() => {
                self.approve(format!("Read {path}"), Detail::Read, Some(reason)).await?;
            }
            _ => {}
        }
        Ok(path)
    }

    /// For a file that the caller has not named, and that is not worth a question.
    pub fn path_to_read_unasked(&self, absolute: &Path) -> Option<ConfinedPath> {
        let given = absolute.to_str().filter(|_| absolute.is_absolute())?;
        self.gate
            .workspace
            .resolve(given)
            .ok()
            .filter(|path| self.judge(given, path, Policy::reading) <= Verdict::Default)
    }

    /// A tool that can show or copy what the file holds must also get it from [`Self::path_to_read`].
    pub fn path_to_write(&self, given: &str) -> Result<WritePath, ToolError> {
        let path = self.gate.workspace.resolve(given)?;
        if let Some(Err(reason)) = self.gate.interceptor.as_ref().map(|interceptor| interceptor.may_write(&path)) {
            return Err(ToolError::Refused(format!("{given} may not be changed: {reason}.")));
        }
        match self.judge(given, &path, Policy::writing).max(Policy::writing_by_use(&path, &self.gate.workspace)) {
            Verdict::Deny(reason) => Err(denied("changed", given, reason)),
            verdict => Ok(WritePath {
                path,
                verdict,
                reason: None,
                charset: None,
                is_through_link: self.gate.workspace.first_root().join(given).is_symlink(),
            }),
        }
    }

    /// From now on this caller may read, list and search `folder`, though not through links that leave it.
    pub fn grant_reading(&self, folder: &Path) {
        self.caller.readable.grant(folder);
    }

    /// The real path decides, and the path as given can only make that stricter: a name that is guarded may be a
    /// link to a file with an ordinary one.
    fn judge(&self, given: &str, path: &ConfinedPath, rules: fn(&Policy, Place<'_>) -> Verdict) -> Verdict {
        let (policy, workspace) = (&self.gate.policy, &self.gate.workspace);
        let real = path.absolute();
        let named = without_dots(&workspace.first_root().join(given));
        let in_each_root = |absolute: &Path| {
            let forms = workspace.roots().filter_map(|root| absolute.strip_prefix(root).ok());
            forms
                .map(|relative| rules(policy, Place { absolute, relative }))
                .filter(|verdict| *verdict > Verdict::Default)
                .max()
        };
        let verdict = rules(policy, Place { absolute: &real, relative: path.relative() });
        [in_each_root(&real), in_each_root(&named)].into_iter().flatten().fold(verdict, Verdict::max)
    }
}

fn denied(action: &str, given: &str, reason: &str) -> ToolError {
    ToolError::Refused(format!("{given} may not be {action}: {reason}. Do without it, or ask the user."))
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, component| {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
        plain
    })
}
