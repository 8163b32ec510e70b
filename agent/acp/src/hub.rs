//! What all clients of a process share: its workspace, its open chats, its MCP endpoint and its server for browsers.

mod mcp;
mod windows;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use helve_conversation::{History, Journal};
use helve_gate::Observer;
use helve_host::config::ServeConfig;
use helve_host::{AgentEnvironment, AgentOptions, Host, variable};
use helve_server::{Address, Connection, Devices, Server};
use helve_session::{Approvals, Chats};
use parking_lot::Mutex;

use self::mcp::Mcp;
use self::windows::Windows;
use crate::chat::OpenChat;
use crate::protocol::{Access, Invited, McpAddress, McpState, StartMcp};

/// What the command line has decided.
pub struct Launch {
    pub host: Host,
    /// If not, each session of an editor works in the folders that it names.
    pub are_roots_given: bool,
    pub options: AgentOptions,
    /// The browser is the only front end and no flag names a model, so one that is chosen there is saved.
    pub saves_model: bool,
}

/// What the editor has configured.
#[derive(Clone)]
pub(crate) struct EditorTerms {
    pub(crate) access: Access,
    /// Where conversations are kept while no folder is open. Without it, they are not saved then.
    pub(crate) temporary_history: Option<History>,
}

pub struct Hub {
    pub(crate) launch: Launch,
    pub chats: Chats<AgentEnvironment>,
    /// Approvals for MCP clients' calls, which belong to no chat.
    pub client_approvals: Arc<Approvals>,
    pub(crate) windows: Arc<Windows>,
    pub(crate) mcp: Mcp,
    pub(crate) terms: Mutex<EditorTerms>,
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
            terms: Mutex::new(EditorTerms { access: Access::Trusted, temporary_history: None }),
            hosts: Mutex::default(),
            server: tokio::sync::Mutex::default(),
            on_guest,
        })
    }

    pub fn host(&self) -> &Host {
        &self.launch.host
    }

    pub(crate) fn new_journal(&self, host: &Host) -> Journal {
        match self.terms.lock().clone() {
            EditorTerms { temporary_history: Some(history), .. } => Journal::create(history, None),
            EditorTerms { access: Access::NoFolder, .. } => Journal::in_memory(),
            _ => host.new_journal(),
        }
    }

    pub(crate) fn history(&self, host: &Host) -> History {
        self.terms.lock().temporary_history.clone().unwrap_or_else(|| host.history())
    }

    pub(crate) fn start_chat(&self, host: Host, journal: Journal, omits_context_warning: bool) -> Arc<OpenChat> {
        let agent = Some(journal.agent().to_owned());
        let options = AgentOptions { agent, omits_context_warning, ..self.launch.options.clone() };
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

    /// Starts the MCP endpoint, unless it runs and no `port` is given. Returns its address, and its port if the
    /// settings name another.
    pub async fn start_mcp(&self, port: Option<u16>) -> Result<(String, Option<u16>)> {
        let McpAddress { url, ports, .. } = self.mcp.serve(port, None).await?;
        Ok((url, (ports.used != ports.wanted).then_some(ports.used)))
    }

    pub async fn stop_mcp(&self) {
        self.mcp.stop().await;
    }

    pub fn mcp_port(&self) -> Option<u16> {
        self.mcp.port()
    }

    /// For a front end in this process. It is told of MCP clients' calls, as the windows are.
    pub fn observe_mcp(&self, observer: Arc<dyn Observer>) {
        self.windows.own.get_or_init(|| observer);
    }

    /// Waits until every conversation is saved.
    pub async fn close(&self) {
        self.stop_serving().await;
        self.chats.close_all().await;
        self.mcp.stop().await;
    }
}
