//! Turns MCP requests into gate calls, the same way for every transport and revision.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use helve_gate::{Approver, Caller, Gate, Loaded, Outcome, REFUSAL_MARK};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest, CustomResult, Implementation,
    InitializeRequestParams, InitializeResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::changes::Changes;
use crate::elicitation::{LiveElicitation, Questions, can_elicit};
use crate::listing::{Detail, listed};
use crate::unreadable;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
const SESSION_CHECK_INTERVAL: Duration = Duration::from_secs(30);
/// When serving ends, open calls get this long to end.
const LAST_CALLS_TIME: Duration = Duration::from_secs(2);
const LAST_REPLIES_TIME: Duration = Duration::from_millis(100);
const MAX_CLIENT_NAME_CHARS: usize = 60;
/// Claude Code warns of a result over 10,000 tokens, and Gemini CLI cuts one at 40,000 characters.
const RESULT_BYTES: usize = 32_000;
/// Cline cuts the middle out of a longer result.
const CLINE_RESULT_BYTES: usize = 8_000;

/// The gate and the caller for the next call, or why the settings cannot be read.
type NextCall = dyn Fn() -> Result<(Gate, Caller), String> + Send + Sync;

/// Each client is served by a clone of its own.
#[derive(Clone)]
pub struct Endpoint {
    gate: Gate,
    next_call: Arc<NextCall>,
    /// Present if the user lets clients ask for approval themselves.
    questions: Option<Arc<Questions>>,
    detail: Detail,
    changes: Arc<Changes>,
    subscription: OnceLock<watch::Receiver<()>>,
    open_calls: TaskTracker,
    /// The client on stdio has closed its end. rmcp then waits for open requests, of which a subscription is one.
    pub(crate) input_closed: CancellationToken,
}

impl Endpoint {
    /// Every client calls on `caller`'s terms.
    pub fn new(gate: Gate, caller: Caller) -> Self {
        Self::following(gate.clone(), move || Ok((gate.clone(), caller.clone())))
    }

    /// Lists the tools of `gate`, and asks `next_call` before each call, so that a change of settings counts at once.
    pub fn following(
        gate: Gate,
        next_call: impl Fn() -> Result<(Gate, Caller), String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            gate,
            next_call: Arc::new(next_call),
            questions: None,
            detail: Detail::default(),
            changes: Arc::default(),
            subscription: OnceLock::new(),
            open_calls: TaskTracker::new(),
            input_closed: CancellationToken::new(),
        }
    }

    /// Lets a client that offers elicitation ask for approval itself. Helve must then take its word for the answer.
    pub fn with_elicitation(self) -> Self {
        Self { questions: Some(Arc::default()), ..self }
    }

    pub fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    /// Call it before serving ends. A client whose stream merely closes waits for it to come back.
    pub async fn answer_open_calls(&self) {
        self.open_calls.close();
        let has_any = !self.open_calls.is_empty();
        self.gate.cancel_jobs();
        if has_any {
            let _ = tokio::time::timeout(LAST_CALLS_TIME, self.open_calls.wait()).await;
            tokio::time::sleep(LAST_REPLIES_TIME).await;
        }
    }

    pub(crate) fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Reports changes from its first call on. Call it before promising a client changes, as the client may act at
    /// once.
    fn subscribe(&self) -> watch::Receiver<()> {
        self.subscription.get_or_init(|| self.changes.subscribe(&self.gate)).clone()
    }

    fn caller_for(&self, mut caller: Caller, context: &RequestContext<RoleServer>) -> Caller {
        let mut room = RESULT_BYTES;
        if let Some(client) = context.client_info() {
            caller.name = format!("{} \"{:.MAX_CLIENT_NAME_CHARS$}\"", caller.name, client.name);
            if client.name.to_lowercase().contains("cline") {
                room = CLINE_RESULT_BYTES;
            }
        }
        caller.result_room = Some(room);
        caller.view_room = Some(room);
        if let Some(questions) = self.questions.as_ref().filter(|_| can_elicit(context)) {
            let approver: Arc<dyn Approver> =
                if context.protocol_version().is_none_or(|version| version.has_initialize()) {
                    Arc::new(LiveElicitation(context.peer.clone()))
                } else {
                    Arc::<Questions>::clone(questions)
                };
            caller.approver = Some(approver);
        }
        caller
    }
}

