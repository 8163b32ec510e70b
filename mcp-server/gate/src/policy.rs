//! The user's standing decisions: what is off limits, what always asks, and what never does.

mod command_rules;
mod guidance;
mod host_rules;
mod links;
mod path_rules;
mod permissions;
mod place;
mod protected;
mod sandbox;
mod secrets;
mod server_location;
mod tokens;
mod tool_rules;

use std::path::{Path, PathBuf};

use helve_process::credential_variables;
use helve_shell::Word;
use helve_workspace::{ConfinedPath, Workspace};
use url::Url;

pub use self::command_rules::CommandRule;
use self::command_rules::Likeness;
pub use self::guidance::Guidance;
pub use self::host_rules::HostRule;
pub(crate) use self::host_rules::{host_of, is_public};
use self::links::Link;
pub(crate) use self::links::Links;
pub use self::path_rules::PathRule;
pub use self::permissions::{Permissions, Rules};
pub use self::place::Place;
use self::place::starts_with;
pub(crate) use self::place::{is_dependencies, is_within, without_dots};
pub(crate) use self::protected::GitInputs;
use self::protected::{has_protected_name, linked_from};
pub use self::sandbox::{SandboxMode, SandboxSettings};
use self::secrets::is_secret;
pub(crate) use self::secrets::{in_home as secrets_in_home, is_settings as may_have_held_secret};
pub use self::server_location::ServerLocation;
pub use self::tokens::{Tokens, fresh_token};
pub use self::tool_rules::ToolRule;
use crate::command_line::{CommandLine, Exposure};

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
const OWN_DATA: Verdict = Verdict::Deny("it is Helve's own data");
const DENY_RULE: Verdict = Verdict::Deny("a rule in `permissions` denies it");

impl Verdict {
    /// Whether it comes from one of the user's `ask` or `deny` rules.
    pub(crate) fn is_by_rule(self) -> bool {
        self == ASK_RULE || self == DENY_RULE
    }
}

/// Paths here are real and absolute.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Helve's own data, which no tool may read or write.
    pub private: Vec<PathBuf>,
    /// Where long output of commands is saved, inside `private`. Its files may be read.
    pub output_folder: Option<PathBuf>,
    /// Helve's settings, and the files that they name. These count as both protected and secret.
    pub settings: Vec<PathBuf>,
    /// All rules. Add to them with [`Self::add_rules`].
    pub permissions: Permissions,
    /// The rules that do not come from the settings, and so stay when the settings change.
    pub added_rules: Permissions,
    /// The targets of links whose own names are guarded, each with the link's verdict.
    pub link_targets: Vec<(PathBuf, Verdict)>,
    pub guidance: Guidance,
    pub tokens: Tokens,
    pub sandbox: SandboxSettings,
    /// Variables that hold keys, which no command gets.
    pub withheld_variables: Vec<String>,
    /// Why nothing at all may be written or run, as the end of a sentence.
    pub read_only: Option<&'static str>,
}

impl Policy {
    pub fn add_rules(&mut self, rules: Permissions) {
        self.added_rules.extend(rules.clone());
        self.permissions.extend(rules);
    }

    /// A copy with the current rules of the settings, if they are given, and the current links.
    pub(crate) fn updated(&self, settings: Option<Permissions>, links: &[Link]) -> Self {
        let mut updated = Self { link_targets: Vec::new(), ..self.clone() };
        if let Some(settings) = settings {
            updated.permissions = settings;
            updated.permissions.extend(self.added_rules.clone());
        }
        let judged = links
            .iter()
            .map(|Link { absolute, relative, target }| (target, updated.reading(Place { absolute, relative })));
        let guarded = judged.filter(|(_, verdict)| *verdict > Verdict::Default);
        updated.link_targets = guarded.map(|(target, verdict)| (target.clone(), verdict)).collect();
        updated
    }

    /// A copy for use inside `folder` only. It is faster, as it leaves out the paths that lie elsewhere.
    pub fn below(&self, folder: &Path) -> Self {
        let overlaps = |path: &PathBuf| starts_with(path, folder) || starts_with(folder, path);
        let mut narrowed = self.clone();
        narrowed.private.retain(overlaps);
        narrowed.settings.retain(overlaps);
        narrowed
    }

