//! What a running call can ask of the agent that made it: above all, to run a subagent.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::{CallingAgent, Gate, Output, ToolError};
use parking_lot::Mutex;

use super::context::{Shared, TurnContext};
use crate::history::Writer;
use crate::role::Role;
use crate::totals::TurnTotals;
use crate::turn_io::TurnIo;
use crate::{Agent, Check, Halt, Record, Settings, TurnEnd, UserMessage, tool_set};

/// Runs subagents. Each is a turn of its own, so this is implemented above the loop.
pub(crate) trait Subagents: Send + Sync {
    /// It fails if the subagent could not begin.
    fn run<'a>(
        self: Arc<Self>,
        agent: &'a Arc<Agent>,
        task: String,
        from: &'a Subtask,
    ) -> BoxFuture<'a, Result<SubagentResult, ToolError>>;
}

/// What a subagent takes over from the turn that calls it.
pub(crate) struct Subtask {
    pub(crate) shared: Shared,
    pub(crate) settings: Settings,
    pub(crate) caller: Role,
    pub(crate) io: TurnIo,
    pub(crate) writer: Writer,
    /// The number of the call that it runs in.
    pub(crate) call: u64,
    /// The task as the user gave it, with its mentions and images. `None` if it is the model's.
    pub(crate) from_user: Option<UserMessage>,
}

pub(crate) struct SubagentResult {
    pub(crate) transcript: Record,
    pub(crate) totals: TurnTotals,
    pub(crate) report: Result<String, Halt>,
}

pub(super) struct Delegation {
    subagents: Arc<dyn Subagents>,
    subtask: Subtask,
    result: Mutex<Option<SubagentResult>>,
}

impl Delegation {
    /// `sharing` is how many subagents share what is left of the token budget.
    pub(super) fn new(
        cx: &TurnContext<'_>,
        subagents: Arc<dyn Subagents>,
        call: u64,
        sharing: usize,
        from_user: Option<UserMessage>,
    ) -> Self {
        // The check is run once, when the primary agent is done.
        let mut settings = Settings { check: Check::default(), ..cx.settings.clone() };
        settings.limits.token_budget = cx.spending.share(sharing);
        let subtask = Subtask {
            shared: cx.shared.clone(),
            settings,
            caller: cx.role.clone(),
            io: cx.io.clone(),
            writer: cx.state.writer(),
            call,
            from_user,
        };
        Self { subagents, subtask, result: Mutex::default() }
    }

    async fn run(&self, agent: &str, task: String) -> Result<Output, ToolError> {
        let agent = self.subtask.settings.agents.subagent(agent.trim_start_matches('@')).map_err(ToolError::Failed)?;
        let name = &agent.name;
        let result = Arc::clone(&self.subagents).run(agent, task, &self.subtask).await?;
        let paths: Vec<&str> = result.totals.account.changed.iter().map(|file| file.path.as_str()).collect();
        let changes = if paths.is_empty() { String::new() } else { format!("\n[It changed {}.]", paths.join(", ")) };
        let output = match &result.report {
            Ok(report) => Ok(Output::new(format!("{report}{changes}"), format!("{} tokens", result.totals.tokens))),
            Err(Halt(TurnEnd::Interrupted, _)) => {
                Err(ToolError::Cancelled(format!("The {name} agent was stopped.{changes}")))
            }
            Err(Halt(_, cause)) => Err(ToolError::Failed(format!("The {name} agent gave no report. {cause}{changes}"))),
        };
        *self.result.lock() = Some(result);
        output
    }
}

pub(super) struct AgentForCall {
    environment: Arc<dyn crate::Environment>,
    gate: Gate,
    skills: Vec<String>,
    /// Only for a call of `delegate` itself.
    delegation: Option<Delegation>,
}

impl AgentForCall {
    pub(super) fn new(cx: &TurnContext<'_>, delegation: Option<Delegation>) -> Self {
        let skills = cx.state.memory.skills.keys().cloned().collect();
        Self { environment: Arc::clone(&cx.shared.environment), gate: cx.role.gate.clone(), skills, delegation }
    }

    pub(super) fn take_subagent_result(&self) -> Option<SubagentResult> {
        self.delegation.as_ref()?.result.lock().take()
    }
}

impl CallingAgent for AgentForCall {
    fn delegate<'a>(&'a self, agent: &'a str, task: String) -> Option<BoxFuture<'a, Result<Output, ToolError>>> {
        Some(self.delegation.as_ref()?.run(agent, task).boxed())
    }

    fn allowed(&self) -> helve_gate::Allowed {
        self.environment.allowed()
    }

    fn has_skill(&self, name: &str) -> bool {
        self.skills.iter().any(|loaded| loaded == name)
    }

    fn describe_group(&self, group: &str) -> String {
        tool_set::describe_group(self.gate.registry(), group)
    }
}
