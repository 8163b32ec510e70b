//! Sends each of the user's messages where it belongs: to a command of Helve's own, or to the model.

use std::sync::Arc;

use helve_gate::Approver;
use helve_providers::Model;
use tokio_util::sync::CancellationToken;

use crate::approvals::Approvals;
use crate::event::Events;
use crate::halt::Halt;
use crate::slash::Slash;
use crate::state::State;
use crate::{
    Account, ContextUse, Environment, EventKind, Record, Settings, TurnEnd, UserMessage, compact, restore, turn,
};

/// A running turn's link with its front end.
pub(crate) struct Door {
    pub(crate) events: Events,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) stop: CancellationToken,
}

impl Door {
    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        self.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(Halt::interrupted()))
    }

    pub(crate) fn approver(&self, settings: &Settings) -> Option<Arc<dyn Approver>> {
        settings.is_attended.then(|| Arc::clone(&self.approvals) as _)
    }
}

/// What a turn has done and cost, however it ends.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) account: Account,
    pub(crate) tokens: u64,
    /// The user's message has gone into the conversation.
    pub(crate) is_recorded: bool,
    pub(crate) context: Option<ContextUse>,
}

pub(crate) async fn handle(environment: &dyn Environment, state: &mut State, door: &Door, message: UserMessage) {
    door.events.emit(EventKind::Message { text: message.text.clone() });
    let mut tally = Tally::default();
    let (end, message) = match route(environment, state, door, message, &mut tally).await {
        Ok(answer) => (TurnEnd::Answered, answer),
        Err(Halt(end, message)) => (end, message),
    };
    let Tally { account, tokens, is_recorded, context } = tally;
    if is_recorded {
        let message = if end == TurnEnd::Answered { String::new() } else { message.clone() };
        state.record(Record::TurnEnded { end, message, account: account.clone(), tokens, context });
    }
    door.events.emit(EventKind::TurnEnded { end, message, account, tokens, context });
}

async fn route(
    environment: &dyn Environment,
    state: &mut State,
    door: &Door,
    message: UserMessage,
    tally: &mut Tally,
) -> Result<String, Halt> {
    let settings = environment.settings(&|warning| door.events.warn_once(warning)).map_err(Halt::failed)?;
    match Slash::parse(&message.text) {
        Some(Slash { name: "undo", rest }) => restore::undo(&settings, state, door, rest).await,
        Some(Slash { name: "rewind", rest }) => restore::rewind(&settings, state, door, rest).await,
        Some(Slash { name: "compact", rest }) => {
            compact::run(&*open_model(environment, door).await?, state, door, rest, tally).await
        }
        Some(Slash { name: "retry", rest: "" }) => turn::run(environment, settings, state, door, None, tally).await,
        _ => turn::run(environment, settings, state, door, Some(message), tally).await,
    }
}

pub(crate) async fn open_model(environment: &dyn Environment, door: &Door) -> Result<Arc<Model>, Halt> {
    door.unless_stopped(async {
        environment.model(&|notice| door.events.warn_once(notice)).await.map_err(Halt::failed)
    })
    .await
}
