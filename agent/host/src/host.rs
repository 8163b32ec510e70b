//! One workspace in one process: its tools, its stores, and its gate under the current settings.

mod following;
mod token;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use helve_browser::Browser;
use helve_client::{Definition, Servers};
use helve_conversation::{History, Journal, SlashCommand, slash_commands};
use helve_debugger::{Debugger, EditorDebugger};
use helve_gate::{BackgroundCommands, Caller, Editor, Gate, Grants, Policy, Registry, ToolSpec};
use helve_providers::Notify;
use helve_toolbox::Toolbox;
use helve_tools::skills::Catalog;
use helve_workspace::{Workspace, private, real_path};

use crate::Home;
use crate::config::{Config, ConfigSource, Overlay};
use crate::server_directory::ServerDirectory;

const FOLDER_RECORD: &str = "folder";

#[derive(Clone)]
pub struct Host {
    pub home: Home,
    pub servers: Arc<Servers>,
    pub toolbox: Arc<Toolbox>,
    /// It has no policy yet. Calls go through [`Host::gate_under`].
    pub(crate) gate: Gate,
    /// This workspace's own part of the data folder. It goes by the first root, so adding a folder loses no history.
    pub(crate) data: PathBuf,
    pub(crate) source: ConfigSource,
    pub(crate) debugger: Arc<Debugger>,
}

impl Host {
    /// With no `roots`, the workspace is the current folder. No setting is read and nothing is created yet.
    pub fn open(roots: &[PathBuf]) -> Result<Self> {
        let home = Home::locate()?;
        let workspace = Workspace::open(roots)?;
        helve_workspace::sweep_and_track_in(home.data.join("staging"));
        let data = home.data_of([workspace.first_root()]);
        let source = ConfigSource { home: home.clone(), workspace: workspace.clone(), overlay: Arc::default() };
        let grants = Grants::stored_in(data.clone());

        let directory = Arc::new(ServerDirectory { source: source.clone(), brought: None });
        let servers = Arc::new(Servers::new(directory, workspace.first_root().to_owned(), grants.clone()));
        let toolbox = Arc::new(Toolbox::new(workspace.clone(), Some(data.join("passed-tools"))));
        let debugger = new_debugger(&source);
        let tools = helve_client::register(local_tools(&source, &debugger, &toolbox), &servers);
        let gate = Gate::new(workspace, tools).with_stores(&data, grants);
        Ok(Self { home, servers, toolbox, gate, data, source, debugger })
    }

    /// For testing tools in a scratch workspace. It has no other servers, and stores nothing.
    pub fn scratch_gate(&self, workspace: Workspace, toolbox: &Arc<Toolbox>) -> Gate {
        let tools = local_tools(&self.source, &new_debugger(&self.source), toolbox);
        Gate::new(workspace, tools).with_policy(self.gate_without_settings().policy().clone())
    }

    /// Every tool that Helve comes with, also those that exist only inside a goal.
    pub fn built_in_tools(&self) -> Vec<ToolSpec> {
        self.gate.registry().specs().cloned().chain(helve_workflows::tool_specs()).collect()
    }

    pub fn with_editor(self, editor: Arc<dyn Editor>) -> Self {
        Self { gate: self.gate.with_editor(editor), ..self }
    }

    pub fn debug_in(&self, editor: Arc<dyn EditorDebugger>) {
        self.debugger.use_editor(editor);
    }

    /// Adds the servers that an editor brings for one session. A server of the same name in the settings wins, unless
    /// it is a project's and not approved.
    pub fn with_servers(mut self, mut brought: Vec<Definition>) -> Self {
        if brought.is_empty() {
            return self;
        }
        let mut configured = self.servers.definitions();
        configured.retain(|server| self.servers.is_approved(server));
        brought.retain(|server| configured.iter().all(|other| other.name != server.name));
        let directory = ServerDirectory { source: self.source.clone(), brought: Some(brought) };
        self.gate = self.gate.preferring(Arc::new(self.servers.with_directory(Arc::new(directory))));
        self
    }

