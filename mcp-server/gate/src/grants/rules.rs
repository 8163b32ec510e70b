//! The rules that a person has chosen to keep when approving a command or a write.

use helve_shell::Word;
use helve_workspace::ConfinedPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::suggestion::{exact_rule_for, rule_for};
use crate::command_line::{CommandLine, Role};
use crate::{CommandRule, PathRule, Place, Policy};

const ALL_FILES: &str = "**";

/// What an approval can be kept as.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    /// One rule on each line, written as in `permissions`.
    pub rule: String,
    /// If false, `rule` is the whole command, which is no pattern and is allowed only as it is written.
    pub can_edit: bool,
    /// The narrowest rule that covers the request, if that is another.
    pub narrowest: Option<String>,
    /// What the rule means, as in "then runs unasked, in the sandbox".
    pub meaning: &'static str,
    /// How long the shorter choice lasts, as in "for this chat".
    pub short_scope: &'static str,
}

impl Offer {
    /// What would be allowed. `own` is the user's version of the rule, and `quote` goes around each pattern.
    pub fn in_words(&self, own: Option<&str>, quote: &str) -> String {
        if !self.can_edit {
            return "exactly this command".to_owned();
        }
        let in_words = |rule| if rule == ALL_FILES { "any file".to_owned() } else { format!("{quote}{rule}{quote}") };
        own.unwrap_or(&self.rule).lines().map(in_words).collect::<Vec<_>>().join(" and ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum KeptRule {
    Command(String),
    /// A whole line that no rule can name.
    Line(String),
    /// The command or line gets this machine's network too.
    Online(Box<Self>),
    Write(String),
}

/// What rules are compared with: the part of an effect that the settings do not allow already.
pub(crate) enum Request<'a> {
    Run(&'a CommandLine, &'a Policy),
    Write(Vec<&'a ConfinedPath>),
}

impl KeptRule {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Command(rule) => format!("Run {rule}"),
            Self::Line(line) => format!("Run exactly {line}"),
            Self::Online(rule) => format!("{}, with the network", rule.describe()),
            Self::Write(glob) => format!("Change {glob}"),
        }
    }
}

impl Request<'_> {
    pub(crate) fn is_covered_by(&self, kept: &[KeptRule]) -> bool {
        match self {
            Self::Run(line, policy) => {
                let rules = command_rules(kept, line, policy);
                rules_for(line, kept).any(|rule| *rule == KeptRule::Line(line.text.clone()))
                    || line.is_allowed_by(|words| rules.iter().any(|rule| rule.covers(words)))
            }
            Self::Write(paths) => {
                let globs = kept.iter().filter_map(|rule| match rule {
                    KeptRule::Write(glob) => PathRule::try_from(glob.clone()).ok(),
                    _ => None,
                });
                let globs: Vec<PathRule> = globs.collect();
                paths.iter().all(|path| {
                    let place = Place { absolute: &path.absolute(), relative: path.relative() };
                    globs.iter().any(|glob| glob.covers(place))
                })
            }
        }
    }

    /// `kept` are the rules that hold already.
    pub(crate) fn offer(&self, kept: &[KeptRule], has_chat: bool) -> Offer {
        let short_scope = if has_chat { "for this chat" } else { "until Helve exits" };
        let (line, policy) = match self {
            Self::Run(line, policy) => (line, policy),
            Self::Write(paths) => {
                let exact = |path: &&ConfinedPath| {
                    format!("./{}", globset::escape(&helve_workspace::platform::with_slashes(path.relative())))
                };
                let narrowest = Some(paths.iter().map(exact).collect::<Vec<_>>().join("\n"));
                let meaning = "may then change without asking, unless it is protected";
                return Offer { rule: ALL_FILES.to_owned(), can_edit: true, narrowest, meaning, short_scope };
            }
        };
        let rules = command_rules(kept, line, policy);
        let has_action = line.commands().any(|(_, role)| role == Role::Acts);
        let uncovered = line.commands().filter(|(words, role)| {
            (*role == Role::Acts || !has_action) && !rules.iter().any(|rule| rule.covers(words))
        });
        let uncovered: Vec<&[Word]> = uncovered.map(|(words, _)| words).collect();
        let text_by = |rule_for: fn(&[Word]) -> Option<String>| {
            let mut lines = Vec::new();
            for rule in uncovered.iter().map(|words| rule_for(words)) {
                lines.extend(Some(rule?).filter(|rule| !lines.contains(rule)));
            }
            Some(lines.join("\n")).filter(|text| self.read_rules(text, kept).is_ok())
        };
        let meaning = match policy.sandbox.mechanism() {
            Some(_) if line.needs_network => "then runs unasked, in the sandbox but with the network",
            Some(_) => "then runs unasked, in the sandbox",
            None => "then runs unasked",
        };
        match text_by(rule_for) {
            Some(rule) => {
                let narrowest = text_by(exact_rule_for).filter(|narrowest| *narrowest != rule);
                Offer { rule, can_edit: true, narrowest, meaning, short_scope }
            }
            None => Offer { rule: line.text.clone(), can_edit: false, narrowest: None, meaning, short_scope },
        }
    }

    /// The rules that the person has chosen. The error is a sentence for them.
    pub(crate) fn rules_of(
        &self,
        offer: &Offer,
        edited: Option<&str>,
        kept: &[KeptRule],
    ) -> Result<Vec<KeptRule>, String> {
        if offer.can_edit {
            self.read_rules(edited.unwrap_or(&offer.rule), kept)
        } else {
            Ok(vec![self.with_reach(KeptRule::Line(offer.rule.clone()))])
        }
    }

    fn with_reach(&self, rule: KeptRule) -> KeptRule {
        if matches!(self, Self::Run(line, _) if line.needs_network) { KeptRule::Online(rule.into()) } else { rule }
    }

    fn read_rules(&self, text: &str, kept: &[KeptRule]) -> Result<Vec<KeptRule>, String> {
        let read = |rule: &str| {
            let rule = rule.to_owned();
            match self {
                Self::Run(..) => CommandRule::try_from(rule.clone())
                    .map(|_| self.with_reach(KeptRule::Command(rule)))
                    .map_err(Into::into),
                Self::Write(_) => PathRule::try_from(rule.clone()).map(|_| KeptRule::Write(rule)),
            }
        };
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let rules: Vec<KeptRule> = lines
            .map(read)
            .collect::<Result<_, _>>()
            .map_err(|problem| format!("That rule was not kept: {problem}."))?;
        if self.is_covered_by(&[kept, &rules].concat()) {
            Ok(rules)
        } else {
            Err("That rule was not kept: it does not cover this request.".to_owned())
        }
    }
}

/// A line that would get the network is covered only by rules that were kept with it.
fn rules_for<'a>(line: &CommandLine, kept: &'a [KeptRule]) -> impl Iterator<Item = &'a KeptRule> {
    kept.iter().filter_map(|rule| match rule {
        KeptRule::Online(rule) => Some(&**rule),
        rule => (!line.needs_network).then_some(rule),
    })
}

fn command_rules(kept: &[KeptRule], line: &CommandLine, policy: &Policy) -> Vec<CommandRule> {
    let own = rules_for(line, kept).filter_map(|rule| match rule {
        KeptRule::Command(rule) => CommandRule::try_from(rule.clone()).ok(),
        _ => None,
    });
    own.chain(policy.permissions.allow.commands.iter().cloned()).collect()
}