impl ServerHandler for Endpoint {
    fn get_info(&self) -> ServerConfig {
        let roots: Vec<String> = self.gate.workspace().roots().map(|root| root.display().to_string()).collect();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new("helve", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "These tools work in {}. A path is relative to the first of these, or absolute. The user reviews each \
                 change. If a call answers \"pending\", call wait with its handle.",
                roots.join(", ")
            ))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        self.subscribe();
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let Ok((mut gate, caller)) = (self.next_call)() else {
            let built_in = self.gate.registry().specs().map(|spec| listed(spec, self.detail));
            return Ok(ListToolsResult::with_all_items(built_in.collect()));
        };
        // Helve may be one of its own servers, and would then start itself endlessly.
        if context.client_info().is_some_and(|client| client.name == "helve") {
            let whole = gate.clone();
            gate = gate.offering(move |spec| whole.registry().specs().any(|built_in| built_in.group == spec.group));
        }
        // A slow server goes on starting, and the client is told once its tools are there.
        let listed_gate = gate.clone();
        let listing = tokio::spawn(async move {
            let (_, problems) = listed_gate.list(&CancellationToken::new()).await;
            caller.observer.iter().for_each(|observer| problems.iter().for_each(|problem| observer.notice(problem)));
        });
        let _ = tokio::time::timeout(helve_gate::LISTING_PATIENCE, listing).await;
        let (registry, known) = (gate.registry(), gate.registry().known());
        let tools = known.iter().map(|tool| listed(&tool.spec, self.detail.in_registry(registry, &tool.spec)));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn on_initialized(&self, NotificationContext { peer, .. }: NotificationContext<RoleServer>) {
        let mut changes = self.subscribe();
        tokio::spawn(async move {
            while !peer.is_transport_closed() {
                if tokio::time::timeout(SESSION_CHECK_INTERVAL, changes.changed()).await.is_ok() {
                    let _ = peer.notify_tool_list_changed().await;
                }
            }
        });
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp acknowledges the subscription before it calls `listen`.
        self.subscribe();
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = self.subscribe();
        let notifying = async {
            while let Some(Ok(())) = context.request_context().ct.run_until_cancelled(changes.changed()).await {
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        self.input_closed.run_until_cancelled(notifying).await;
        Ok(())
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        _: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        Err(unreadable::error_for(request))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.gate.registry().spec(&request.name).map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let stopping = || Err("Helve's endpoint is stopping, so nothing was run.".to_owned());
        let (gate, caller) = match if self.open_calls.is_closed() { stopping() } else { (self.next_call)() } {
            Ok(next_call) => next_call,
            Err(problem) => return Ok(CallToolResult::error(vec![ContentBlock::text(problem)]).into()),
        };
        let _open = self.open_calls.token();
        let timeouts = caller.timeouts;
        let job = gate.start(self.caller_for(caller, &context), &request.name, request.arguments.unwrap_or_default());
        let is_stateless = context.protocol_version().is_some_and(|version| !version.has_initialize());
        let question = async {
            match self.questions.as_ref().filter(|_| is_stateless && can_elicit(&context)) {
                Some(questions) => {
                    questions.answer(job.handle(), request.request_state.as_deref(), request.input_responses);
                    questions.next_for(job.handle()).await
                }
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            outcome = job.wait(timeouts, &context.ct) => {
                let may_be_tool = outcome.written.iter().any(|file| file.path.relative().starts_with(".helve"));
                if may_be_tool || matches!(outcome.output.loaded, Some(Loaded::NewGroup(_))) {
                    self.changes.writes.notify_one();
                }
                Ok(result_of(outcome).into())
            }
            question = question => Ok(question.into()),
            never = report_progress(&context) => match never {},
        }
    }
}

/// It has no structured content, since some clients then hide the text from their model.
fn result_of(outcome: Outcome) -> CallToolResult {
    let is_error = outcome.is_error();
    let pictures = outcome.output.pictures.into_iter();
    let pictures = pictures.map(|picture| ContentBlock::image(&*picture.base64, picture.media_type));
    let content = std::iter::once(ContentBlock::text(outcome.output.text)).chain(pictures).collect();
    let mut result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    if is_error && !outcome.output.is_breakdown {
        result.meta.get_or_insert_default().insert(REFUSAL_MARK.to_owned(), true.into());
    }
    result
}

/// Tells a client that asked for progress that its call is alive. Some clients then reset their time-out.
async fn report_progress(context: &RequestContext<RoleServer>) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut waited = Duration::ZERO;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        waited += PROGRESS_INTERVAL;
        let message = format!("Still waiting after {} s", waited.as_secs());
        let progress = ProgressNotificationParam::new(token.clone(), waited.as_secs_f64()).with_message(message);
        // A client that has gone is noticed through cancellation.
        let _ = context.peer.notify_progress(progress).await;
    }
}
