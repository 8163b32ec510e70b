//! Reads the settings, and builds the one gate that every entry point of a process shares.

mod agent;
mod agents;
pub mod config;
mod following;
mod home;
mod keys;
pub mod models;
mod providers;
mod servers;
mod token;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use helve_client::Servers;
use helve_conversation::{History, Journal, SlashCommand, slash_commands};
use helve_debugger::{Adapters, Debugger, EditorDebugger};
use helve_gate::{Allowed, Approver, Caller, Editor, Gate, Observer, Policy, Registry, Source, Timeouts};
use helve_providers::{Notify, PRESETS};
use helve_toolbox::Toolbox;
use helve_tools::skills::Catalog;
use helve_workspace::{UndoStore, Workspace, real_path};
use parking_lot::RwLock;

pub use agent::{AgentEnvironment, AgentOptions};
pub use home::Home;
pub use providers::{ProviderAnswer, Selection};

use crate::config::{Config, Overlay};
use crate::servers::ServerDirectory;

#[derive(Clone)]
pub struct Host {
    pub home: Home,
    pub servers: Arc<Servers>,
    pub toolbox: Arc<Toolbox>,
    /// Under no settings yet. An entry point that makes calls uses [`Host::gate_under`].
    gate: Gate,
    /// This workspace's own part of the data folder. It goes by the first root, so adding a folder loses no history.
    data: PathBuf,
    /// Shared with every clone, so that a change reaches conversations that are open.
    overlay: Arc<RwLock<Overlay>>,
}

impl Host {
    /// With no `roots`, the workspace is the current folder. No setting is read and nothing is created yet.
    pub fn open(roots: &[PathBuf]) -> Result<Self> {
        let (home, workspace) = (Home::locate()?, Workspace::open(roots)?);
        helve_workspace::sweep_and_track_in(home.data.join("staging"));
        let data = home.data_of([workspace.first_root()]);
        let overlay = Arc::default();
        let directory = ServerDirectory {
            home: home.clone(),
            workspace: workspace.clone(),
            overlay: Arc::clone(&overlay),
            brought: None,
        };
        let servers =
            Servers::new(Arc::new(directory), workspace.first_root().to_owned(), data.join("approved-servers"));
        let toolbox = Arc::new(Toolbox::new(workspace.clone(), Some(data.join("passed-tools")), helve_tools::built_in));
        let gate = new_gate(workspace, Some(UndoStore::at(data.join("undo"))));
        Ok(Self { gate: with_source(with_source(gate, &toolbox), &servers), home, servers, toolbox, data, overlay })
    }

    pub fn with_editor(self, editor: Arc<dyn Editor>, debugger: Arc<dyn EditorDebugger>) -> Self {
        Self { gate: self.gate.with_editor(editor).with_context(debugger), ..self }
    }

    pub fn set_overlay(&self, overlay: Overlay) {
        let mut current = self.overlay.write();
        *current = Overlay { revision: current.revision + 1, ..overlay };
    }

    /// A copy on which to try out settings that are not saved yet.
    pub fn trying(&self, overlay: Overlay) -> Self {
        Self { overlay: Arc::new(overlay.into()), ..self.clone() }
    }

    pub fn workspace(&self) -> &Workspace {
        self.gate.workspace()
    }

    pub fn history(&self) -> History {
        History::at(&self.data)
    }

    /// Broken settings are reported by its first turn, which then saves nothing.
    pub fn new_journal(&self) -> Journal {
        Journal::create(self.history(), self.config(&drop).ok().and_then(|config| config.user.history_limit))
    }

    /// The settings as the files and the editor have them now.
    pub fn config(&self, notify: Notify<'_>) -> Result<Config> {
        Config::read(&self.home, self.workspace(), &self.overlay.read(), notify)
    }

    /// Its rules follow the settings from call to call.
    pub fn gate_under(&self, config: &Config) -> Gate {
        self.gate_fixed_to(config).following_rules(self.following(|_, config| config.permissions()))
    }

    fn gate_fixed_to(&self, config: &Config) -> Gate {
        let client_keys =
            config.user.providers.iter().flat_map(|provider| [&provider.client_key_file, &provider.client_cert_file]);
        let gate = self.gate.clone().with_context(Adapters(config.user.debug_adapters.clone()));
        gate.with_context(config.user.browser()).with_policy(Policy {
            private: vec![self.home.data.clone()],
            settings: client_keys
                .flatten()
                .map(|file| real_path(&file.0))
                .chain([self.home.config_file(), self.home.agents_folder()])
                .collect(),
            permissions: config.permissions(),
            sandbox: config.sandbox(),
            withheld_variables: secret_variables(config),
            tokens: self.tokens(config),
            read_only: self.overlay.read().read_only,
            ..Policy::default()
        })
    }

    /// What serves MCP clients from a process that has a person to ask: a gate and a caller under the settings as they
    /// are at each call.
    pub fn for_mcp_clients<L: Approver + Observer + 'static>(
        &self,
        link: Arc<L>,
        how_to_be_asked: &'static str,
    ) -> impl Fn() -> Result<(Gate, Caller), String> + use<L> {
        self.following(move |host, config| {
            let caller = Caller {
                name: "MCP client".to_owned(),
                allowed: Allowed { writes: config.user.mcp.auto_approve_writes, commands: false },
                approver: Some(Arc::clone(&link) as _),
                observer: Some(Arc::clone(&link) as _),
                how_to_be_asked,
                timeouts: Some(Timeouts::default()),
                ..Caller::default()
            };
            (helve_tools::for_outsiders(&host.gate_under(config)), caller)
        })
    }

    /// The commands and skills that a message can start with.
    pub fn slash_commands(&self, config: &Config) -> Vec<SlashCommand> {
        let gate = self.gate_under(config);
        slash_commands(&Catalog::read(gate.workspace(), gate.policy()))
    }

    /// For listing tools and undoing, which must work even while the settings are broken.
    pub fn gate_without_settings(&self) -> Gate {
        self.gate_fixed_to(&Config::default())
    }
}

/// Every tool that Helve comes with.
pub fn all_tools() -> Registry {
    let groups = [helve_debugger::register, helve_browser::register, helve_toolbox::register, helve_client::register];
    groups.into_iter().fold(helve_tools::built_in(), |registry, register| register(registry))
}

/// With no `undo`, writes cannot be undone.
pub fn new_gate(workspace: Workspace, undo: Option<UndoStore>) -> Gate {
    Gate::new(workspace, all_tools(), undo).with_context(Debugger::default())
}

/// Its own tools find it as context.
pub fn with_source<S: Source + 'static>(gate: Gate, source: &Arc<S>) -> Gate {
    gate.with_tools(Registry::default().with_source(Arc::clone(source) as _)).with_context(Arc::clone(source))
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
