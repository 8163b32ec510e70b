//! The user's standing decisions: what is off limits, what always asks, and what never does.

mod command_rules;
mod host_rules;
mod path_rules;
mod tool_rules;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use helve_workspace::Mechanism;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

pub use self::command_rules::CommandRule;
pub(crate) use self::command_rules::plain_words;
use self::command_rules::{Likeness, is_built_as_it_runs};
pub use self::host_rules::HostRule;
pub(crate) use self::host_rules::{host_of, is_public};
pub use self::path_rules::PathRule;
pub use self::tool_rules::ToolRule;

/// Files and folders that can run code or steer an agent, wherever they are in the workspace.
const PROTECTED: [&str; 10] = [
    ".git",
    ".vscode",
    ".agents",
    ".helve/agents",
    "helve.jsonc",
    "AGENTS.md",
    ".claude",
    ".cursor",
    ".codex",
    ".mcp.json",
];

const SECRET_NAMES: [&str; 6] = [".env", ".envrc", ".netrc", ".pypirc", ".git-credentials", ".pgpass"];
const SECRET_STARTS: [&str; 5] = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const SECRET_ENDS: [&str; 7] = [".env", ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks"];
const HARMLESS_ENDS: [&str; 5] = [".example", ".sample", ".template", ".dist", ".pub"];
const SECRET_FOLDERS: [&str; 3] = [".ssh", ".aws", ".gnupg"];

/// Rules on paths, commands, hosts and other servers' tools. `deny` wins over everything, also `--allow`, and `ask` wins over `allow`.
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

/// The sandbox of commands that run without being approved.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// `auto` takes the strongest sandbox that works here, `landlock` prefers Landlock, and `off` uses none.
    pub mode: SandboxMode,
    /// Lets sandboxed commands use the network.
    pub network: bool,
    /// More folders that sandboxed commands may write in, each absolute or starting with `~/`.
    pub writable: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    /// The strongest that works on this machine, if any does.
    #[default]
    Auto,
    /// Landlock, even where bubblewrap works.
    Landlock,
    Off,
}

impl SandboxSettings {
    /// The first use runs a trial, which takes some milliseconds.
    pub fn mechanism(&self) -> Option<Mechanism> {
        match self.mode {
            SandboxMode::Auto => Mechanism::best(),
            SandboxMode::Landlock => Mechanism::landlock().or_else(Mechanism::best),
            SandboxMode::Off => None,
        }
    }

    /// Says plainly what is in use, and what it does not enforce.
    pub fn describe(&self) -> String {
        match (self.mechanism(), self.mode) {
            (Some(mechanism), _) => format!("The sandbox is {}, which {}.", mechanism.name(), mechanism.gaps()),
            (None, SandboxMode::Off) => "There is no sandbox, as `sandbox.mode` is off: allowed commands can \
             do all that you can."
                .into(),
            (None, _) => "There is no sandbox on this machine: allowed commands can do all that you can. On \
             Linux, install bubblewrap."
                .into(),
        }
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
            Verdict::Ask("This file can run code or steer an agent, so a change to it always needs approval.")
        } else if ask.write.iter().any(|rule| rule.may_cover(place)) {
            ASK_RULE
        } else if allow.write.iter().any(|rule| rule.covers(place)) {
            Verdict::Allow
        } else {
            Verdict::Default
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

fn has_protected_name(path: &Path) -> bool {
    static FOLDED: LazyLock<Vec<Vec<String>>> =
        LazyLock::new(|| PROTECTED.iter().map(|name| folded_names(Path::new(name))).collect());
    let names = folded_names(path);
    FOLDED.iter().any(|protected| names.windows(protected.len()).any(|window| window == protected))
}

fn is_secret(path: &Path) -> bool {
    let name = fold(&path.file_name().unwrap_or_default().to_string_lossy());
    let looks_secret = SECRET_NAMES.contains(&name.as_str())
        || SECRET_STARTS.iter().any(|start| name.starts_with(start))
        || SECRET_ENDS.iter().any(|end| name.ends_with(end))
        || path.iter().any(|part| SECRET_FOLDERS.iter().any(|folder| part.eq_ignore_ascii_case(folder)));
    looks_secret && !HARMLESS_ENDS.iter().any(|end| name.ends_with(end))
}

fn folded_names(path: &Path) -> Vec<String> {
    path.iter().map(|name| fold(&name.to_string_lossy())).collect()
}

/// One spelling for all that macOS or Windows may take as the same name.
fn fold(name: &str) -> String {
    let name = name.trim_end_matches(['.', ' ']);
    // By way of upper case, so that letters like ſ fold too.
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_uppercase().to_lowercase() }
}

fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| {
        let mut names = path.iter();
        folder.iter().all(|expected| names.next().is_some_and(|name| name.eq_ignore_ascii_case(expected)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protected_names_match_in_any_case_and_at_any_depth() {
        for path in
            [".git/hooks/pre-commit", ".GIT/config", "sub/Agents.MD", ".Helve/AGENTS/a.md", ".vſcode/a", ".git./x"]
        {
            assert!(has_protected_name(Path::new(path)), "{path}");
        }
        for path in [".gitignore", ".github/ci.yml", "agents/a.md", ".helve/toolbox/a.js", "my-agents.md"] {
            assert!(!has_protected_name(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn secrets_are_told_from_their_templates() {
        for path in [".env", "api/.ENV.local", "prod.env", "tls/server.key", "id_ed25519", ".aws/credentials"] {
            assert!(is_secret(Path::new(path)), "{path}");
        }
        for path in [".env.example", "id_rsa.pub", "src/env.rs", "keys.md", ".env/lib/site.py"] {
            assert!(!is_secret(Path::new(path)), "{path}");
        }
    }
}
