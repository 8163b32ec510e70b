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
use anyhow::{Context, Result, bail, ensure};
use helve_conversation::{Action, History, HistoryError, Journal, Request, Summary, TurnEnd};
use helve_host::{AgentEnvironment, Host};
use helve_session::{Command, Finished};
use parking_lot::Mutex;

use crate::chat::{Chat, OpenChat, View};
use crate::client::{Client, Peer};
use crate::hub::Hub;
use crate::protocol::{CallResult, ChatCommand, Leave, Nothing, ReadResult, RunCommand};
use crate::standard::{self, StandardView};
use crate::window::Window;
use crate::{handover, prompt, servers};

const MAX_TITLE_CHARS: usize = 200;

/// One client's side of the hub.
pub(crate) struct Agent {
    hub: Arc<Hub>,
    peer: Arc<Peer>,
    capabilities: OnceLock<ClientCapabilities>,
    window: OnceLock<Window>,
    /// Those that this client looks at. `None` once it has gone.
    chats: Mutex<Option<HashMap<String, Chat>>>,
}

impl Agent {
    pub(crate) fn new(hub: Arc<Hub>, peer: Peer) -> Self {
        let chats = Mutex::new(Some(HashMap::new()));
        Self { hub, peer: Arc::new(peer), capabilities: OnceLock::new(), window: OnceLock::new(), chats }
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
        self.window.get_or_init(|| Window::new(&self.hub, &self.peer, client))
    }

    pub(crate) async fn new_session(&self, client: &Client, request: NewSessionRequest) -> Result<NewSessionResponse> {
        let host = self.host_for(request.cwd, request.additional_directories)?;
        let host = host.with_servers(servers::definitions(request.mcp_servers));
        let journal = self.hub.new_journal(&host);
        let chat = self.hub.start_chat(host, journal, self.window().is_some());
        Ok(NewSessionResponse::new(chat.id.clone()).config_options(self.join(client, chat).await))
    }

    /// A chat that is open already is joined as it runs.
    pub(crate) async fn load_session(
        &self,
        client: &Client,
        request: LoadSessionRequest,
    ) -> Result<LoadSessionResponse> {
        let id = &*request.session_id.0;
        let host = self.host_for(request.cwd, request.additional_directories)?;
        let host = host.with_servers(servers::definitions(request.mcp_servers));
        // An editor loads a session again to give it new servers.
        if self.peer.is_guest {
            drop(self.take_chat(id));
        } else {
            self.close(id).await;
        }
        let history = self.hub.history(&host);
        let open = || async {
            let start = |journal| self.hub.start_chat(host.clone(), journal, self.window().is_some());
            self.hub.chats.find(id).map_or_else(|| Journal::reopen(history.clone(), id).map(start), Ok)
        };
        let chat = handover::wait_for(open, |error| matches!(error, HistoryError::InUse(_))).await?;
        let options = self.join(client, chat).await;
        self.send_commands(client, id);
        Ok(LoadSessionResponse::new().config_options(options))
    }

