//! Sends each request where it belongs: to a command of Helve's own, or to the model.

use std::sync::Arc;

use helve_gate::Period;
use parking_lot::Mutex;

use crate::halt::Halt;
use crate::state::State;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{
    Action, Environment, EventKind, GoalChat, GoalRequest, Record, Request, Settings, TurnEnd, UserMessage, Workflows,
    intent, oversight, own_command, primary, restore, role, slash, summary,
};

pub(crate) async fn handle(
    environment: &Arc<dyn Environment>,
    workflows: &dyn Workflows,
    state: &mut State,
    io: &TurnIo,
    request: Request,
) {
    let mut warnings = Mutex::new(Vec::new());
    let settings = environment.settings(&|warning| warnings.lock().push(warning));
    if let Ok(settings) = &settings {
        io.events.speak_as(&settings.agent);
    }
    io.events.emit(EventKind::Message { text: request.message.text.clone() });
    warnings.get_mut().drain(..).chain(state.damage()).for_each(|warning| io.events.warn_once(warning));
    let mut totals = TurnTotals::default();
    let UserMessage { text, picked, .. } = request.message.clone();
    let is_worth_keeping =
        environment.is_attended() && request.action.is_for_model() && !slash::words_in(&text).is_empty();
    let agent = settings.as_ref().ok().map(|settings| settings.agent.clone());
    let result = match settings {
        Ok(settings) => {
            let background = settings.gate.background_commands().clone();
            let result = route(environment, workflows, settings, state, io, request, &mut totals).await;
            if let Some(turn) = state.messages().last().map(|(turn, _)| turn.clone()).filter(|_| totals.is_recorded) {
                totals.add_command_changes(&background.record_changes(Period::After(turn)).await, state);
            }
            result
        }
        Err(problem) => Err(Halt::failed(problem)),
    };
    if let Err(Halt(end @ (TurnEnd::Failed | TurnEnd::KeyRefused), problem)) = &result
        && is_worth_keeping
        && !totals.is_recorded
    {
        // A retry must not give it to an agent with more rights.
        if let Some(name) = agent.filter(|name| name != state.agent()) {
            state.record(Record::Agent { name });
        }
        state.record(Record::Unsent { text, picked, end: *end, problem: problem.clone() });
        io.events.emit(EventKind::MessageUnsent);
    }
    totals.conclude(&result, state, io);
}

async fn route(
    environment: &Arc<dyn Environment>,
    workflows: &dyn Workflows,
    settings: Settings,
    state: &mut State,
    io: &TurnIo,
    request: Request,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    let request = intent::goal_to_start_again(&request, state).unwrap_or(request);
    if let Some(asked) = GoalRequest::of(&request, &settings, state) {
        return GoalChat::new(environment, settings, state, io, totals)?.run(workflows, asked, request.message).await;
    }
    match &request.action {
        Action::Undo(what) => restore::undo(&settings, state, io, what).await,
        Action::Rewind(what) => restore::rewind(&settings, state, io, what).await,
        Action::Compact(focus) => {
            let agent = settings.agents.primary(&settings.agent).map_err(Halt::failed)?;
            let model = role::primary_model(agent, &**environment, io).await?;
            let focus = settings.gate.policy().tokens.hidden_in(focus.clone());
            summary::compact(&model, state, io, &focus, settings.limits.reasoning_limit, totals).await
        }
        Action::Permissions(words) => oversight::permissions(&settings.gate, io.events.conversation(), words),
        Action::Background(words) => oversight::background(&settings.gate, words).await,
        Action::Run(command) => own_command::run(&settings, state, io, &request.message.text, command, totals).await,
        Action::Retry => primary::run(environment, settings, state, io, None, totals).await,
        _ => primary::run(environment, settings, state, io, Some(request), totals).await,
    }
}
