//! The one store of what the user has approved beyond a single call.

mod listing;
mod rule_file;
mod rules;
mod suggestion;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use helve_workspace::stored::StoredError;
use helve_workspace::{Digest, private};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::listing::ListedGrant;
use self::rule_file::StoredRule;
pub use self::rules::Offer;
pub(crate) use self::rules::{KeptRule, Request};
use crate::ToolError;

const SERVERS: &str = "approved-servers";
const CHECKS: &str = "approved-checks";

/// What an approval covers by itself. Its kind decides how long it lasts.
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

/// For how long a person keeps a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum RuleScope {
    /// For a caller that is in no chat, until Helve exits.
    Chat,
    Workspace,
}

/// `true` is approved, and `false` rejected.
type Answers = Mutex<HashMap<Grant, bool>>;

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Grants {
    goal: Option<Arc<Answers>>,
    /// Each with what the user was shown.
    process: Arc<Mutex<Vec<(Grant, String)>>>,
    /// Those of callers that are in no chat.
    process_rules: Arc<Mutex<Vec<KeptRule>>>,
    /// Holds the permanent ones. Without it, those last until Helve exits.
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

    /// `subject` is the command or address that it is listed by.
    pub fn add(&self, grant: Grant, subject: &str) -> Result<(), ToolError> {
        match self.scope(&grant) {
            Scope::Once => {}
            Scope::Goal(answers) => drop(answers.lock().insert(grant, true)),
            Scope::Process => self.process.lock().push((grant, subject.to_owned())),
            Scope::Always(file) => private::create_file(&file, subject.as_bytes())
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
            Scope::Process => self.process.lock().iter().any(|(known, _)| known == grant).then_some(true),
            Scope::Always(file) => file.exists().then_some(true),
        }
    }

    /// Tells the user how far an approval reaches, unless its question always does.
    pub(crate) fn reach(&self, grant: &Grant) -> Option<&'static str> {
        match grant {
            Grant::Command(_) if self.goal.is_some() => {
                Some("Until the goal ends, it may run again in the same way, unasked.")
            }
            Grant::Host(_) => Some("Your approval holds for this host until Helve exits."),
            _ => None,
        }
    }

    /// Those that hold for a caller in `chat`. A file that cannot be read allows nothing.
    pub(crate) fn rules(&self, chat: Option<&str>) -> Vec<KeptRule> {
        let stored = self.stored_rules(chat).unwrap_or_default().into_iter().map(|stored| stored.rule);
        let is_process_wide = chat.is_none() || self.folder.is_none();
        stored.chain(self.process_rules.lock().iter().filter(|_| is_process_wide).cloned()).collect()
    }

    pub(crate) fn keep(&self, rules: Vec<KeptRule>, scope: RuleScope, chat: Option<&str>) -> Result<(), StoredError> {
        let Some(folder) = self.folder.as_ref().filter(|_| scope == RuleScope::Workspace || chat.is_some()) else {
            self.process_rules.lock().extend(rules);
            return Ok(());
        };
        let chat = chat.filter(|_| scope == RuleScope::Chat).map(str::to_owned);
        rule_file::change(folder, |stored| {
            for rule in rules.into_iter().map(|rule| StoredRule { rule, chat: chat.clone() }) {
                stored.extend(Some(rule).filter(|rule| !stored.contains(rule)));
            }
        })
    }

    fn stored_rules(&self, chat: Option<&str>) -> Result<Vec<StoredRule>, StoredError> {
        let mut rules = self.folder.as_deref().map(rule_file::read).transpose()?.unwrap_or_default();
        rules.retain(|rule| rule.chat.is_none() || rule.chat.as_deref() == chat);
        Ok(rules)
    }

    fn scope(&self, grant: &Grant) -> Scope<'_> {
        let stored = |kind: &str, digest: &Digest| {
            let file = self.folder.as_ref().map(|folder| folder.join(kind).join(digest.to_string()));
            file.map_or(Scope::Process, Scope::Always)
        };
        match grant {
            Grant::Command(_) => self.goal.as_deref().map_or(Scope::Once, Scope::Goal),
            Grant::Launch(_) | Grant::Host(_) => Scope::Process,
            Grant::Server(entry) => stored(SERVERS, entry),
            Grant::Check(command) => stored(CHECKS, command),
        }
    }
}