    pub(crate) fn list_sessions(&self, request: ListSessionsRequest) -> Result<ListSessionsResponse> {
        let own = self.hub.host().workspace().first_root();
        let histories = match request.cwd {
            None if self.names_folders() => self.hub.host().all_histories(),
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
        let own = usize::from(self.with_chat(id, |_| ()).is_ok());
        if let Some(chat) = self.hub.chats.find(id) {
            ensure!(chat.session.viewers() <= own, "That chat is open elsewhere. Leave it there first.");
            self.close(id).await;
            self.hub.chats.close(&chat).await;
        }
        let open: Vec<_> = self.hub.hosts.lock().values().map(Host::history).collect();
        // A history takes the start of an id for the id, which must not reach into other workspaces.
        let has_it = |history: &History| history.list().is_ok_and(|all| all.iter().any(|summary| summary.id == id));
        let others = self.hub.host().all_histories().into_values().filter(has_it);
        for history in open.into_iter().chain([self.hub.host().history()]).chain(others) {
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
        let chat = self.open_chat(&request.session_id.0)?;
        let value = request.value.as_value_id().map(|value| &*value.0);
        standard::set_option(&chat, &request.config_id.0, value, self.window().is_some())?;
        Ok(SetSessionConfigOptionResponse::new(self.pickers(&chat.environment).await.unwrap_or_default()))
    }

    pub(crate) async fn prompt(&self, request: PromptRequest) -> Result<PromptResponse> {
        let finished = self.with_chat(&request.session_id.0, |chat| {
            let request = prompt::request(request.prompt, chat.open.environment.host().workspace().first_root());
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
        let send = |id: Option<String>, request| match id {
            Some(id) => Command::SendOnce(id, request),
            None => Command::Send(request),
        };
        let command = match command {
            ChatCommand::Send { message } => {
                let message = prompt::checked(message)?;
                prompt::check_not_empty(&message.text)?;
                send(message.id.clone(), message.into())
            }
            ChatCommand::Debug { message } => send(
                message.id.clone(),
                match Request::from(prompt::checked(message)?) {
                    typed @ Request { action: Action::Debug(_), .. } => typed,
                    plain => Request::command("debug", plain.message),
                },
            ),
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
        Ok(CallResult { text: self.with_chat(session_id, |chat| chat.open.session.result_of(*call))? })
    }

    pub(crate) fn cancel(&self, id: &str) {
        let _ = self.with_chat(id, |chat| chat.viewer.command(Command::Stop));
    }

    /// Sends the slash commands to a standard client. A window asks for them when it needs them.
    pub(crate) fn send_commands(&self, client: &Client, id: &str) {
        if self.window().is_none() {
            let _ = self.with_chat(id, |chat| standard::send_commands(client, id, chat.open.environment.host()));
        }
    }

    pub(crate) async fn leave(&self, Leave { session_id }: Leave) -> Nothing {
        if let Some(chat) = self.take_chat(&session_id) {
            chat.viewer.leave();
            chat.finish().await;
        }
        Nothing {}
    }

    pub(crate) fn disconnect(&self) {
        *self.chats.lock() = None;
    }

    async fn close(&self, id: &str) {
        if let Some(chat) = self.take_chat(id) {
            self.hub.chats.close_for(&chat.open, &chat.viewer).await;
            chat.finish().await;
        }
    }

    fn take_chat(&self, id: &str) -> Option<Chat> {
        self.chats.lock().as_mut()?.remove(id)
    }

    pub(crate) fn open_chat(&self, id: &str) -> Result<Arc<OpenChat>> {
        self.with_chat(id, |chat| Arc::clone(&chat.open))
    }

    /// A window has its own pickers, and so need not wait for the services.
    async fn pickers(&self, environment: &AgentEnvironment) -> Option<Vec<SessionConfigOption>> {
        if self.window().is_some() { None } else { Some(standard::config_options(environment).await) }
    }

    /// Returns the pickers to show.
    async fn join(&self, client: &Client, chat: Arc<OpenChat>) -> Option<Vec<SessionConfigOption>> {
        let joined = Chat::join(Arc::clone(&chat), &self.peer.name, self.view(client, &chat));
        self.chats.lock().as_mut()?.insert(chat.id.clone(), joined);
        self.pickers(&chat.environment).await
    }

    fn view(&self, client: &Client, chat: &Arc<OpenChat>) -> Box<dyn View> {
        if let Some(window) = self.window() {
            return window.view(chat);
        }
        let capabilities = self.capabilities.get().cloned().unwrap_or_default();
        Box::new(StandardView::new(client.clone(), &chat.id, &capabilities, Arc::clone(&chat.environment)))
    }

    /// Whether the client chooses each session's folders. If not, it gets the process's workspace.
    fn names_folders(&self) -> bool {
        self.window().is_none() && !self.peer.is_guest && !self.hub.launch.are_roots_given
    }

    fn host_for(&self, folder: PathBuf, mut roots: Vec<PathBuf>) -> Result<Host> {
        if !self.names_folders() {
            return Ok(self.hub.host().clone());
        }
        roots.insert(0, folder);
        let opened = Host::open(&roots)?;
        Ok(self.hub.hosts.lock().entry(roots).or_insert(opened).clone())
    }

    fn with_chat<T>(&self, id: &str, act: impl FnOnce(&Chat) -> T) -> Result<T> {
        let found = self.chats.lock().as_ref().and_then(|chats| chats.get(id).map(act));
        found.with_context(|| {
            format!("No session \"{id:.100}\" is open. Open it with session/load, or start a new one.")
        })
    }
}
