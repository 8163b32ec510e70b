use std::sync::Arc;

use futures::future::BoxFuture;
use helve_workspace::FileChange;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{JobHandle, Offer, Review, RuleScope, ServerLocation};

/// Something that only a person can decide.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    /// The call that waits for the decision.
    pub job: JobHandle,
    /// Who asks.
    pub caller: String,
    /// What for, as in "Edit src/cart.py", or the question.
    pub title: String,
    #[serde(flatten)]
    pub detail: Detail,
    /// Why this one deserves a closer look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caution: Option<String>,
    /// Set if the approval can be kept, so that its like does not ask again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offer: Option<Offer>,
}

impl Proposal {
    /// For a question of Helve's own, outside any call.
    pub fn new(title: impl Into<String>, detail: Detail) -> Self {
        let job = JobHandle::fresh();
        Self { job, caller: String::new(), title: title.into(), detail, caution: None, offer: None }
    }
}

/// How to ask a person about an effect.
pub struct Question {
    pub(crate) title: String,
    pub(crate) detail: Detail,
    pub(crate) caution: Option<String>,
    /// Shown after the caution, and not repeated in a refusal.
    pub(crate) warning: Option<String>,
}

impl Question {
    pub fn new(title: impl Into<String>, detail: Detail) -> Self {
        Self { title: title.into(), detail, caution: None, warning: None }
    }

    /// Says why no flag can answer it.
    pub fn with_caution(self, caution: impl Into<String>) -> Self {
        Self { caution: Some(caution.into()), ..self }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Detail {
    /// A change to a file, as a unified diff.
    Write {
        diff: String,
        /// `None` if the text does not change, or there is none.
        #[serde(skip)]
        review: Option<Arc<Review>>,
    },
    Command {
        command: String,
    },
    Read,
    Fetch {
        url: String,
    },
    /// In Markdown. To accept it is to have it carried out.
    Plan {
        plan: String,
    },
    /// The answer may be one of the choices, or any other text.
    Question {
        choices: Vec<String>,
    },
    /// A question whose answer is never shown or recorded. Whoever cannot hide it leaves it unanswered.
    Secret,
}

impl Detail {
    pub fn command(command: impl Into<String>) -> Self {
        Self::Command { command: command.into() }
    }

    /// `shown` is the server's command or address, with whatever else the user should see.
    pub fn of_server(location: &ServerLocation, shown: String) -> Self {
        match location {
            ServerLocation::Command(_) => Self::Command { command: shown },
            ServerLocation::Address(_) => Self::Fetch { url: shown },
        }
    }

    pub fn of_change(change: &FileChange, diff: String) -> Self {
        Self::Write { diff, review: Review::of(change) }
    }

    /// The diff, the command, the address or the plan.
    pub fn text(&self) -> &str {
        match self {
            Self::Write { diff: text, .. }
            | Self::Command { command: text }
            | Self::Fetch { url: text }
            | Self::Plan { plan: text } => text,
            Self::Read | Self::Question { .. } | Self::Secret => "",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    /// Accepts a proposal that has an [`Offer`], and keeps a rule.
    Remember(Remember),
    /// The person wants this text instead: the file's, for a change with a [`Review`], or the plan's.
    Amend(String),
    /// With the person's reason, which may be empty.
    Reject(String),
    /// To a question. It also approves a plan, with this remark.
    Answer(String),
    /// Nobody could be asked after all.
    Unanswered,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remember {
    pub scope: RuleScope,
    /// In place of the offered rule.
    pub rule: Option<String>,
    /// As in [`Decision::Amend`].
    pub amendment: Option<String>,
}

impl Decision {
    pub fn remember(scope: RuleScope, rule: Option<String>) -> Self {
        Self::Remember(Remember { scope, rule, amendment: None })
    }

    /// The decision that a typed line stands for. An empty line decides nothing, except that it skips a secret.
    /// `rule` is the person's own, if any.
    pub fn of_typed(line: &str, Proposal { detail, offer, .. }: &Proposal, rule: Option<String>) -> Option<Self> {
        if let Detail::Secret = detail {
            return Some(Self::Answer(line.to_owned()));
        }
        let line = Some(line.trim()).filter(|line| !line.is_empty())?;
        if let Detail::Question { choices } = detail {
            let chosen = line.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?));
            return Some(Self::Answer(chosen.map_or(line, String::as_str).to_owned()));
        }
        let (first, rest) = line.split_once([' ', ',', ':']).unwrap_or((line, ""));
        match (first.to_lowercase().as_str(), rest.trim()) {
            ("y" | "yes" | "ok" | "okay", "") => Some(Self::Accept),
            // With nothing to keep, these are no reason to reject either.
            ("c" | "chat", "") => offer.as_ref().map(|_| Self::remember(RuleScope::Chat, rule)),
            ("a" | "always", "") => offer.as_ref().map(|_| Self::remember(RuleScope::Workspace, rule)),
            ("n" | "no", "") => Some(Self::Reject(String::new())),
            ("n", reason) => Some(Self::Reject(reason.to_owned())),
            _ => Some(Self::Reject(line.to_owned())),
        }
    }
}

/// For what the user has typed themselves, which needs no second word. Deny rules still hold.
pub struct AskedFor;

impl Approver for AskedFor {
    fn decide(&self, _: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        Box::pin(std::future::ready(Decision::Accept))
    }
}

/// A way to ask a person.
pub trait Approver: Send + Sync {
    /// Dropping the future withdraws the proposal.
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision>;
}
