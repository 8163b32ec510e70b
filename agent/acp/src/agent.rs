//! The standard methods: sessions, and the prompts sent to them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ClientCapabilities, CloseSessionRequest, CloseSessionResponse, DeleteSessionRequest,
    DeleteSessionResponse, Implementation, InitializeRequest, InitializeResponse, ListSessionsRequest,
    ListSessionsResponse, LoadSessionRequest, LoadSessionResponse, McpCapabilities, NewSessionRequest,
    NewSessionResponse, PromptCapabilities, PromptRequest, PromptResponse, SessionAdditionalDirectoriesCapabilities,
    SessionCapabilities, SessionCloseCapabilities, SessionConfigOption, SessionDeleteCapabilities, SessionInfo,
    SessionListCapabilities, SetSessionConfigOptionRequest, SetSessionConfigOptionResponse, StopReason,
};
use anyhow::{Context, Result, bail};
use helve_conversation::{Action, History, HistoryError, Journal, Request, Summary, TurnEnd};
use helve_host::{AgentEnvironment, AgentOptions, Host};
use helve_session::{Command, Finished};
use parking_lot::Mutex;
use serde::Deserialize;

use crate::chat::{Chat, View};
use crate::client::Client;
use crate::launch::Launch;
use crate::protocol::{CallResult, ChatCommand, NewSessionMeta, Nothing, ReadResult, RunCommand};
use crate::standard::{self, StandardView};
use crate::window::{Storage, Window};
use crate::{handover, prompt, servers};

const MAX_TITLE_CHARS: usize = 200;

pub(crate) struct Agent {
    launch: Launch,
    capabilities: OnceLock<ClientCapabilities>,
    window: OnceLock<Window>,
    /// One for each set of folders, so that its sessions share a gate.
    hosts: Mutex<HashMap<Vec<PathBuf>, Host>>,
    chats: Mutex<HashMap<String, Chat>>,
}

impl Agent {
    pub(crate) fn new(launch: Launch) -> Self {
        Self {
            launch,
            capabilities: OnceLock::new(),
            window: OnceLock::new(),
            hosts: Mutex::default(),
            chats: Mutex::default(),
        }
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
        let journal = match self.window().map(Window::storage).unwrap_or_default() {
            Storage::Workspace => host.new_journal(),
            Storage::Temporary(history) => Journal::create(history, None),
            Storage::Memory => {
                let meta = request.meta.as_ref().and_then(|meta| meta.get("helve")).map(NewSessionMeta::deserialize);
                Journal::in_memory(meta.transpose()?.unwrap_or_default().earlier)
            }
        };
        let id = journal.id().to_owned();
        Ok(NewSessionResponse::new(id).config_options(self.start(client, host, journal).await))
    }

    pub(crate) async fn load_session(
        &self,
        client: &Client,
        request: LoadSessionRequest,
    ) -> Result<LoadSessionResponse> {
        let id = &*request.session_id.0;
        let host = self.host_for(request.cwd, request.additional_directories)?;
        let host = host.with_servers(servers::definitions(request.mcp_servers));
        self.close(id).await;
        let history = match self.window().map(Window::storage) {
            Some(Storage::Temporary(history)) => history,
            _ => host.history(),
        };
        let reopen = || async { Journal::reopen(history.clone(), id) };
        let journal = handover::wait_for(reopen, |error| matches!(error, HistoryError::InUse(_))).await?;
        let options = self.start(client, host, journal).await;
        self.send_commands(client, id);
        Ok(LoadSessionResponse::new().config_options(options))
    }

    pub(crate) fn list_sessions(&self, request: ListSessionsRequest) -> Result<ListSessionsResponse> {
        let own = self.launch.host.workspace().first_root();
        let histories = match request.cwd {
            None if self.window().is_none() && !self.launch.are_roots_given => self.launch.host.all_histories(),
            folder => {
                let host = self.host_for(folder.unwrap_or_else(|| own.into()), Vec::new())?;
                [(host.workspace().first_root().to_owned(), host.history())].into()
            }
        };
        let mut all = Vec::new();
        for (folder, history) in &histories {
            all.extend(history.list()?.into_iter().map(|summary| (folder, summary)));
        }
        if histories.len() > 1 {
            all.sort_by_key(|(_, summary)| std::cmp::Reverse(summary.changed));
        }
        let describe = |(folder, Summary { id, first_message, changed, problem })| {
            SessionInfo::new(id, folder)
                .title(format!("{:.MAX_TITLE_CHARS$}", problem.unwrap_or(first_message).trim()))
                .updated_at(changed.to_string())
        };
        Ok(ListSessionsResponse::new(all.into_iter().map(describe).collect()))
    }

    pub(crate) async fn close_session(&self, request: CloseSessionRequest) -> CloseSessionResponse {
        self.close(&request.session_id.0).await;
        CloseSessionResponse::new()
    }

