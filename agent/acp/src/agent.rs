//! The standard methods: sessions, and the prompts sent to them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ClientCapabilities, CloseSessionRequest, CloseSessionResponse, DeleteSessionRequest,
    DeleteSessionResponse, Implementation, InitializeRequest, InitializeResponse, ListSessionsRequest,
    ListSessionsResponse, LoadSessionRequest, LoadSessionResponse, McpCapabilities, NewSessionRequest,
    NewSessionResponse, PromptCapabilities, PromptRequest, PromptResponse, SessionAdditionalDirectoriesCapabilities,
    SessionCapabilities, SessionCloseCapabilities, SessionConfigOption, SessionDeleteCapabilities, SessionInfo,
    SessionListCapabilities, SetSessionConfigOptionRequest, SetSessionConfigOptionResponse,
};
use anyhow::{Context, Result};
use helve_conversation::{HistoryError, Journal, Summary};
use helve_host::{AgentEnvironment, AgentOptions, Host};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::client::Client;
use crate::protocol::NewSessionMeta;
use crate::session::{Session, View};
use crate::standard::{self, StandardView};
use crate::window::Window;
use crate::{HANDOVER_TIME, Launch, prompt, servers};

const MAX_TITLE_CHARS: usize = 200;

pub(crate) struct Agent {
    launch: Launch,
    capabilities: OnceLock<ClientCapabilities>,
    window: OnceLock<Window>,
    /// One for each set of folders, so that its sessions share a gate.
    hosts: Mutex<HashMap<Vec<PathBuf>, Host>>,
    sessions: Mutex<HashMap<String, Session>>,
}

impl Agent {
    pub(crate) fn new(launch: Launch) -> Self {
        let (capabilities, window, hosts, sessions) = Default::default();
        Self { launch, capabilities, window, hosts, sessions }
    }

    pub(crate) fn initialize(&self, request: InitializeRequest) -> InitializeResponse {
        let _ = self.capabilities.set(request.client_capabilities);
        let sessions = SessionCapabilities::new()
            .list(SessionListCapabilities::new())
            .close(SessionCloseCapabilities::new())
            .delete(SessionDeleteCapabilities::new())
            .additional_directories(SessionAdditionalDirectoriesCapabilities::new());
        let capabilities = AgentCapabilities::new()
            .load_session(true)
            .mcp_capabilities(McpCapabilities::new().http(true))
            .prompt_capabilities(PromptCapabilities::new().image(true).embedded_context(true))
            .session_capabilities(sessions);
        InitializeResponse::new(ProtocolVersion::V1)
            .agent_capabilities(capabilities)
            .agent_info(Implementation::new("helve", env!("CARGO_PKG_VERSION")).title("Helve"))
    }

    pub(crate) fn window(&self) -> Option<&Window> {
        self.window.get()
    }

    pub(crate) fn open_window(&self, client: &Client) -> &Window {
        self.window.get_or_init(|| Window::new(&self.launch, client))
    }

    pub(crate) async fn new_session(&self, client: &Client, request: NewSessionRequest) -> Result<NewSessionResponse> {
        let host = self.host_for(request.cwd, request.additional_directories)?;
        let host = host.with_servers(servers::definitions(request.mcp_servers));
        let journal = if self.window().is_some_and(Window::has_no_folder) {
            let meta = request.meta.as_ref().and_then(|meta| meta.get("helve")).map(NewSessionMeta::deserialize);
            Journal::in_memory(meta.transpose()?.unwrap_or_default().earlier)
        } else {
            host.new_journal()
        };
        let id = journal.id().to_owned();
        let view = self.view(client, &id);
        Ok(NewSessionResponse::new(id).config_options(self.start(host, journal, view).await))
    }

    pub(crate) async fn load_session(
        &self,
        client: &Client,
        request: LoadSessionRequest,
    ) -> Result<LoadSessionResponse> {
        let (id, host) = (&*request.session_id.0, self.host_for(request.cwd, request.additional_directories)?);
        let host = host.with_servers(servers::definitions(request.mcp_servers));
        self.close(id).await;
        let journal = reopen(&host, id).await?;
        let mut view = self.view(client, id);
        view.replay(journal.replay());
        let options = self.start(host, journal, view).await;
        self.introduce(id);
        Ok(LoadSessionResponse::new().config_options(options))
    }

    pub(crate) fn list_sessions(&self, request: ListSessionsRequest) -> Result<ListSessionsResponse> {
        let host =
            self.host_for(request.cwd.unwrap_or_else(|| self.launch.host.workspace().first_root().into()), Vec::new())?;
        let describe = |Summary { id, first_message, changed, problem }| {
            SessionInfo::new(id, host.workspace().first_root())
                .title(format!("{:.MAX_TITLE_CHARS$}", problem.unwrap_or(first_message).trim()))
                .updated_at(changed.to_string())
        };
        Ok(ListSessionsResponse::new(host.history().list()?.into_iter().map(describe).collect()))
    }

