use helve_conversation::{BUILD, Limits};
use helve_gate::{Allowed, ApprovalMode};
use helve_providers::{Effort, Provider};

use crate::config::Config;

/// What the command line says. It wins over the settings.
#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    /// The primary agent. By default, Build.
    pub agent: Option<String>,
    pub provider: Option<String>,
    pub base_url: Option<Provider>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub context_size: Option<u64>,
    pub max_steps: Option<u32>,
    pub token_budget: Option<u64>,
    pub allowed: Allowed,
    /// The user's choice in a chat. It wins over `allowed` and the settings.
    pub approval_mode: Option<ApprovalMode>,
    pub is_attended: bool,
    /// The front end shows by itself that a context size is only assumed.
    pub has_context_meter: bool,
}

impl AgentOptions {
    pub fn agent(&self) -> &str {
        self.agent.as_deref().unwrap_or(BUILD)
    }

    pub fn allowed(&self, config: &Config) -> Allowed {
        let in_advance = Allowed { writes: self.allowed.writes || config.user.auto_approve_writes, ..self.allowed };
        self.approval_mode.map_or(in_advance, ApprovalMode::allowed)
    }

    pub fn limits(&self, config: &Config) -> Limits {
        let user = &config.user;
        let usual = Limits::default();
        Limits {
            max_steps: self.max_steps.or(user.max_tool_steps).unwrap_or(usual.max_steps),
            token_budget: self.token_budget.or(user.token_budget).unwrap_or(usual.token_budget),
            reasoning_limit: user.reasoning_limit.unwrap_or(usual.reasoning_limit),
            auto_compact: user.auto_compact.unwrap_or(usual.auto_compact),
        }
    }
}
