//! One live connection, over stdio or Streamable HTTP and in either protocol era.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use helve_gate::{Reach, ToolError};
use helve_workspace::{Clipped, ProcessGroup, Reaper, find_program};
use parking_lot::Mutex;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::{AuthClient, AuthorizationManager, WWWAuthenticateParams};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, InsufficientScopeError, StreamableHttpClientTransportConfig,
};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::io::AsyncReadExt;
use url::Url;

use crate::Entry;

/// What a program needs to find its way about, and no secret.
const PASSED_VARIABLES: &str = "APPDATA COMSPEC HOME LANG LC_ALL LOCALAPPDATA LOGNAME PATH PATHEXT SHELL SYSTEMROOT TEMP \
    TERM TMP TMPDIR USER USERNAME USERPROFILE";
const KEPT_STDERR_BYTES: usize = 1500;
const MAX_MESSAGE_BYTES: usize = 16 << 20;

type Service = RunningService<RoleClient, Listener>;

/// Dropping it ends the server's process, if it has one.
pub(crate) struct Connection {
    pub(crate) service: Service,
    child: Option<Child>,
}

struct Child {
    _process: ProcessGroup,
    _reaper: Option<Reaper>,
    stderr: Arc<Mutex<Clipped>>,
}

/// Counts the times that a server says its tools have changed.
#[derive(Clone, Default)]
pub(crate) struct Listener(pub(crate) Arc<AtomicUsize>);

pub(crate) enum Trouble {
    /// With the server's `WWW-Authenticate`.
    NeedsLogin(String),
    /// It answered, with an error.
    Refused(String),
    /// It has died or makes no sense.
    Broken(String),
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("helve", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Connection {
    /// `entry` has its variables expanded.
    pub(crate) async fn open(
        entry: &Entry,
        folder: &Path,
        oauth: Option<AuthorizationManager>,
        listener: Listener,
    ) -> Result<Self, Trouble> {
        let reach = entry.reach().map_err(|problem| Trouble::Refused(format!("it {problem}")))?;
        let signed_in = match (&reach, oauth) {
            (Reach::Address(url), Some(manager)) => {
                Some(AuthClient::new(http_client(url).map_err(Trouble::Refused)?, manager))
            }
            _ => None,
        };
        let attempt = |mode| async {
            match &reach {
                Reach::Address(url) => Ok(Self {
                    service: over_http(url, entry, signed_in.clone(), listener.clone(), mode).await?,
                    child: None,
                }),
                Reach::Command(_) => Self::over_stdio(entry, folder, listener.clone(), mode).await,
            }
        };
        let probing =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let opened = match attempt(probing).await {
            // Some older servers end, or answer nonsense, at any first message but `initialize`.
            Err(Trouble::Broken(_)) => attempt(ClientLifecycleMode::Initialize).await,
            opened => opened,
        };
        opened.inspect(|connection| connection.subscribe(listener))
    }

    /// In the newer era, a server tells of changes only to those who ask.
    fn subscribe(&self, listener: Listener) {
        let must_ask = self.service.peer_info().is_some_and(|info| {
            info.protocol_version > ProtocolVersion::LATEST_WITH_INITIALIZE
                && info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true))
        });
        if !must_ask {
            return;
        }
        let peer = self.service.peer().clone();
        tokio::spawn(async move {
            let filter = SubscriptionFilter::builder().tools_list_changed().build();
            let Ok(mut subscription) = peer.listen(filter).await else { return };
            while let Ok(Some(_)) = subscription.next().await {
                listener.0.fetch_add(1, Ordering::Relaxed);
            }
        });
    }