    /// Applies `rules` to the real path. The path as given can only make the verdict stricter, since a guarded name may
    /// be a link to a file with an ordinary one.
    pub(crate) fn judge(
        &self,
        given: &str,
        path: &ConfinedPath,
        workspace: &Workspace,
        rules: fn(&Self, Place<'_>) -> Verdict,
    ) -> Verdict {
        let real = path.absolute();
        let named = without_dots(&workspace.first_root().join(given));
        let in_each_root = |absolute: &Path| {
            Place::in_each_root(absolute, workspace)
                .map(|place| rules(self, place))
                .filter(|verdict| *verdict > Verdict::Default)
                .max()
        };
        let verdict = rules(self, Place { absolute: &real, relative: path.relative() });
        [in_each_root(&real), in_each_root(&named)].into_iter().flatten().fold(verdict, Verdict::max)
    }

    pub fn reading(&self, place: Place<'_>) -> Verdict {
        let own = self.reading_by_name(place);
        let linked = self.link_targets.iter().filter(|(target, _)| starts_with(place.absolute, target));
        linked
            .map(|(_, verdict)| *verdict)
            .filter(|verdict| own != Verdict::Allow || verdict.is_by_rule())
            .fold(own, Verdict::max)
    }

    fn reading_by_name(&self, place: Place<'_>) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        if self.output_folder.is_some() && place.absolute.parent() == self.output_folder.as_deref() {
            Verdict::Allow
        } else if is_within(place.absolute, &self.private) {
            OWN_DATA
        } else if deny.read.iter().any(|rule| rule.may_cover(place)) {
            DENY_RULE
        } else if ask.read.iter().any(|rule| rule.may_cover(place)) {
            ASK_RULE
        } else if allow.read.iter().any(|rule| rule.covers(place)) {
            Verdict::Allow
        } else if is_secret(place) || is_within(place.absolute, &self.settings) {
            Verdict::Ask("This file may hold secrets, so reading it always needs approval.")
        } else {
            Verdict::Default
        }
    }

