//! Sends each request where it belongs: to a command of Helve's own, or to the model.

use std::sync::Arc;

use helve_providers::Model;
use parking_lot::Mutex;

use crate::halt::Halt;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{
    Action, Environment, EventKind, GoalRequest, ModelWish, Request, Settings, compact, restore, turn, workflow,
};

pub(crate) async fn handle(environment: &Arc<dyn Environment>, state: &mut State, io: &TurnIo, request: Request) {
    let mut warnings = Mutex::new(Vec::new());
    let settings = environment.settings(&|warning| warnings.lock().push(warning));
    if let Ok(settings) = &settings {
        io.events.speak_as(&settings.agent);
    }
    io.events.emit(EventKind::Message { text: request.message.text.clone() });
    warnings.get_mut().drain(..).chain(state.damage()).for_each(|warning| io.events.warn_once(warning));
    let mut totals = TurnTotals::default();
    let result = match settings {
        Ok(settings) => route(environment, settings, state, io, request, &mut totals).await,
        Err(problem) => Err(Halt::failed(problem)),
    };
    totals.conclude(&result, state, io);
}

async fn route(
    environment: &Arc<dyn Environment>,
    settings: Settings,
    state: &mut State,
    io: &TurnIo,
    request: Request,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    if let Some(asked) = GoalRequest::of(&request, &settings, state) {
        return workflow::run(asked, environment, settings, (state, totals), io, request.message).await;
    }
    match &request.action {
        Action::Undo(what) => restore::undo(&settings, state, io, what).await,
        Action::Rewind(what) => restore::rewind(&settings, state, io, what).await,
        Action::Compact(focus) => {
            let wish = ModelWish::unless_chosen(settings.agents.primary(&settings.agent).map_err(Halt::failed)?);
            compact::run(&*open_model(&**environment, wish, io).await?, state, io, focus, totals).await
        }
        Action::Retry => turn::run(environment, settings, state, io, None, totals).await,
        _ => turn::run(environment, settings, state, io, Some(request), totals).await,
    }
}

pub(crate) async fn open_model(
    environment: &dyn Environment,
    wish: ModelWish<'_>,
    io: &TurnIo,
) -> Result<Arc<Model>, Halt> {
    io.unless_stopped(async {
        environment.model(wish, &|notice| io.events.warn_once(notice)).await.map_err(Halt::failed)
    })
    .await
}
