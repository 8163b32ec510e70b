//! The primary agent's turn for one of the user's messages.

use std::sync::Arc;

use helve_gate::{Decision, Detail, Proposal};

use crate::agents::PLAN;
use crate::intent::{self, Intent};
use crate::role::Role;
use crate::state::State;
use crate::subagent::SubagentRunner;
use crate::totals::TurnTotals;
use crate::turn::{Shared, Subagents, Turn, TurnContext, opening};
use crate::turn_io::TurnIo;
use crate::{BUILD, Environment, EventKind, Halt, Level, Request, Settings};

/// With no `request`, the last turn goes on from where it ended.
pub(crate) async fn run(
    environment: &Arc<dyn Environment>,
    mut settings: Settings,
    state: &mut State,
    io: &TurnIo,
    request: Option<Request>,
    totals: &mut TurnTotals,
) -> Result<String, Halt> {
    let mut shared = Shared::new(environment, &mut settings, io);
    let intent = if let Some(request) = &request {
        Intent::of(request, &settings.agents, &shared.skills, &state.memory, io)?
    } else {
        let (turn, intent) = intent::unanswered(state, &settings.agents)?;
        shared.id = turn;
        intent
    };
    if let Intent::Answered(answer) = intent {
        return Ok(answer);
    }
    let name = if matches!(intent, Intent::Plan(_)) { PLAN } else { &settings.agent };
    let agent = settings.agents.primary(name).map_err(Halt::failed)?;
    if matches!(intent, Intent::Debug(_)) && agent.permissions.read_only {
        return Err(Halt::failed(format!(
            "The {name} agent runs nothing, so it cannot debug. Choose the build agent."
        )));
    }
    io.events.speak_as(&agent.name);
    let role = Role::primary(agent, &settings, &**environment, io).await?;

    let mut cx = TurnContext::new(shared, settings, role, state, io, totals);
    let is_new = request.is_some();
    let proposed = intent::plan_under_review(cx.state).filter(|_| !is_new && matches!(intent, Intent::Plan(_)));
    match request {
        Some(request) => opening::begin(&mut cx, request.message, &intent).await?,
        None => opening::resume(&mut cx, proposed.is_none()).await,
    }
    let subagents: Option<Arc<dyn Subagents>> = Some(Arc::new(SubagentRunner::default()));
    let answer = match &intent {
        Intent::Plan(_) => plan(&mut cx, subagents, proposed).await,
        Intent::Delegated { agent, message } => Turn::new(&mut cx, subagents).delegate(agent, message).await,
        Intent::Plain if is_new => Turn::new(&mut cx, subagents).repair_or_run().await,
        _ => Turn::new(&mut cx, subagents).run().await,
    };
    cx.finish();
    answer
}

/// `/plan`: Plan proposes, unless it has `proposed` already, the user reviews, and Build carries it out.
async fn plan(
    cx: &mut TurnContext<'_>,
    subagents: Option<Arc<dyn Subagents>>,
    mut proposed: Option<String>,
) -> Result<String, Halt> {
    const APPROVAL: &str = "I approve this plan. You can now make changes, so carry it out.";
    let (shown, approval) = loop {
        let plan = match proposed.take() {
            Some(plan) => plan,
            None => Turn::new(cx, subagents.clone()).run().await?,
        };
        let proposal = Proposal::new("Carry out this plan", Detail::Plan { plan: plan.clone() });
        match cx.io.ask(&cx.settings, proposal).await? {
            Decision::Accept => break (String::new(), APPROVAL.to_owned()),
            Decision::Answer(remark) => {
                break (format!("Approved, with this: {remark}"), format!("{APPROVAL} But: {remark}"));
            }
            Decision::Amend(edited) if !edited.trim().is_empty() => {
                let approval = "I have edited the plan. You can now make changes, so carry out my version:";
                break (format!("Approved as edited:\n\n{edited}"), format!("{approval}\n\n{edited}"));
            }
            Decision::Reject(wish) if !wish.trim().is_empty() => {
                cx.state.users_words(&wish, &cx.without_keys(format!("Give the whole plan again, changed so: {wish}")));
            }
            _ => {
                let message = "The plan was not carried out. To have that done, ask the build agent.".to_owned();
                cx.io.events.emit(EventKind::Notice { level: Level::Info, message });
                return Ok(plan);
            }
        }
    };
    // Recorded first, so that the user's edits are kept even if Build cannot start.
    cx.state.users_words(&shown, &cx.without_keys(approval));
    let build = cx.settings.agents.primary(BUILD).map_err(Halt::failed)?;
    cx.role = Role::primary(build, &cx.settings, &*cx.shared.environment, cx.io).await?;
    opening::take_over(cx).await;
    Turn::new(cx, subagents).run().await
}
