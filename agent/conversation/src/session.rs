//! Sends each of the user's messages where it belongs: to a command of Helve's own, or to the model.

use std::sync::Arc;

use helve_providers::Model;
use parking_lot::Mutex;

use crate::door::Door;
use crate::halt::Halt;
use crate::slash::Slash;
use crate::state::State;
use crate::tally::Tally;
use crate::{Environment, EventKind, ModelWish, Order, Settings, UserMessage, compact, restore, turn, workflow};

pub(crate) async fn handle(environment: &Arc<dyn Environment>, state: &mut State, door: &Door, message: UserMessage) {
    let mut warnings = Mutex::new(Vec::new());
    let settings = environment.settings(&|warning| warnings.lock().push(warning));
    if let Ok(settings) = &settings {
        door.events.speak_as(&settings.agent);
    }
    door.events.emit(EventKind::Message { text: message.text.clone() });
    warnings.get_mut().drain(..).chain(state.damage()).for_each(|warning| door.events.warn_once(warning));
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
