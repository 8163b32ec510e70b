//! The one store of what the user has approved beyond a single call.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use helve_workspace::{Digest, private};
use parking_lot::Mutex;

use crate::ToolError;

/// What an approval covers. Its kind decides how long it lasts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Grant {
    /// Until the goal ends. Outside a goal it is not kept.
    Command(String),
    /// Until Helve exits.
    Launch(Digest),
    /// Until Helve exits.
    Host(String),
    /// A project's MCP server, until its entry changes.
    Server(Digest),
    /// A project's `checkCommand`, until it changes.
    Check(Digest),
}

/// `true` is approved, and `false` rejected.
type Answers = Mutex<HashMap<Grant, bool>>;

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Grants {
    goal: Option<Arc<Answers>>,
    process: Arc<Answers>,
    /// Holds an empty file for each permanent grant. Without it, those last until Helve exits.
    folder: Option<PathBuf>,
}

enum Scope<'a> {
    Once,
    Goal(&'a Answers),
    Process,
    Always(PathBuf),
}

impl Grants {
    /// `folder` is the workspace's own data folder.
    pub fn stored_in(folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..Self::default() }
    }

    pub(crate) fn for_new_goal(&self) -> Self {
        Self { goal: Some(Arc::default()), ..self.clone() }
    }

    pub fn has(&self, grant: &Grant) -> bool {
        self.answer(grant) == Some(true)
    }

    pub fn add(&self, grant: Grant) -> Result<(), ToolError> {
        match self.scope(&grant) {
            Scope::Once => {}
            Scope::Goal(answers) => drop(answers.lock().insert(grant, true)),
            Scope::Process => drop(self.process.lock().insert(grant, true)),
            Scope::Always(file) => private::create_file(&file, b"")
                .map_err(|error| ToolError::Failed(format!("The approval could not be saved: {error}.")))?,
        }
        Ok(())
    }

    /// Only a goal keeps a rejection, as its agents would otherwise ask again and again.
    pub(crate) fn reject(&self, grant: Grant) {
        if let Scope::Goal(answers) = self.scope(&grant) {
            answers.lock().insert(grant, false);
        }
    }

    pub(crate) fn answer(&self, grant: &Grant) -> Option<bool> {
        match self.scope(grant) {
            Scope::Once => None,
            Scope::Goal(answers) => answers.lock().get(grant).copied(),
            Scope::Process => self.process.lock().get(grant).copied(),
            Scope::Always(file) => file.exists().then_some(true),
        }
    }

    /// Tells the user how far an approval reaches, unless its question always does.
    pub(crate) fn reach(&self, grant: &Grant) -> Option<&'static str> {
        match grant {
            Grant::Command(_) if self.goal.is_some() => Some("Its repeats will run in the sandbox, unasked."),
            Grant::Host(_) => Some("Your approval holds for this host until Helve exits."),
            _ => None,
        }
    }

    fn scope(&self, grant: &Grant) -> Scope<'_> {
        let stored = |kind: &str, digest: &Digest| {
            let file = self.folder.as_ref().map(|folder| folder.join(kind).join(digest.to_string()));
            file.map_or(Scope::Process, Scope::Always)
        };
        match grant {
            Grant::Command(_) => self.goal.as_deref().map_or(Scope::Once, Scope::Goal),
            Grant::Launch(_) | Grant::Host(_) => Scope::Process,
            Grant::Server(entry) => stored("approved-servers", entry),
            Grant::Check(command) => stored("approved-checks", command),
        }
    }
}
