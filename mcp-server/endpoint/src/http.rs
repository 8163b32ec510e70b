//! Streamable HTTP on loopback, behind a bearer token and the `Host` and `Origin` checks.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use helve_listener::{bearer_token, is_same_secret};
use rmcp::model::ProtocolVersion;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::{Endpoint, EndpointError};

/// Room for the largest file that can be written, escaped as JSON.
const MAX_BODY_BYTES: usize = 32 << 20;
/// Clients sit idle for hours, and not all of them recover from a lost session.
const IDLE_SESSION: Duration = Duration::from_hours(4);
/// How long a finished reply is kept for a client whose stream broke. It is told to come back after 3 s. Memory grows
/// with this time and the rate of calls.
const RESUMABLE_REPLY: Duration = Duration::from_secs(5);
const MAX_SESSIONS: usize = 1000;

pub const DEFAULT_PORT: u16 = 4923;

pub fn url_for(port: u16) -> String {
    format!("http://127.0.0.1:{port}/mcp")
}

pub struct HttpServer {
    listener: TcpListener,
    port: u16,
}

impl HttpServer {
    /// Port 0 picks a free one.
    pub async fn bind(port: u16) -> Result<Self, EndpointError> {
        let failed = |source: io::Error| match source.kind() {
            io::ErrorKind::AddrInUse => EndpointError::PortInUse(port),
            _ => EndpointError::Listen { port, source },
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        Ok(Self { port: listener.local_addr().map_err(failed)?.port(), listener })
    }

    pub async fn bind_or_any(port: u16) -> Result<Self, EndpointError> {
        match Self::bind(port).await {
            Err(_) => Self::bind(0).await,
            bound => bound,
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        url_for(self.port)
    }

    /// Serves beside other work.
    pub fn spawn(self, endpoint: Endpoint, token: String) -> Serving {
        Serving { task: AbortOnDropHandle::new(tokio::spawn(self.serve(endpoint.clone(), Some(token)))), endpoint }
    }

    /// Serves until dropped. With no `token`, any program on this machine may call.
    pub async fn serve(self, endpoint: Endpoint, token: Option<String>) -> Result<(), EndpointError> {
        let port = self.port;
        // Connections and sessions are tasks of their own, which would otherwise go on answering.
        let stop = CancellationToken::new();
        let _stop_when_dropped = stop.drop_guard_ref();
        let config = StreamableHttpServerConfig::default()
            .with_cancellation_token(stop.child_token())
            .with_allowed_hosts(["127.0.0.1", "localhost"])
            .with_allowed_origins([format!("http://127.0.0.1:{port}"), format!("http://localhost:{port}")])
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        sessions.session_config.completed_cache_ttl = RESUMABLE_REPLY;
        let sessions = Arc::new(sessions);
        let service = StreamableHttpService::new(move || Ok(endpoint.clone()), Arc::clone(&sessions), config);

        let mut router = Router::new()
            .route_service("/mcp", service)
            .route_layer(middleware::from_fn_with_state(sessions, limit_sessions));
        if let Some(token) = token {
            router = router.route_layer(middleware::from_fn_with_state(Arc::<str>::from(token), require_token));
        }
        // Otherwise each small event of a reply waits for the client's delayed acknowledgement.
        let listener = self.listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving = axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());
        serving.await.map_err(|source| EndpointError::Listen { port, source })
    }
}

/// A server that runs until this is stopped or dropped.
pub struct Serving {
    task: AbortOnDropHandle<Result<(), EndpointError>>,
    endpoint: Endpoint,
}

impl Serving {
    /// Returns once the port is free.
    pub async fn stop(self) {
        self.endpoint.answer_open_calls().await;
        self.task.abort();
        let _ = self.task.await;
    }
}

async fn limit_sessions(State(sessions): State<Arc<LocalSessionManager>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let version = headers.get("mcp-protocol-version").and_then(|version| version.to_str().ok());
    let may_open_one = !headers.contains_key("mcp-session-id")
        && version.is_none_or(|version| version < ProtocolVersion::V_2026_07_28.as_str());
    if may_open_one && sessions.sessions.read().await.len() >= MAX_SESSIONS {
        let message = format!("{MAX_SESSIONS} sessions are open, which is the limit. Close some, or restart Helve.\n");
        return (StatusCode::SERVICE_UNAVAILABLE, message).into_response();
    }
    next.run(request).await
}

async fn require_token(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    if bearer_token(request.headers()).is_some_and(|presented| is_same_secret(presented, &token)) {
        return next.run(request).await;
    }
    let message = "The bearer token is missing, or is another project's. In this project's folder, run \
        `helve mcp --print-config claude` (or cursor, vscode, codex) and register what it prints.\n";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer realm=\"helve\"")], message).into_response()
}
