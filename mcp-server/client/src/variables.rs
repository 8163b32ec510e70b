//! `${…}` in a server's entry.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::path::Path;

use helve_process::{expand, variable_unless_withheld};

use crate::Entry;
use crate::error::ServerError;

/// The name by which an entry asks for the token in the keychain.
pub(crate) const TOKEN_NAME: &str = "token";

pub(crate) struct Variables<'a> {
    /// The workspace's first root.
    pub(crate) folder: &'a Path,
    /// The variables that hold keys which this server may not have.
    pub(crate) withheld: Vec<String>,
    /// From the keychain.
    pub(crate) stored: BTreeMap<String, String>,
}

impl Variables<'_> {
    /// `entry` with the program or the address filled in, which is what rules and approvals go by.
    pub(crate) fn locate(&self, entry: &Entry) -> Result<Entry, ServerError> {
        let mut entry = entry.clone();
        for text in entry.command.iter_mut().chain(&mut entry.url) {
            *text = expand(text, |written| self.value_of(written))?;
        }
        Ok(entry)
    }

    /// Fills in all that [`Self::locate`] leaves.
    pub(crate) fn fill_in(&self, mut entry: Entry) -> Result<Entry, ServerError> {
        for argument in &mut entry.args {
            // A shell, or the server itself, fills in those of its own `env`.
            let is_its_own = |written: &str| name_in(written).is_some_and(|name| entry.env.contains_key(name));
            *argument =
                expand(
                    argument,
                    |written| {
                        if is_its_own(written) { Ok(as_written(written)) } else { self.value_of(written) }
                    },
                )?;
        }
        for text in entry.env.values_mut().chain(entry.headers.values_mut()).chain(&mut entry.cwd) {
            *text = expand(text, |written| self.value_of(written))?;
        }
        Ok(entry)
    }

    fn value_of(&self, written: &str) -> Result<String, ServerError> {
        let path = match written {
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => Some(self.folder.to_owned()),
            "workspaceFolderBasename" => self.folder.file_name().map(Into::into),
            "userHome" => std::env::home_dir(),
            "pathSeparator" | "/" => Some(std::path::MAIN_SEPARATOR_STR.into()),
            _ => None,
        };
        if let Some(path) = path {
            return Ok(path.to_string_lossy().into_owned());
        }
        let Some(name) = name_in(written) else { return Ok(as_written(written)) };
        let default = written.split_once(":-").map(|(_, default)| default.to_owned());
        let set = variable_unless_withheld(name, &self.withheld).filter(|_| name != TOKEN_NAME);
        let set = set.filter(|value| !value.is_empty() || default.is_none());
        self.stored.get(name).cloned().or(set).or(default).ok_or_else(|| match std::env::var_os(name) {
            _ if name == TOKEN_NAME => ServerError::NeedsLogin(String::new()),
            Some(_) => ServerError::Unusable(format!(
                "it needs the variable {name:.60}, which holds a model's key. A project's server is not given one"
            )),
            None => ServerError::NeedsVariable(name.to_owned()),
        })
    }
}

impl Entry {
    /// The variables whose values may come from the keychain.
    pub(crate) fn variables(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for text in self.env.values().chain(self.headers.values()).chain(&self.args) {
            let _ = expand(text, |written| {
                names.extend(name_in(written).map(str::to_owned));
                Ok::<_, Infallible>(String::new())
            });
        }
        names
    }
}

/// `None` for what only a shell would read, such as `${1}` or `${file%.*}`. VS Code asks for an `input:`.
fn name_in(written: &str) -> Option<&str> {
    let name = written.split_once(":-").map_or(written, |(name, _)| name);
    let input = name.strip_prefix("input:");
    let name = input.unwrap_or(name.trim_start_matches("env:"));
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '-' && input.is_some());
    (name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_in_name)).then_some(name)
}

fn as_written(written: &str) -> String {
    format!("${{{written}}}")
}