    async fn over_stdio(
        entry: &Entry,
        folder: &Path,
        listener: Listener,
        mode: ClientLifecycleMode,
    ) -> Result<Self, Trouble> {
        let name = entry.command.clone().unwrap_or_default();
        let unstartable =
            |problem: &dyn std::fmt::Display| Trouble::Refused(format!("{name} cannot be started: {problem}"));
        // A bare name is never looked for in the workspace. On Windows, npx and its like are scripts.
        let program = if name.contains(['/', '\\']) { Some(folder.join(&name)) } else { find_program(&name) };
        let program = program.or_else(|| cfg!(windows).then(|| format!("{name}.cmd").into()));
        let mut command = tokio::process::Command::new(program.ok_or_else(|| unstartable(&"it is not on the PATH"))?);
        let passed = PASSED_VARIABLES.split(' ').filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.args(&entry.args).current_dir(folder).env_clear().envs(passed).envs(&entry.env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = ProcessGroup::spawn(command).map_err(|error| unstartable(&error))?;
        let mut reaper = Reaper::start().ok();
        if let (Some(reaper), Some(id)) = (&mut reaper, process.0.id()) {
            reaper.add(id);
        }
        let pipes =
            process.0.stdout().take().zip(process.0.stdin().take()).ok_or_else(|| unstartable(&"it has no pipes"))?;
        let stderr = Arc::new(Mutex::new(Clipped::keeping(KEPT_STDERR_BYTES)));
        tokio::spawn(drain(process.0.stderr().take(), Arc::clone(&stderr)));
        let child = Child { _process: process, _reaper: reaper, stderr };
        match listener.serve_with_lifecycle(pipes, mode).await {
            Ok(service) => Ok(Self { service, child: Some(child) }),
            Err(error) => Err(Trouble::Broken(Trouble::cause_of(&error) + &child.last_words().await)),
        }
    }

    pub(crate) async fn trouble(&self, error: ServiceError) -> Trouble {
        match error {
            ServiceError::McpError(refusal) => {
                Trouble::Refused(format!("{:.2000} (error {})", refusal.message, refusal.code.0))
            }
            ServiceError::InputRequiredRoundsExceeded { .. } => {
                Trouble::Refused("it asks for input that Helve cannot give".into())
            }
            ServiceError::TransportSend(failure) => {
                challenge_in(&*failure.error).map_or_else(|| Trouble::Broken(root_cause(&failure)), Trouble::NeedsLogin)
            }
            ServiceError::ResponseTooLarge { .. } => {
                Trouble::Broken("its reply is over the limit of 16 MiB".to_owned())
            }
            ServiceError::TransportClosed => Trouble::Broken(match &self.child {
                Some(child) => "it has ended".to_owned() + &child.last_words().await,
                None => "it closed the connection".to_owned(),
            }),
            other => Trouble::Broken(other.to_string()),
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.service.is_transport_closed()
    }
}

impl Child {
    async fn last_words(&self) -> String {
        // They may still be on their way.
        tokio::time::sleep(Duration::from_millis(50)).await;
        let text = std::mem::take(&mut *self.stderr.lock()).into_text("");
        if text.trim().is_empty() { String::new() } else { format!(", and printed:\n{}\n", text.trim()) }
    }
}

async fn drain(stderr: Option<tokio::process::ChildStderr>, kept: Arc<Mutex<Clipped>>) {
    let (Some(mut stderr), mut buffer) = (stderr, vec![0; 16 << 10]) else { return };
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        kept.lock().push(&buffer[..length]);
    }
}

async fn over_http(
    url: &Url,
    entry: &Entry,
    signed_in: Option<AuthClient<reqwest::Client>>,
    listener: Listener,
    mode: ClientLifecycleMode,
) -> Result<Service, Trouble> {
    let header = |(name, value): (&String, &String)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        pair.ok_or_else(|| Trouble::Refused(format!("its header {name:.60} is not a valid one")))
    };
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(entry.headers.iter().map(header).collect::<Result<HashMap<_, _>, _>>()?)
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_json_response_size(MAX_MESSAGE_BYTES);
    let opened = if let Some(client) = signed_in {
        listener.serve_with_lifecycle(StreamableHttpClientTransport::with_client(client, config), mode).await
    } else {
        let client = http_client(url).map_err(Trouble::Refused)?;
        listener.serve_with_lifecycle(StreamableHttpClientTransport::with_client(client, config), mode).await
    };
    opened.map_err(|error| match error.auth_challenge() {
        Some(challenge) => Trouble::NeedsLogin(challenge.to_owned()),
        None if error.is_authorization_required() => Trouble::NeedsLogin(String::new()),
        None => Trouble::Broken(Trouble::cause_of(&error)),
    })
}

/// It follows no redirect to another place, which would be given the headers.
pub(crate) fn http_client(url: &Url) -> Result<reqwest::Client, String> {
    prepare_tls();
    let origin = url.origin();
    let redirects = reqwest::redirect::Policy::custom(move |attempt| {
        let keeps_request = [307, 308].contains(&attempt.status().as_u16()) && attempt.previous().len() < 5;
        if keeps_request && attempt.url().origin() == origin { attempt.follow() } else { attempt.stop() }
    });
    let mut builder =
        reqwest::Client::builder().redirect(redirects).user_agent(concat!("helve/", env!("CARGO_PKG_VERSION")));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Loading the system's certificates takes a while, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| format!("HTTP cannot be set up: {}", root_cause(&error)))
}

pub(crate) fn prepare_tls() {
    #[expect(deprecated, reason = "the other provider needs cmake to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    format!("{:.500}", causes(error).last().unwrap_or(error).to_string())
}

fn challenge_in(error: &(dyn Error + 'static)) -> Option<String> {
    causes(error).find_map(|cause| {
        let missing = cause.downcast_ref::<AuthRequiredError>().map(|error| &error.www_authenticate_header);
        missing.or(cause.downcast_ref::<InsufficientScopeError>().map(|error| &error.www_authenticate_header)).cloned()
    })
}

impl Trouble {
    fn cause_of(error: &ClientInitializeError) -> String {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::cause_of(fallback),
            ClientInitializeError::ConnectionClosed(_) => "it ended before it had answered".to_owned(),
            ClientInitializeError::TransportError { error, .. } => root_cause(error),
            other => root_cause(other),
        }
    }

    pub(crate) fn explain(self, server: &str) -> ToolError {
        match self {
            Self::NeedsLogin(challenge) => {
                let params = Url::parse("http://localhost").map(|base| WWWAuthenticateParams::parse(&challenge, &base)).unwrap_or_default();
                let scope = params.scope.as_deref().filter(|_| params.is_insufficient_scope());
                let scope = scope.and_then(|scope| Some(format!(" --scope {:.300}", shlex::try_quote(scope).ok()?))).unwrap_or_default();
                ToolError::Refused(format!(
                    "The server {server} wants a login. The user can run `helve servers login {server}{scope}`, with --token if it takes one."
                ))
            }
            Self::Refused(problem) => ToolError::Failed(format!("The server {server} gave an error: {problem}.")),
            Self::Broken(problem) => ToolError::Broke(format!(
                "The server {server} failed: {problem}. Check its command or address. It is connected anew when it is next used."
            ).replace("\n. ", "\n")),
        }
    }
}