    pub fn set_overlay(&self, overlay: Overlay) {
        let mut current = self.source.overlay.write();
        *current = Overlay { revision: current.revision + 1, ..overlay };
    }

    /// A copy on which to try out settings that are not saved yet.
    pub(crate) fn trying(&self, overlay: Overlay) -> Self {
        let source = ConfigSource { overlay: Arc::new(overlay.into()), ..self.source.clone() };
        Self { source, ..self.clone() }
    }

    pub fn workspace(&self) -> &Workspace {
        self.gate.workspace()
    }

    pub fn grants(&self) -> &Grants {
        self.gate.grants()
    }

    pub fn background_commands(&self) -> &BackgroundCommands {
        self.gate.background_commands()
    }

    pub fn history(&self) -> History {
        History::at(&self.data)
    }

    /// The data folder is named by a hash, so this is how a conversation is traced back to its workspace.
    pub(crate) fn record_folder(&self) {
        let folder = self.workspace().first_root().to_string_lossy();
        let _ = private::ensure_file(&self.data.join(FOLDER_RECORD), folder.as_bytes());
    }

    /// The history of each workspace that has had a chat, by its folder.
    pub fn all_histories(&self) -> BTreeMap<PathBuf, History> {
        let workspaces = self.data.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let with_folder =
            |data: PathBuf| Some((std::fs::read_to_string(data.join(FOLDER_RECORD)).ok()?.into(), History::at(&data)));
        let own = (self.workspace().first_root().to_owned(), self.history());
        workspaces.filter_map(|entry| with_folder(entry.path())).chain([own]).collect()
    }

    /// Broken settings are reported by its first turn, which then saves nothing.
    pub fn new_journal(&self) -> Journal {
        Journal::create(self.history(), self.config(&drop).ok().and_then(|config| config.user.history_limit))
    }

    /// For where broken settings are reported by something else.
    pub fn config_or_default(&self) -> Config {
        self.config(&drop).unwrap_or_default()
    }

    /// The settings as the files and the editor have them now.
    pub fn config(&self, notify: Notify<'_>) -> Result<Config> {
        self.source.read(notify)
    }

    /// Its rules follow the settings from call to call.
    pub fn gate_under(&self, config: &Config) -> Gate {
        self.gate_fixed_to(config).following_rules(self.following(|_, config| config.permissions()))
    }

    fn gate_fixed_to(&self, config: &Config) -> Gate {
        let client_keys =
            config.user.providers.iter().flat_map(|provider| [&provider.client_key_file, &provider.client_cert_file]);
        self.gate.with_policy(Policy {
            private: vec![self.home.data.clone()],
            output_folder: Some(self.data.join("output")),
            settings: client_keys
                .flatten()
                .map(|file| real_path(&file.0))
                .chain([self.home.config_file(), self.home.agents_folder()])
                .collect(),
            permissions: config.permissions(),
            guidance: config.user.guidance(),
            sandbox: config.sandbox(),
            withheld_variables: config.secret_variables(),
            tokens: self.tokens(config),
            read_only: self.source.overlay.read().read_only,
            ..Policy::default()
        })
    }

    /// The function gives the gate for MCP clients, and `caller` as one of them, under the current settings.
    pub fn for_mcp_clients(&self, caller: Caller) -> impl Fn() -> Result<(Gate, Caller), String> + use<> {
        self.following(move |host, config| {
            let mut caller = Caller { name: "MCP client".to_owned(), ..caller.clone() };
            caller.allowed.writes |= config.user.mcp.auto_approve_writes;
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

fn new_debugger(source: &ConfigSource) -> Arc<Debugger> {
    let source = source.clone();
    Arc::new(Debugger::new(move || source.current().user.debug_adapters))
}

fn local_tools(source: &ConfigSource, debugger: &Arc<Debugger>, toolbox: &Arc<Toolbox>) -> Registry {
    let source = source.clone();
    let browser = Arc::new(Browser::new(move || source.current().user.browser_path.map(|path| path.0)));
    let tools = helve_debugger::register(helve_tools::BUILT_IN.clone(), debugger);
    helve_toolbox::register(helve_browser::register(tools, &browser), toolbox)
}
