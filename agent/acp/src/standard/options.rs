//! The agent, the approval mode, the model and the effort as a session's config options.

use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelectOption};
use anyhow::{Result, bail};
use helve_conversation::{Agent, Agents, Environment};
use helve_gate::ApprovalMode;
use helve_host::models::{EFFORTS, ModelEntry, Models};
use helve_host::{AgentEnvironment, DEFAULT_CHOICE};

use crate::chat::OpenChat;

const AGENT: &str = "agent";
const APPROVALS: &str = "approvals";
pub(crate) const MODEL: &str = "model";
pub(crate) const EFFORT: &str = "effort";
/// If listing the models takes longer, the session opens without those pickers.
const LISTING_TIME: Duration = Duration::from_secs(3);

pub(crate) async fn config_options(environment: &AgentEnvironment) -> Vec<SessionConfigOption> {
    let mut options = model_options(environment).await;
    let describe = |agent: &Arc<Agent>| {
        SessionConfigSelectOption::new(agent.name.clone(), &agent.name).description(agent.description.clone())
    };
    let agents: Vec<_> = agents(environment).primaries().map(describe).collect();
    let agent = SessionConfigOption::select(AGENT, "Agent", environment.options().agent().to_owned(), agents);
    options.push(agent.category(SessionConfigOptionCategory::Mode));
    let modes = ApprovalMode::ALL
        .map(|mode| SessionConfigSelectOption::new(mode.id(), mode.title()).description(mode.description()));
    let mode = ApprovalMode::of(environment.allowed());
    options.push(SessionConfigOption::select(APPROVALS, "Approvals", mode.id(), Vec::from(modes)));
    options
}

fn agents(environment: &AgentEnvironment) -> Agents {
    let host = environment.host();
    host.agents(&host.config_or_default(), &drop)
}

async fn model_options(environment: &AgentEnvironment) -> Vec<SessionConfigOption> {
    let listed = tokio::time::timeout(LISTING_TIME, Models::list(environment.host(), &environment.options())).await;
    let Ok(Ok(Models { providers, current, effort, .. })) = listed else { return Vec::new() };
    let mut models = Vec::new();
    for provider in providers {
        let describe =
            |model: ModelEntry| SessionConfigSelectOption::new(model.id, model.name).description(provider.name.clone());
        models.extend(provider.models.into_iter().map(describe));
    }
    let model = current.map(|current| {
        SessionConfigOption::select(MODEL, "Model", current, models).category(SessionConfigOptionCategory::Model)
    });

    let effort = effort.unwrap_or_else(|| DEFAULT_CHOICE.to_owned());
    let mut efforts: Vec<_> = EFFORTS.map(|(id, name)| SessionConfigSelectOption::new(id, name)).into();
    if EFFORTS.iter().all(|(id, _)| *id != effort) {
        efforts.push(SessionConfigSelectOption::new(effort.clone(), &effort));
    }
    let effort = SessionConfigOption::select(EFFORT, "Effort", effort, efforts);
    model.into_iter().chain([effort.category(SessionConfigOptionCategory::ThoughtLevel)]).collect()
}

/// A window's agent is not checked here. A window may send a message without waiting for this answer, and that turn
/// must then fail, not run as the previous agent.
pub(crate) fn set_option(
    OpenChat { environment, session, .. }: &OpenChat,
    id: &str,
    value: Option<&str>,
    is_window: bool,
) -> Result<()> {
    let mut options = environment.options();
    match (id, value) {
        (AGENT, Some(name)) if is_window => options.agent = Some(name.to_owned()),
        (AGENT, Some(name)) => {
            options.agent = Some(agents(environment).primary(name).map_err(anyhow::Error::msg)?.name.clone());
        }
        (APPROVALS, Some(id)) if let Some(mode) = ApprovalMode::ALL.into_iter().find(|mode| mode.id() == id) => {
            options.approval_mode = Some(mode);
        }
        (MODEL, Some(model)) => options.choose_model(model),
        (EFFORT, Some(level)) => options.choose_effort(level)?,
        _ => {
            bail!(
                "The options are {AGENT}, {APPROVALS}, {MODEL} and {EFFORT}, and each takes one of its listed values."
            )
        }
    }
    environment.set_options(options);
    session.announce_options([MODEL, EFFORT].contains(&id));
    Ok(())
}