    pub(crate) fn writing(&self, place: Place<'_>) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        if is_within(place.absolute, &self.private) {
            OWN_DATA
        } else if let denied @ Verdict::Deny(_) = self.reading(place) {
            denied
        } else if let Some(reason) = self.read_only {
            Verdict::Deny(reason)
        } else if deny.write.iter().any(|rule| rule.may_cover(place)) {
            DENY_RULE
        } else if has_protected_name(place.relative)
            || self.guidance.covers(place)
            || is_within(place.absolute, &self.settings)
        {
            PROTECTED
        } else if ask.write.iter().any(|rule| rule.may_cover(place)) {
            ASK_RULE
        } else if allow.write.iter().any(|rule| rule.covers(place)) {
            Verdict::Allow
        } else {
            Verdict::Default
        }
    }

    /// A file is protected under an ordinary name too, if a protected link leads to it or git runs or obeys it.
    pub(crate) fn writing_by_use(path: &ConfinedPath, workspace: &Workspace) -> Verdict {
        let absolute = path.absolute();
        let mut protected = Self::behind_links(workspace);
        protected.extend(absolute.ancestors().flat_map(GitInputs::paths_at));
        if is_within(&absolute, &protected) { PROTECTED } else { Verdict::Allow }
    }

    /// The targets of protected links. A link to a root, as in a repository that is itself a skill, does not count.
    pub(crate) fn behind_links(workspace: &Workspace) -> Vec<PathBuf> {
        let holds_a_root = |target: &PathBuf| workspace.roots().any(|root| root.starts_with(target));
        workspace.roots().flat_map(linked_from).filter(|target| !holds_a_root(target)).collect()
    }

    /// For files that Helve writes by itself, such as a report. Nobody is asked about those.
    pub fn lets_helve_write(&self, path: &ConfinedPath, workspace: &Workspace) -> bool {
        let verdict = self.writing(Place { absolute: &path.absolute(), relative: path.relative() });
        [verdict, Self::writing_by_use(path, workspace)]
            .iter()
            .all(|verdict| *verdict <= Verdict::Default || *verdict == ASK_RULE)
    }

    /// Whether Helve may read it by itself, with nobody to ask.
    pub fn lets_helve_read(&self, path: &ConfinedPath) -> bool {
        self.reading(Place { absolute: &path.absolute(), relative: path.relative() }) <= Verdict::Default
    }

    pub fn reaching(&self, server: &ServerLocation) -> Verdict {
        match server {
            ServerLocation::Command(command) => self.running(command),
            ServerLocation::Address(url) => self.contacting(url),
        }
    }

    pub fn contacting(&self, url: &Url) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let ranked = [(deny, DENY_RULE), (ask, ASK_RULE), (allow, Verdict::Allow)];
        let applies = |(rules, _): &(&Rules, _)| rules.network.iter().any(|rule| rule.covers(url));
        ranked.into_iter().find(applies).map_or(Verdict::Default, |(_, verdict)| verdict)
    }

    /// A rule on commands can hold such a tool back. It cannot allow one, since the tool has no sandbox.
    pub(crate) fn calling(&self, tool: &str, only_reads: bool) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let ranked = [(deny, DENY_RULE), (ask, ASK_RULE), (allow, Verdict::Allow)];
        let as_command = [Word::Literal(tool.to_owned())];
        let applies = |(rules, verdict): &(&Rules, Verdict)| {
            rules.tools.iter().any(|rule| rule.covers(tool))
                || (*verdict != Verdict::Allow && rules.commands.iter().any(|rule| rule.covers(&as_command)))
        };
        match (self.read_only, ranked.into_iter().find(applies)) {
            (Some(reason), _) if !only_reads => Verdict::Deny(reason),
            (_, Some((_, verdict))) => verdict,
            (_, None) if only_reads => Verdict::Allow,
            (_, None) => Verdict::Default,
        }
    }

    /// Only a rule that names the host allows this machine or a private network. A wildcard or an approval does not.
    pub(crate) fn may_be_private(&self, url: &Url) -> bool {
        self.permissions.allow.network.iter().any(|rule| rule.names(url))
    }

    /// The variables that a program does not get unless a person has approved it.
    pub(crate) fn withheld_unasked(&self) -> Vec<String> {
        [self.withheld_variables.clone(), credential_variables(&self.sandbox.variables)].concat()
    }

    pub(crate) fn limits_paths(&self) -> bool {
        [&self.permissions.ask, &self.permissions.deny]
            .iter()
            .any(|rules| !(rules.read.is_empty() && rules.write.is_empty()))
    }

    /// Whether an `ask` or `deny` rule may name something inside `folder`.
    pub(crate) fn limits_paths_below(&self, folder: Place<'_>) -> bool {
        let Permissions { ask, deny, .. } = &self.permissions;
        [&ask.read, &ask.write, &deny.read, &deny.write].into_iter().flatten().any(|rule| rule.may_cover_below(folder))
    }

    pub fn running(&self, command: &str) -> Verdict {
        self.running_line(&CommandLine::new(command))
    }

    pub(crate) fn running_line(&self, line: &CommandLine) -> Verdict {
        let Permissions { allow, ask, deny } = &self.permissions;
        let closest = |rules: &Rules| {
            let likeness = |words| rules.commands.iter().filter_map(move |rule| rule.likeness(words, &line.text));
            line.invocations.iter().map(Vec::as_slice).flat_map(likeness).max()
        };
        if let Some(reason) = self.read_only {
            Verdict::Deny(reason)
        } else if closest(deny) == Some(Likeness::Same) {
            DENY_RULE
        } else if line.git.exposes == Some(Exposure::Denied) {
            Verdict::Deny(
                "git would show a file that a rule in `permissions` denies, so name the other paths after `--`",
            )
        } else if closest(ask).is_some() {
            ASK_RULE
        } else if closest(deny).is_some() {
            Verdict::Ask("This may be a command that a rule in `permissions` denies.")
        } else if line.git.exposes == Some(Exposure::Secret) {
            Verdict::Ask(
                "Git would show a file that may hold secrets, so this needs approval unless other paths are named.",
            )
        } else if line.git.exposes == Some(Exposure::Possible) {
            Verdict::Ask(
                "Git's history has a secret or denied file, so this needs approval unless other paths follow `--`.",
            )
        } else if line.is_allowed_by(|words| allow.commands.iter().any(|rule| rule.covers(words))) {
            Verdict::Allow
        } else {
            Verdict::Default
        }
    }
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
