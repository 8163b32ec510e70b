//! The user's standing decisions: what is off limits, what always asks, and what never does.

mod command_rules;
mod guarded_names;
mod host_rules;
mod path_rules;
mod sandbox;
mod tool_rules;

use std::path::{Path, PathBuf};

use helve_workspace::{ConfinedPath, Workspace};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub use self::command_rules::CommandRule;
pub(crate) use self::command_rules::plain_words;
use self::command_rules::{Likeness, is_built_as_it_runs};
use self::guarded_names::{has_protected_name, is_secret, linked_from};
pub use self::host_rules::HostRule;
pub(crate) use self::host_rules::{host_of, is_public};
pub use self::path_rules::PathRule;
pub use self::sandbox::{SandboxMode, SandboxSettings};
pub use self::tool_rules::ToolRule;
use crate::Reach;

/// Rules on paths, commands, hosts and other servers' tools. `deny` wins over everything, also `--allow`, and `ask`
/// wins over `allow`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Permissions {
    /// Happens without asking.
    pub allow: Rules,
    /// Always asks.
    pub ask: Rules,
    /// Is refused.
    pub deny: Rules,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Paths, written as in `.gitignore`.
    pub read: Vec<PathRule>,
    /// Paths, written as in `.gitignore`.
    pub write: Vec<PathRule>,
    /// Commands, such as `cargo test`. A last word `*` stands for any further arguments.
    pub commands: Vec<CommandRule>,
    /// Hosts for `fetch_url`, such as `docs.rs`, `*.python.org` or `localhost:8080`.
    pub network: Vec<HostRule>,
    /// Tools of other MCP servers, such as `github__get_issue` or `github__*`.
    pub tools: Vec<ToolRule>,
}

impl Rules {
    pub fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.commands.extend(more.commands);
        self.network.extend(more.network);
        self.tools.extend(more.tools);
    }

    pub fn len(&self) -> usize {
        self.read.len() + self.write.len() + self.commands.len() + self.network.len() + self.tools.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// In rising order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allow,
    /// No rule applies.
    Default,
    /// With the reason.
    Ask(&'static str),
    Deny(&'static str),
}

const ASK_RULE: Verdict = Verdict::Ask("A rule in `permissions` says to ask, so this always needs approval.");
const PROTECTED: Verdict =
    Verdict::Ask("This file can run code or steer an agent, so a change to it always needs approval.");
const DENY_RULE: Verdict = Verdict::Deny("a rule in `permissions` denies it");

impl Verdict {
    /// Whether it is one of the user's own rules that limits.
    pub(crate) fn is_by_rule(self) -> bool {
        self == ASK_RULE || self == DENY_RULE
    }
}

/// Paths here are real and absolute.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Helve's own data, which no tool may read or write.
    pub private: Vec<PathBuf>,
    /// Helve's settings, and the files that they name. These count as both protected and secret.
    pub settings: Vec<PathBuf>,
    pub permissions: Permissions,
    pub sandbox: SandboxSettings,
    /// Variables that hold keys, which no command gets.
    pub withheld_variables: Vec<String>,
    /// Why nothing at all may be written or run, as the end of a sentence.
    pub read_only: Option<&'static str>,
}

/// A path, in the two forms that rules can name it by.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub absolute: &'a Path,
    /// Below its root.
    pub relative: &'a Path,
}

impl Policy {
    /// The same for `folder` and what lies in it, and quicker to ask: the paths that lie elsewhere are left out.
    pub fn below(&self, folder: &Path) -> Self {
        let overlaps = |path: &PathBuf| starts_with(path, folder) || starts_with(folder, path);
        let mut narrowed = self.clone();
        narrowed.private.retain(overlaps);
        narrowed.settings.retain(overlaps);
        narrowed
    }

