//! Whether a message starts a goal, or goes on with one.

use serde::{Deserialize, Serialize};

use crate::intent::Intent;
use crate::state::State;
use crate::{Action, GoalStatus, Record, Request, Settings, Standing};

#[derive(Clone, Debug)]
pub struct GoalRequest {
    /// `None` goes on with the conversation's latest goal.
    pub kind: Option<GoalKind>,
    /// The user's words. They may be none.
    pub request: String,
    /// The id of the conversation's latest goal.
    pub latest: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum GoalKind {
    Tester,
    Developer,
    Ultra,
}

impl GoalRequest {
    /// `None` if the message is for an ordinary turn.
    pub(crate) fn of(Request { message, action }: &Request, settings: &Settings, state: &State) -> Option<Self> {
        let latest = state.records().iter().rev().find_map(status_in).map(|status| status.id.clone());
        let last_turn = state.records().iter().rev().take_while(|record| !matches!(record, Record::User { .. }));
        let left_as = last_turn.filter_map(status_in).map(|status| status.standing).next();
        let text = message.text.trim();
        let names_agent = || !matches!(Intent::addressed(message, &settings.agents), Ok(Intent::Plain));
        let (kind, request) = match action {
            Action::Tester(words) => (Some(GoalKind::Tester), words.as_str()),
            Action::Developer(words) => (Some(GoalKind::Developer), words.as_str()),
            Action::Retry if left_as.is_some_and(|left| left != Standing::Verified) => (None, ""),
            Action::Ask if names_agent() || settings.is_read_only() => return None,
            // Helve was killed during the goal, so the user never chose to stop it.
            Action::Ask if left_as == Some(Standing::Running) => (None, text),
            Action::Ask if settings.is_ultra() => (Some(GoalKind::Ultra), text),
            _ => return None,
        };
        Some(Self { kind, request: request.to_owned(), latest })
    }
}

fn status_in(record: &Record) -> Option<&GoalStatus> {
    if let Record::Board(status) = record { Some(status) } else { None }
}
