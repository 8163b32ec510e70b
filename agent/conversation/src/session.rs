//! Sends each of the user's messages where it belongs: to a command of Helve's own, or to the model.

use std::sync::Arc;

use helve_gate::{Approver, Caller, Decision, Proposal};
use helve_providers::Model;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::approvals::{Approvals, OpenApprovals};
use crate::event::Events;
use crate::halt::Halt;
use crate::slash::Slash;
use crate::state::State;
use crate::{
    Account, ContextUse, Environment, EventKind, ModelWish, Order, Record, Settings, TurnEnd, UserMessage, compact,
    restore, turn, workflow,
};

/// A running turn's link with its front end.
#[derive(Clone)]
pub(crate) struct Door {
    pub(crate) events: Events,
    pub(crate) approvals: OpenApprovals,
    pub(crate) stop: CancellationToken,
}

impl Door {
    pub(crate) async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T, Halt>>) -> Result<T, Halt> {
        self.stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(Halt::interrupted()))
    }

    /// A question of Helve's own, outside any call.
    pub(crate) async fn ask(&self, settings: &Settings, proposal: Proposal) -> Result<Decision, Halt> {
        let Some(approver) = self.approver(settings) else { return Ok(Decision::Unanswered) };
        self.unless_stopped(async { Ok(approver.decide(Arc::new(proposal)).await) }).await
    }

    pub(crate) fn caller(&self, settings: &Settings) -> Caller {
        Caller {
            allowed: settings.allowed,
            approver: self.approver(settings),
            how_to_be_asked: "run it in a terminal to be asked",
            ..Caller::default()
        }
    }

    pub(crate) fn approver(&self, settings: &Settings) -> Option<Arc<dyn Approver>> {
        settings
            .is_attended
            .then(|| Arc::new(Approvals { events: self.events.unnested(), open: self.approvals.clone() }) as _)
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

impl Tally {
    /// Records and tells how the turn ended.
    pub(crate) fn conclude(&self, result: &Result<String, Halt>, state: &mut State, door: &Door) {
        let (end, message) = match result {
            Ok(answer) => (TurnEnd::Answered, answer.clone()),
            Err(Halt(end, message)) => (*end, message.clone()),
        };
        let (account, tokens, context) = (self.account.clone(), self.tokens, self.context);
        log::info!(
            "turn: {end:?}, {tokens} tokens, changed {}, Helve {}",
            account.changed.len(),
            env!("CARGO_PKG_VERSION")
        );
        if self.is_recorded {
            let message = if end == TurnEnd::Answered { String::new() } else { message.clone() };
            state.record(Record::TurnEnded { end, message, account: account.clone(), tokens, context });
        }
        door.events.emit(EventKind::TurnEnded { end, message, account, tokens, context });
    }
}

pub(crate) async fn handle(environment: &Arc<dyn Environment>, state: &mut State, door: &Door, message: UserMessage) {
    let mut warnings = Mutex::new(Vec::new());
    let settings = environment.settings(&|warning| warnings.lock().push(warning));
    if let Ok(settings) = &settings {
        door.events.speak_as(&settings.agent);
    }
    door.events.emit(EventKind::Message { text: message.text.clone() });
    warnings.get_mut().drain(..).for_each(|warning| door.events.warn_once(warning));
    let mut tally = Tally::default();
    let result = match settings {
        Ok(settings) => route(environment, settings, state, door, message, &mut tally).await,
        Err(problem) => Err(Halt::failed(problem)),
    };
    tally.conclude(&result, state, door);
}

async fn route(
    environment: &Arc<dyn Environment>,
    settings: Settings,
    state: &mut State,
    door: &Door,
    message: UserMessage,
    tally: &mut Tally,
) -> Result<String, Halt> {
    if let Some(order) = Order::of(&message, &settings, state) {
        return workflow::run(order, environment, settings, (state, tally), door, message).await;
    }
    match Slash::parse(&message.text) {
        Some(Slash { name: "undo", rest }) => restore::undo(&settings, state, door, rest).await,
        Some(Slash { name: "rewind", rest }) => restore::rewind(&settings, state, door, rest).await,
        Some(Slash { name: "compact", rest }) => {
            let wish = ModelWish::unless_chosen(settings.agents.primary(&settings.agent).map_err(Halt::failed)?);
            compact::run(&*open_model(&**environment, wish, door).await?, state, door, rest, tally).await
        }
        Some(Slash { name: "retry", rest: "" }) => turn::run(environment, settings, state, door, None, tally).await,
        _ => turn::run(environment, settings, state, door, Some(message), tally).await,
    }
}

pub(crate) async fn open_model(
    environment: &dyn Environment,
    wish: ModelWish<'_>,
    door: &Door,
) -> Result<Arc<Model>, Halt> {
    door.unless_stopped(async {
        environment.model(wish, &|notice| door.events.warn_once(notice)).await.map_err(Halt::failed)
    })
    .await
}