    pub fn reading(&self, place: Place<'_>) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        if is_within(place.absolute, &self.private) {
            Verdict::Deny("it is Helve's own data")
        } else if deny.read.iter().any(|rule| rule.may_cover(place)) {
            DENY_RULE
        } else if ask.read.iter().any(|rule| rule.may_cover(place)) {
            ASK_RULE
        } else if allow.read.iter().any(|rule| rule.covers(place)) {
            Verdict::Allow
        } else if is_secret(place.relative) || is_within(place.absolute, &self.settings) {
            Verdict::Ask("This file may hold secrets, so reading it always needs approval.")
        } else {
            Verdict::Default
        }
    }

    pub(crate) fn writing(&self, place: Place<'_>) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        if let denied @ Verdict::Deny(_) = self.reading(place) {
            denied
        } else if let Some(reason) = self.read_only {
            Verdict::Deny(reason)
        } else if deny.write.iter().any(|rule| rule.may_cover(place)) {
            DENY_RULE
        } else if has_protected_name(place.relative) || is_within(place.absolute, &self.settings) {
            PROTECTED
        } else if ask.write.iter().any(|rule| rule.may_cover(place)) {
            ASK_RULE
        } else if allow.write.iter().any(|rule| rule.covers(place)) {
            Verdict::Allow
        } else {
            Verdict::Default
        }
    }

    /// A file that a protected link leads to is protected under its own name too.
    pub(crate) fn writing_behind_links(path: &ConfinedPath, workspace: &Workspace) -> Verdict {
        if is_within(&path.absolute(), &Self::behind_links(workspace)) { PROTECTED } else { Verdict::Allow }
    }

    /// A repository that is itself a skill links to its own root, and that must not protect all of it.
    pub(crate) fn behind_links(workspace: &Workspace) -> Vec<PathBuf> {
        let holds_a_root = |target: &PathBuf| workspace.roots().any(|root| root.starts_with(target));
        workspace.roots().flat_map(linked_from).filter(|target| !holds_a_root(target)).collect()
    }

    /// For what Helve writes of itself, such as a report. Nobody is asked about that.
    pub fn lets_helve_write(&self, path: &ConfinedPath, workspace: &Workspace) -> bool {
        let verdict = self.writing(Place { absolute: &path.absolute(), relative: path.relative() });
        [verdict, Self::writing_behind_links(path, workspace)]
            .iter()
            .all(|verdict| *verdict <= Verdict::Default || *verdict == ASK_RULE)
    }

    /// Whether Helve may read it by itself, with nobody to ask.
    pub fn lets_helve_read(&self, path: &ConfinedPath) -> bool {
        self.reading(Place { absolute: &path.absolute(), relative: path.relative() }) <= Verdict::Default
    }

    pub fn reaching(&self, server: &Reach) -> Verdict {
        match server {
            Reach::Command(command) => self.running(command),
            Reach::Address(url) => self.contacting(url),
        }
    }

    pub fn contacting(&self, url: &Url) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let ranked = [(deny, DENY_RULE), (ask, ASK_RULE), (allow, Verdict::Allow)];
        let applies = |(rules, _): &(&Rules, _)| rules.network.iter().any(|rule| rule.covers(url));
        ranked.into_iter().find(applies).map_or(Verdict::Default, |(_, verdict)| verdict)
    }

    /// A rule on commands can name such a tool too.
    pub(crate) fn calling(&self, tool: &str, only_reads: bool) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let ranked = [(deny, DENY_RULE), (ask, ASK_RULE), (allow, Verdict::Allow)];
        let applies = |(rules, _): &(&Rules, _)| {
            rules.tools.iter().any(|rule| rule.covers(tool)) || rules.commands.iter().any(|rule| rule.covers(tool))
        };
        match (self.read_only, ranked.into_iter().find(applies)) {
            (Some(reason), _) if !only_reads => Verdict::Deny(reason),
            (_, Some((_, verdict))) => verdict,
            (_, None) if only_reads => Verdict::Allow,
            (_, None) => Verdict::Default,
        }
    }

    /// No wildcard and no approval reaches this machine or its own network.
    pub(crate) fn may_be_private(&self, url: &Url) -> bool {
        self.permissions.allow.network.iter().any(|rule| rule.names(url))
    }

    pub(crate) fn limits_paths(&self) -> bool {
        [&self.permissions.ask, &self.permissions.deny]
            .iter()
            .any(|rules| !(rules.read.is_empty() && rules.write.is_empty()))
    }

    pub fn running(&self, command: &str) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let has_limits = !(deny.commands.is_empty() && ask.commands.is_empty());
        let closest = |rules: &Rules| rules.commands.iter().filter_map(|rule| rule.likeness(command)).max();
        if let Some(reason) = self.read_only {
            Verdict::Deny(reason)
        } else if closest(deny) == Some(Likeness::Same) {
            DENY_RULE
        } else if closest(ask).is_some() {
            ASK_RULE
        } else if closest(deny).is_some() {
            Verdict::Ask("This looks like a command that a rule in `permissions` denies.")
        } else if has_limits && is_built_as_it_runs(command) {
            Verdict::Ask("The shell would build this command as it runs, so your rules cannot be checked against it.")
        } else if allow.commands.iter().any(|rule| rule.covers(command)) {
            Verdict::Allow
        } else {
            Verdict::Default
        }
    }
}

fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| starts_with(path, folder))
}

/// In any letter case.
fn starts_with(path: &Path, folder: &Path) -> bool {
    let mut names = path.iter();
    folder.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrowed_policy_keeps_what_lies_inside_or_around_its_folder() {
        let private = ["/home", "/home/App/data", "/home/app-old", "/srv"].map(PathBuf::from).to_vec();
        let narrowed = Policy { private: private.clone(), ..Policy::default() }.below(Path::new("/home/app"));
        assert_eq!(narrowed.private, private[..2]);
    }
}
