//! An agent as a turn runs it: with its model, and behind a gate that lets through only what it may do.

use std::sync::Arc;

use helve_gate::{Gate, LOADING_GROUP, Policy, TODOS_GROUP, Tool, ToolSpec, WEB_GROUP, WORKFLOW_GROUP};
use helve_providers::{Effort, Model, ModelProfile};
use helve_text_calls::ToolSet;
use helve_tools::Delegate;

use crate::environment::ModelWish;
use crate::halt::Halt;
use crate::turn_io::TurnIo;
use crate::{Agent, AgentSpec, Environment, Settings, Supervisor, tool_set};

/// How far below the primary agent a subagent may be.
const MAX_DEPTH: u32 = 2;

#[derive(Clone)]
pub(crate) struct Role {
    pub(crate) agent: Arc<Agent>,
    pub(crate) gate: Gate,
    pub(crate) model: Arc<Model>,
    pub(crate) effort: Option<Effort>,
    /// All tools, also those that it may not use, so that a call to one is understood and then refused.
    pub(crate) tools: Arc<ToolSet>,
    pub(crate) supervisor: Option<Arc<dyn Supervisor>>,
    depth: u32,
}

impl Role {
    pub(crate) async fn primary(
        agent: &Arc<Agent>,
        settings: &Settings,
        environment: &dyn Environment,
        io: &TurnIo,
    ) -> Result<Self, Halt> {
        let policy = agent.widen(settings.gate.policy().clone());
        let gate = gate_for(agent, &settings.gate, policy, |agent, tool| match agent.tools {
            Some(_) => agent.names(tool),
            None => tool.group != WEB_GROUP,
        });
        Self::with_gate(gate, agent, settings, environment, io).await
    }

    /// `primary` as `spec` describes it, with the gate of `settings`.
    pub(crate) async fn in_goal(
        primary: &Agent,
        spec: &AgentSpec,
        is_worker: bool,
        settings: &Settings,
        environment: &dyn Environment,
        io: &TurnIo,
    ) -> Result<Self, Halt> {
        let prompt = format!("{}\n\n{}", primary.prompt, spec.prompt).trim().to_owned();
        let agent = Arc::new(Agent { name: spec.name.clone(), prompt, ..primary.clone() });
        let gate = gate_for(&agent, &settings.gate, settings.gate.policy().clone(), |agent, tool| {
            agent.tools.is_none() || agent.names(tool) || tool.group == WORKFLOW_GROUP
        });
        let role = Self::with_gate(gate, &agent, settings, environment, io).await?;
        Ok(Self { supervisor: Some(Arc::clone(&spec.supervisor)), depth: is_worker.into(), ..role })
    }

    async fn with_gate(
        gate: Gate,
        agent: &Arc<Agent>,
        settings: &Settings,
        environment: &dyn Environment,
        io: &TurnIo,
    ) -> Result<Self, Halt> {
        Ok(Self {
            model: primary_model(agent, environment, io).await?,
            effort: settings.efforts(agent).find(|effort| !effort.is_ultra()).cloned(),
            tools: Arc::new(tool_set(&settings.gate)),
            agent: Arc::clone(agent),
            gate,
            supervisor: None,
            depth: 0,
        })
    }

    /// A subagent, with all of this role's limits. The only tools that it can have beyond this role's are the web's.
    pub(crate) async fn below(
        &self,
        agent: &Arc<Agent>,
        settings: &Settings,
        environment: &dyn Environment,
        io: &TurnIo,
    ) -> Result<Self, Halt> {
        let depth = self.depth + 1;
        let callers = self.gate.clone();
        let gate = gate_for(agent, &settings.gate, self.gate.policy().clone(), move |agent, tool| {
            let is_inherited = callers.registry().admits(tool);
            match agent.tools {
                _ if tool.name == Delegate::NAME && depth == MAX_DEPTH => false,
                // A chat has one todo list.
                _ if tool.group == TODOS_GROUP => false,
                Some(_) => agent.names(tool) && (is_inherited || tool.group == WEB_GROUP),
                None => is_inherited,
            }
        });
        let model = match model_of(agent, Some(&self.model), io).await? {
            Some(name) => io.open_model(environment, ModelWish::Exactly(name)).await?,
            None => Arc::clone(&self.model),
        };
        Ok(Self {
            model,
            effort: agent.effort.clone().filter(|effort| !effort.is_ultra()).or(self.effort.clone()),
            tools: Arc::clone(&self.tools),
            agent: Arc::clone(agent),
            gate,
            supervisor: None,
            depth,
        })
    }

    pub(crate) fn is_small(&self) -> bool {
        self.model.profile() == ModelProfile::Small
    }

    pub(crate) fn is_subagent(&self) -> bool {
        self.depth > 0
    }
}

pub(crate) async fn primary_model(
    agent: &Agent,
    environment: &dyn Environment,
    io: &TurnIo,
) -> Result<Arc<Model>, Halt> {
    let usual = if agent.is_model_in_doubt { Some(io.open_model(environment, ModelWish::Any).await?) } else { None };
    let wish = model_of(agent, usual.as_deref(), io).await?.map_or(ModelWish::Any, ModelWish::UnlessChosen);
    io.open_model(environment, wish).await
}

/// The name of the agent's own model. One that is in doubt counts only if the service of `usual` lists it.
async fn model_of<'a>(agent: &'a Agent, usual: Option<&Model>, io: &TurnIo) -> Result<Option<&'a str>, Halt> {
    let (Some(name), Some(usual), true) = (agent.model.as_deref(), usual, agent.is_model_in_doubt) else {
        return Ok(agent.model.as_deref());
    };
    let listed = io.unless_stopped(async { Ok(usual.service().models().await.unwrap_or_default()) }).await?;
    // opencode puts its own name for the service first.
    let mut forms = std::iter::once(name).chain(name.split_once('/').map(|(_, model)| model));
    let found = forms.find(|form| listed.iter().any(|model| model.name == *form));
    if found.is_none() {
        io.events.warn_once(format!(
            "{} does not list the model {name:.100} of the {} agent, which therefore uses {}.",
            usual.service().provider().name,
            agent.name,
            usual.name()
        ));
    }
    Ok(found)
}

fn gate_for(
    agent: &Arc<Agent>,
    whole: &Gate,
    policy: Policy,
    has: impl Fn(&Agent, &ToolSpec) -> bool + Send + Sync + 'static,
) -> Gate {
    let mut gate = whole.with_policy(agent.restrict(policy));
    // The policy would refuse what they do in any case. This keeps them out of the prompt.
    if let Some(reason) = gate.policy().read_only.filter(|_| whole.policy().read_only.is_none()) {
        gate = gate.limited_to(|tool| tool.hints.read_only || tool.name == Delegate::NAME, reason);
    }
    let reason = format!("the {} agent does not have it here", agent.name);
    let agent = Arc::clone(agent);
    gate = gate.limited_to(move |tool| tool.group == LOADING_GROUP || has(&agent, tool), &reason);
    if gate.registry().groups_on_demand().is_empty() {
        gate = gate.limited_to(|tool| tool.group != LOADING_GROUP, &reason);
    }
    gate
}
