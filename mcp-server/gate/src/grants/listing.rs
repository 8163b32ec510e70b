//! Shows the user what they have approved, and takes it back.

use std::fs;
use std::path::PathBuf;

use helve_workspace::Digest;
use helve_workspace::stored::StoredError;
use schemars::JsonSchema;
use serde::Serialize;

use super::rule_file::{self, StoredRule};
use super::{CHECKS, Grant, Grants, KeptRule, SERVERS};

const IN_WORKSPACE: &str = "this workspace";
const IN_PROCESS: &str = "until Helve exits";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ListedGrant {
    /// What it is revoked by.
    pub id: String,
    /// As in "Run cargo test *".
    pub what: String,
    /// As in "this chat".
    pub scope: &'static str,
}

enum Storage {
    RuleFile(StoredRule),
    ProcessRule(KeptRule),
    Process(Grant),
    File(PathBuf),
}

impl Grants {
    /// All that holds in `chat`, and for MCP clients.
    pub fn list(&self, chat: Option<&str>) -> Result<Vec<ListedGrant>, StoredError> {
        Ok(self.all(chat)?.into_iter().map(|(listed, _)| listed).collect())
    }

    /// One that is gone already is no error.
    pub fn revoke(&self, chat: Option<&str>, id: &str) -> Result<(), StoredError> {
        for (_, place) in self.all(chat)?.into_iter().filter(|(listed, _)| listed.id == id) {
            match (place, &self.folder) {
                (Storage::RuleFile(rule), Some(folder)) => {
                    rule_file::change(folder, |rules| rules.retain(|other| *other != rule))?;
                }
                (Storage::RuleFile(_), None) => {}
                (Storage::ProcessRule(rule), _) => self.process_rules.lock().retain(|other| *other != rule),
                (Storage::Process(grant), _) => self.process.lock().retain(|(other, _)| *other != grant),
                (Storage::File(file), _) => fs::remove_file(&file).map_err(StoredError::io(&file))?,
            }
        }
        Ok(())
    }

    fn all(&self, chat: Option<&str>) -> Result<Vec<(ListedGrant, Storage)>, StoredError> {
        let mut all = Vec::new();
        let mut add = |what: String, scope, place: Storage| {
            let file = if let Storage::File(file) = &place { Some(file) } else { None };
            let id = format!("{:.12}", Digest::of(format!("{what} {scope} {file:?}")).to_string());
            all.push((ListedGrant { id, what, scope }, place));
        };
        for stored in self.stored_rules(chat)? {
            let scope = if stored.chat.is_some() { "this chat" } else { IN_WORKSPACE };
            add(stored.rule.describe(), scope, Storage::RuleFile(stored));
        }
        for rule in &*self.process_rules.lock() {
            add(rule.describe(), IN_PROCESS, Storage::ProcessRule(rule.clone()));
        }
        for (grant, subject) in &*self.process.lock() {
            let what =
                if let Grant::Host(host) = grant { format!("Fetch from {host}") } else { format!("Start {subject}") };
            add(what, IN_PROCESS, Storage::Process(grant.clone()));
        }
        for (name, verb) in [(SERVERS, "Use the project's MCP server"), (CHECKS, "Run the project's check")] {
            let files = self.folder.iter().flat_map(|folder| fs::read_dir(folder.join(name))).flatten().flatten();
            let mut files: Vec<PathBuf> = files.map(|file| file.path()).collect();
            files.sort();
            for file in files {
                let subject = fs::read_to_string(&file).unwrap_or_default();
                add(format!("{verb} {subject}").trim_end().to_owned(), IN_WORKSPACE, Storage::File(file));
            }
        }
        Ok(all)
    }
}
