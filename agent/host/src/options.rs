use anyhow::{Result, anyhow};
use helve_conversation::{BUILD, Limits};
use helve_gate::{Allowed, ApprovalMode};
use helve_providers::{Effort, Provider};

use crate::config::Config;

/// In place of a model or an effort: whatever the settings say.
pub const DEFAULT_CHOICE: &str = "default";

/// The choices made by flags or in a chat. They override the settings.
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
    /// Whether to keep quiet about a context size that is only assumed, as when a meter shows that.
    pub omits_context_warning: bool,
}

impl AgentOptions {
    pub fn agent(&self) -> &str {
        self.agent.as_deref().unwrap_or(BUILD)
    }

    pub fn choose_model(&mut self, id: &str) {
        self.model = (id != DEFAULT_CHOICE).then(|| id.to_owned());
    }

    pub fn choose_effort(&mut self, level: &str) -> Result<()> {
        let effort = (level != DEFAULT_CHOICE).then(|| level.parse()).transpose();
        self.effort = effort.map_err(|problem| anyhow!("That is wrong: {problem}."))?;
        Ok(())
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