    pub(crate) async fn close_session(&self, request: CloseSessionRequest) -> CloseSessionResponse {
        self.close(&request.session_id.0).await;
        CloseSessionResponse::new()
    }

    /// The request names no folder, so each that is known is tried. One that is already gone is no error.
    pub(crate) async fn delete_session(&self, request: DeleteSessionRequest) -> Result<DeleteSessionResponse> {
        let id = &*request.session_id.0;
        self.close(id).await;
        for host in self.hosts.lock().values().chain([&self.launch.host]) {
            match host.history().delete(id) {
                Err(HistoryError::Unknown(_)) => {}
                deleted => deleted?,
            }
        }
        Ok(DeleteSessionResponse::new())
    }

    pub(crate) async fn set_option(
        &self,
        request: SetSessionConfigOptionRequest,
    ) -> Result<SetSessionConfigOptionResponse> {
        let environment = self.with_session(&request.session_id.0, |session| Arc::clone(&session.environment))?;
        standard::set_option(&environment, &request.config_id.0, &request.value, self.window().is_some())?;
        Ok(SetSessionConfigOptionResponse::new(self.pickers(&environment).await.unwrap_or_default()))
    }

    pub(crate) async fn prompt(&self, request: PromptRequest) -> Result<PromptResponse> {
        let ended = self.with_session(&request.session_id.0, |session| {
            let message = prompt::user_message(request.prompt, session.environment.host().workspace().first_root());
            message.map(|message| session.prompt(message))
        })??;
        Ok(PromptResponse::new(ended.await?))
    }

    pub(crate) fn cancel(&self, id: &str) {
        let _ = self.with_session(id, Session::cancel);
    }

    pub(crate) fn introduce(&self, id: &str) {
        let _ = self.with_session(id, Session::introduce);
    }

    pub(crate) async fn close_all(&self) {
        let sessions = std::mem::take(&mut *self.sessions.lock());
        futures::future::join_all(sessions.into_values().map(Session::close)).await;
        if let Some(window) = self.window() {
            window.mcp.stop().await;
        }
    }

    async fn close(&self, id: &str) {
        let session = self.sessions.lock().remove(id);
        if let Some(session) = session {
            session.close().await;
        }
    }

    /// A window has its own, and so need not wait for the services.
    async fn pickers(&self, environment: &AgentEnvironment) -> Option<Vec<SessionConfigOption>> {
        if self.window().is_some() { None } else { Some(standard::config_options(environment).await) }
    }

    /// Returns the pickers to show.
    async fn start(&self, host: Host, journal: Journal, view: Box<dyn View>) -> Option<Vec<SessionConfigOption>> {
        let id = journal.id().to_owned();
        let agent = Some(journal.agent().to_owned());
        let options = AgentOptions { agent, has_context_meter: self.window().is_some(), ..self.launch.options.clone() };
        let session = Session::start(AgentEnvironment::new(host, options), journal, view);
        let environment = Arc::clone(&session.environment);
        self.sessions.lock().insert(id, session);
        self.pickers(&environment).await
    }

    fn view(&self, client: &Client, id: &str) -> Box<dyn View> {
        if let Some(window) = self.window() {
            return Box::new(window.view(id));
        }
        let capabilities = self.capabilities.get().cloned().unwrap_or_default();
        Box::new(StandardView::new(client.clone(), id, &capabilities))
    }

    fn host_for(&self, folder: PathBuf, mut roots: Vec<PathBuf>) -> Result<Host> {
        if let Some(window) = self.window() {
            return Ok(window.host.clone());
        }
        if self.launch.are_roots_given {
            return Ok(self.launch.host.clone());
        }
        roots.insert(0, folder);
        let opened = Host::open(&roots)?;
        Ok(self.hosts.lock().entry(roots).or_insert(opened).clone())
    }

    fn with_session<T>(&self, id: &str, act: impl FnOnce(&Session) -> T) -> Result<T> {
        let found = self.sessions.lock().get(id).map(act);
        found.with_context(|| {
            format!("No session \"{id:.100}\" is open. Open it with session/load, or start a new one.")
        })
    }
}

async fn reopen(host: &Host, id: &str) -> Result<Journal, HistoryError> {
    let deadline = Instant::now() + HANDOVER_TIME;
    loop {
        match Journal::reopen(host.history(), id) {
            Err(HistoryError::InUse(_)) if Instant::now() < deadline => tokio::time::sleep(HANDOVER_TIME / 30).await,
            reopened => return reopened,
        }
    }
}
