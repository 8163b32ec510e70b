//! Reads the settings, and builds the one gate that every door of a process shares.

mod agent;
pub mod config;
mod home;
mod providers;
mod token;

use std::path::PathBuf;

use anyhow::Result;
use helve_conversation::History;
use helve_gate::{Gate, Policy};
use helve_providers::{Notify, PRESETS};
use helve_workspace::{UndoStore, Workspace, real_path};

pub use agent::{AgentEnvironment, AgentOptions};
pub use home::Home;
pub use providers::Selection;

use crate::config::Config;

#[derive(Clone)]
pub struct Host {
    pub home: Home,
    /// Under no settings yet. A door that makes calls uses [`Host::gate_under`].
    gate: Gate,
    /// This workspace's own part of the data folder.
    data: PathBuf,
}

impl Host {
    /// With no `roots`, the workspace is the current folder. Nothing is read or created yet.
    pub fn open(roots: &[PathBuf]) -> Result<Self> {
        let (home, workspace) = (Home::locate()?, Workspace::open(roots)?);
        let data = home.data_of(&workspace);
        let gate = Gate::new(workspace, helve_tools::built_in(), Some(UndoStore::at(data.join("undo"))));
        Ok(Self { home, gate, data })
    }

    pub fn workspace(&self) -> &Workspace {
        self.gate.workspace()
    }

    pub fn history(&self) -> History {
        History::at(self.data.join("conversations"))
    }

    /// The settings as the files have them now.
    pub fn config(&self, notify: Notify<'_>) -> Result<Config> {
        Config::read(&self.home, self.workspace(), notify)
    }

    pub fn gate_under(&self, config: &Config) -> Gate {
        let client_keys =
            config.user.providers.iter().flat_map(|provider| [&provider.client_key_file, &provider.client_cert_file]);
        self.gate.with_policy(Policy {
            private: vec![self.home.data.clone()],
            settings: client_keys.flatten().map(|file| real_path(&file.0)).chain([self.home.config_file()]).collect(),
            permissions: config.permissions(),
            sandbox: config.sandbox(),
            withheld_variables: secret_variables(config),
        })
    }

    /// For listing tools and undoing, which must work even while the settings are broken.
    pub fn gate_without_settings(&self) -> Gate {
        self.gate_under(&Config::default())
    }
}

fn secret_variables(config: &Config) -> Vec<String> {
    let usual = PRESETS.iter().filter_map(|preset| preset.key_variable).chain(["HELVE_API_KEY", "HELVE_MCP_TOKEN"]);
    usual
        .map(str::to_owned)
        .chain(config.user.providers.iter().filter_map(|provider| provider.api_key_env.clone()))
        .collect()
}

/// A variable's value, unless it is unset or blank.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
