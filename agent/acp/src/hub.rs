//! What all clients of a process share: its workspace, its open chats, its MCP endpoint and its server for browsers.

mod mcp;
mod windows;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use helve_conversation::{History, Journal};
use helve_host::config::ServeConfig;
use helve_host::{AgentEnvironment, AgentOptions, Host, variable};
use helve_server::{Address, Connection, Devices, Server};
use helve_session::{Approvals, Chats};
use parking_lot::Mutex;

use self::mcp::Mcp;
use self::windows::Windows;
use crate::chat::OpenChat;
use crate::protocol::{Access, Invited, McpState, StartMcp};

/// What the command line has decided.
pub struct Launch {
    pub host: Host,
    /// If not, each session of an editor works in the folders that it names.
    pub are_roots_given: bool,
    pub options: AgentOptions,
    /// The browser is the only front end and no flag names a model, so one that is chosen there is saved.
    pub saves_model: bool,
}

/// Where conversations are kept.
#[derive(Clone, Default)]
pub(crate) enum Storage {
    #[default]
    Workspace,
    Temporary(History),
    Memory,
}

pub struct Hub {
    pub(crate) launch: Launch,
    pub chats: Chats<AgentEnvironment>,
    /// Those of MCP clients' calls, which belong to no chat.
    pub client_approvals: Arc<Approvals>,
    pub(crate) windows: Arc<Windows>,
    pub(crate) mcp: Mcp,
    /// As the editor has configured them.
    pub(crate) terms: Mutex<(Access, Storage)>,
    /// One for each set of folders that an editor names, so that its sessions share a gate.
    pub(crate) hosts: Mutex<HashMap<Vec<PathBuf>, Host>>,
    server: tokio::sync::Mutex<Option<Server>>,
    on_guest: fn(Arc<Self>, Connection),
}

impl Hub {
    pub(crate) fn new(launch: Launch, on_guest: fn(Arc<Self>, Connection)) -> Arc<Self> {
        let windows = Arc::new(Windows::default());
        let host = launch.host.with_editor(Arc::clone(&windows) as _);
        let client_approvals = Arc::default();
        Arc::new(Self {
            mcp: Mcp::new(host.clone(), Arc::clone(&windows), Arc::clone(&client_approvals)),
            launch: Launch { host, ..launch },
            chats: Chats::default(),
            client_approvals,
            windows,
            terms: Mutex::new((Access::Trusted, Storage::Workspace)),
            hosts: Mutex::default(),
            server: tokio::sync::Mutex::default(),
            on_guest,
        })
    }

    pub fn host(&self) -> &Host {
        &self.launch.host
    }

    pub(crate) fn storage(&self) -> Storage {
        self.terms.lock().1.clone()
    }

    pub(crate) fn start_chat(&self, host: Host, journal: Journal, has_context_meter: bool) -> Arc<OpenChat> {
        let agent = Some(journal.agent().to_owned());
        let options = AgentOptions { agent, has_context_meter, ..self.launch.options.clone() };
        self.chats.start(AgentEnvironment::new(host, options), journal)
    }

    /// For a change to the settings, which holds for every chat.
    pub(crate) fn announce_options(&self, is_model: bool) {
        for chat in self.chats.all() {
            chat.session.announce_options(is_model);
        }
    }

    pub(crate) fn devices(&self) -> Devices {
        Devices::in_folder(self.host().home.devices_folder())
    }

    /// Starts to serve browsers unless it does already, and makes a new invitation. `flags` win over the settings.
    pub async fn invite(self: &Arc<Self>, flags: ServeConfig) -> Result<Invited> {
        let mut running = self.server.lock().await;
        let server = if let Some(server) = running.take() { server } else { self.start_server(flags).await? };
        let server = running.insert(server);
        Ok(Invited { invitation: server.invite(), warning: server.warning().map(str::to_owned) })
    }

    async fn start_server(self: &Arc<Self>, flags: ServeConfig) -> Result<Server> {
        let usual = self.host().config(&drop)?.user.serve;
        let address = Address {
            host: flags.host.or(usual.host),
            port: flags.port.or(usual.port),
            public_url: flags.public_url.or(usual.public_url),
        };
        let token = variable("HELVE_SERVE_TOKEN");
        anyhow::ensure!(
            token.is_none() || token != variable("HELVE_MCP_TOKEN"),
            "HELVE_SERVE_TOKEN is the same as HELVE_MCP_TOKEN, so MCP clients could approve their own calls. Change one."
        );
        let (hub, on_guest) = (Arc::downgrade(self), self.on_guest);
        let admit = move |guest| hub.upgrade().map(|hub| on_guest(hub, guest)).unwrap_or_default();
        Server::start(&address, self.devices(), token, admit).await
    }

    pub(crate) async fn url(&self) -> Option<String> {
        self.server.lock().await.as_ref().map(|server| server.url().to_owned())
    }

    pub async fn stop_serving(&self) {
        if let Some(server) = self.server.lock().await.take() {
            server.stop().await;
        }
    }

    /// Starts the MCP endpoint if `mcp.autoStart` is set, and returns its address.
    pub async fn start_mcp_if_set(&self) -> Result<Option<String>> {
        let McpState { endpoint } = self.mcp.start(StartMcp { last: None, is_automatic: true }).await?;
        Ok(endpoint.map(|endpoint| endpoint.url))
    }

    /// Waits until every conversation is saved.
    pub async fn close(&self) {
        self.stop_serving().await;
        self.chats.close_all().await;
        self.mcp.stop().await;
    }
}
