//! Builds the one gate that every door of a process shares, and finds the model for the agent's door.

mod agent;
mod home;
mod token;

use std::path::PathBuf;

use anyhow::Result;
use helve_gate::{Gate, Policy, Registry};
use helve_workspace::Workspace;

pub use agent::{AgentEnvironment, AgentOptions};
pub use home::Home;

pub struct Host {
    pub home: Home,
    pub gate: Gate,
}

impl Host {
    /// With no `roots`, the workspace is the current folder.
    pub fn open(roots: &[PathBuf]) -> Result<Self> {
        Self::with_tools(roots, helve_tools::built_in())
    }

    pub fn with_tools(roots: &[PathBuf], tools: Registry) -> Result<Self> {
        let home = Home::locate()?;
        let policy = Policy { private: vec![home.data.clone()], settings: vec![home.config_file()] };
        Ok(Self { gate: Gate::new(Workspace::open(roots)?, tools, policy), home })
    }
}

/// A variable's value, unless it is unset or blank.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