    /// The request names no folder, so each that is known is tried. One that is already gone is no error.
    pub(crate) async fn delete_session(&self, request: DeleteSessionRequest) -> Result<DeleteSessionResponse> {
        let id = &*request.session_id.0;
        self.close(id).await;
        let open: Vec<_> = self.hosts.lock().values().map(Host::history).collect();
        // A history takes the start of an id for the id, which must not reach into other workspaces.
        let has_it = |history: &History| history.list().is_ok_and(|all| all.iter().any(|summary| summary.id == id));
        let others = self.launch.host.all_histories().into_values().filter(has_it);
        for history in open.into_iter().chain([self.launch.host.history()]).chain(others) {
            match history.delete(id) {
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
        let environment = self.with_chat(&request.session_id.0, |chat| Arc::clone(&chat.environment))?;
        standard::set_option(&environment, &request.config_id.0, &request.value, self.window().is_some())?;
        Ok(SetSessionConfigOptionResponse::new(self.pickers(&environment).await.unwrap_or_default()))
    }

    pub(crate) async fn prompt(&self, request: PromptRequest) -> Result<PromptResponse> {
        let finished = self.with_chat(&request.session_id.0, |chat| {
            let request = prompt::request(request.prompt, chat.environment.host().workspace().first_root());
            request.map(|request| chat.prompt(request))
        })??;
        let Finished { end, message, .. } = finished.await?;
        Ok(PromptResponse::new(match end {
            TurnEnd::Interrupted => StopReason::Cancelled,
            TurnEnd::StepLimit => StopReason::MaxTurnRequests,
            TurnEnd::TokenBudget | TurnEnd::ContextLimit => StopReason::MaxTokens,
            // A window has learnt of the failure from the turn's last event.
            TurnEnd::Failed | TurnEnd::KeyRefused if self.window().is_none() => bail!(message),
            _ => StopReason::EndTurn,
        }))
    }

    pub(crate) fn command(&self, RunCommand { session_id, command }: RunCommand) -> Result<Nothing> {
        let command = match command {
            ChatCommand::Send { message } => {
                prompt::check_not_empty(&message.text)?;
                Command::Send(message.into())
            }
            ChatCommand::Debug { message } => Command::Send(match Request::from(message) {
                typed @ Request { action: Action::Debug(_), .. } => typed,
                plain => Request::command("debug", plain.message),
            }),
            ChatCommand::Undo { number } => Command::Undo(number),
            ChatCommand::Rewind { number } => Command::Rewind(number),
            ChatCommand::Compact => Command::Compact,
            ChatCommand::Retry => Command::Retry,
            ChatCommand::Unqueue { id } => Command::Unqueue(id),
            ChatCommand::Stop => Command::Stop,
        };
        self.with_chat(&session_id, |chat| chat.viewer.command(command))?;
        Ok(Nothing {})
    }

    pub(crate) fn read_result(&self, ReadResult { session_id, call }: &ReadResult) -> Result<CallResult> {
        Ok(CallResult { text: self.with_chat(session_id, |chat| chat.session.result_of(*call))? })
    }

    pub(crate) fn cancel(&self, id: &str) {
        let _ = self.with_chat(id, |chat| chat.viewer.command(Command::Stop));
    }

    /// A window asks for them when it needs them.
    pub(crate) fn send_commands(&self, client: &Client, id: &str) {
        if self.window().is_none() {
            let _ = self.with_chat(id, |chat| standard::send_commands(client, id, chat.environment.host()));
        }
    }

    pub(crate) async fn close_all(&self) {
        let chats = std::mem::take(&mut *self.chats.lock());
        futures::future::join_all(chats.into_values().map(Chat::close)).await;
        if let Some(window) = self.window() {
            window.mcp.stop().await;
        }
    }

    async fn close(&self, id: &str) {
        let chat = self.chats.lock().remove(id);
        if let Some(chat) = chat {
            chat.close().await;
        }
    }

    /// A window has its own pickers, and so need not wait for the services.
    async fn pickers(&self, environment: &AgentEnvironment) -> Option<Vec<SessionConfigOption>> {
        if self.window().is_some() { None } else { Some(standard::config_options(environment).await) }
    }

    /// Returns the pickers to show.
    async fn start(&self, client: &Client, host: Host, journal: Journal) -> Option<Vec<SessionConfigOption>> {
        let id = journal.id().to_owned();
        let agent = Some(journal.agent().to_owned());
        let options = AgentOptions { agent, has_context_meter: self.window().is_some(), ..self.launch.options.clone() };
        let environment = Arc::new(AgentEnvironment::new(host, options));
        let chat = Chat::start(Arc::clone(&environment), journal, self.view(client, &id, &environment));
        self.chats.lock().insert(id, chat);
        self.pickers(&environment).await
    }

    fn view(&self, client: &Client, id: &str, environment: &Arc<AgentEnvironment>) -> Box<dyn View> {
        if let Some(window) = self.window() {
            return window.view(id, environment);
        }
        let capabilities = self.capabilities.get().cloned().unwrap_or_default();
        Box::new(StandardView::new(client.clone(), id, &capabilities, Arc::clone(environment)))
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

    fn with_chat<T>(&self, id: &str, act: impl FnOnce(&Chat) -> T) -> Result<T> {
        let found = self.chats.lock().get(id).map(act);
        found.with_context(|| {
            format!("No session \"{id:.100}\" is open. Open it with session/load, or start a new one.")
        })
    }
}
