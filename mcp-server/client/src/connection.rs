//! One live connection, over stdio or Streamable HTTP, in any revision of the protocol.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use helve_gate::ServerLocation;
use helve_http::{is_loopback, root_cause};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::auth::{AuthClient, AuthorizationManager};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::sync::oneshot;
use url::Url;

use crate::error::{MAX_MESSAGE_BYTES, ServerError};
use crate::process::{Pipes, Process};
use crate::{Entry, Observer};

/// A server that does not acknowledge a subscription is still used.
const SUBSCRIBING_TIME: Duration = Duration::from_secs(2);

type Service = RunningService<RoleClient, Listener>;

/// Dropping it ends the server's process, if it has one.
pub(crate) struct Connection {
    pub(crate) service: Service,
    process: Option<Process>,
    /// Its latest call got no answer in time.
    pub(crate) is_late: AtomicBool,
}

/// Counts the times that a server says its tools have changed.
#[derive(Clone, Default)]
pub(crate) struct Listener(pub(crate) Arc<AtomicUsize>);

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
        observer: Option<&Arc<Observer>>,
    ) -> Result<Self, ServerError> {
        let location = entry.location().map_err(|problem| ServerError::Unusable(format!("it {problem}")))?;
        let signed_in = match (&location, oauth) {
            (ServerLocation::Address(url), Some(manager)) => {
                Some(AuthClient::new(http_client(url).map_err(ServerError::Unusable)?, manager))
            }
            _ => None,
        };
        let attempt = |mode| async {
            match &location {
                ServerLocation::Address(url) => Ok(Self {
                    service: over_http(url, entry, signed_in.clone(), listener.clone(), mode).await?,
                    process: None,
                    is_late: AtomicBool::default(),
                }),
                ServerLocation::Command(_) => {
                    Self::over_stdio(Process::start(entry, folder, observer)?, listener.clone(), mode).await
                }
            }
        };
        let probing =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let connection = match attempt(probing).await {
            // Some older servers exit, or answer nonsense, if the first message is not `initialize`.
            Err(ServerError::Broken(_)) => attempt(ClientLifecycleMode::Initialize).await?,
            opened => opened?,
        };
        connection.subscribe(listener).await;
        Ok(connection)
    }

    /// In newer revisions, a server reports changes only to clients that subscribe.
    async fn subscribe(&self, listener: Listener) {
        let must_ask = self.service.peer_info().is_some_and(|info| {
            info.protocol_version > ProtocolVersion::LATEST_WITH_INITIALIZE
                && info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true))
        });
        if !must_ask {
            return;
        }
        let peer = self.service.peer().clone();
        let (answered, answer) = oneshot::channel();
        tokio::spawn(async move {
            let subscription = peer.listen(SubscriptionFilter::builder().tools_list_changed().build()).await;
            let _ = answered.send(());
            let Ok(mut subscription) = subscription else { return };
            while let Ok(Some(_)) = subscription.next().await {
                listener.0.fetch_add(1, Ordering::Relaxed);
            }
        });
        // Wait for it, or a change between the listing and the subscription would be missed.
        let _ = tokio::time::timeout(SUBSCRIBING_TIME, answer).await;
    }

    async fn over_stdio(
        (mut process, pipes): (Process, Pipes),
        listener: Listener,
        mode: ClientLifecycleMode,
    ) -> Result<Self, ServerError> {
        match listener.serve_with_lifecycle(pipes, mode).await {
            Ok(service) => {
                process.has_served = true;
                Ok(Self { service, process: Some(process), is_late: AtomicBool::default() })
            }
            Err(error) => Err(ServerError::Broken(ServerError::cause_of(&error) + &process.last_words().await)),
        }
    }

    pub(crate) async fn error_of(&self, error: ServiceError) -> ServerError {
        match error {
            ServiceError::McpError(refusal) => {
                ServerError::Refused(format!("{:.2000} (error {})", refusal.message, refusal.code.0))
            }
            ServiceError::InputRequiredRoundsExceeded { .. } => {
                ServerError::Refused("it asks for input that Helve cannot give".into())
            }
            ServiceError::TransportSend(failure) => ServerError::of_transport(&*failure.error),
            ServiceError::ResponseTooLarge { .. } => {
                ServerError::Broken("its reply is over the limit of 16 MiB".to_owned())
            }
            ServiceError::TransportClosed => ServerError::Broken(match &self.process {
                Some(process) => "it has ended".to_owned() + &process.last_words().await,
                None => "it closed the connection".to_owned(),
            }),
            other => ServerError::Broken(other.to_string()),
        }
    }

    pub(crate) fn is_alive(&self) -> bool {
        !self.service.is_transport_closed()
    }
}

async fn over_http(
    url: &Url,
    entry: &Entry,
    signed_in: Option<AuthClient<reqwest::Client>>,
    listener: Listener,
    mode: ClientLifecycleMode,
) -> Result<Service, ServerError> {
    let header = |(name, value): (&String, &String)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        pair.ok_or_else(|| ServerError::Unusable(format!("its header {name:.60} is not a valid one")))
    };
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(entry.headers.iter().map(header).collect::<Result<HashMap<_, _>, _>>()?)
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_json_response_size(MAX_MESSAGE_BYTES);
    let opened = if let Some(client) = signed_in {
        listener.serve_with_lifecycle(StreamableHttpClientTransport::with_client(client, config), mode).await
    } else {
        let client = http_client(url).map_err(ServerError::Unusable)?;
        listener.serve_with_lifecycle(StreamableHttpClientTransport::with_client(client, config), mode).await
    };
    opened.map_err(|error| match error.auth_challenge() {
        Some(challenge) => ServerError::NeedsLogin(challenge.to_owned()),
        None if error.is_authorization_required() => ServerError::NeedsLogin(String::new()),
        None => ServerError::Broken(ServerError::cause_of(&error)),
    })
}

/// It follows no redirect to another origin, which would receive the headers.
pub(crate) fn http_client(url: &Url) -> Result<reqwest::Client, String> {
    let origin = url.origin();
    let redirects = reqwest::redirect::Policy::custom(move |attempt| {
        let keeps_request = [307, 308].contains(&attempt.status().as_u16()) && attempt.previous().len() < 5;
        if keeps_request && attempt.url().origin() == origin { attempt.follow() } else { attempt.stop() }
    });
    let client = helve_http::client_for(url, is_loopback(url)).redirect(redirects).build();
    client.map_err(|error| format!("HTTP cannot be set up: {}", root_cause(&error)))
}

#[cfg(test)]
mod tests {
    use rmcp::ServerHandler;
    use rmcp::model::{ServerCapabilities, ServerConfig};
    use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
    use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

    use super::*;

    #[derive(Clone, Default)]
    struct Subscriptions(Arc<AtomicUsize>);

    impl ServerHandler for Subscriptions {
        fn get_info(&self) -> ServerConfig {
            ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
        }

        fn accepted_subscription_filter(&self, wanted: &SubscriptionFilter) -> Option<SubscriptionFilter> {
            self.0.fetch_add(1, Ordering::Relaxed);
            Some(wanted.clone())
        }
    }

    #[tokio::test]
    async fn a_newer_server_has_the_subscription_before_its_tools_can_be_listed() {
        let subscriptions = Subscriptions::default();
        let count = Arc::clone(&subscriptions.0);
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(
            move || Ok(subscriptions.clone()),
            sessions,
            StreamableHttpServerConfig::default(),
        );
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let entry = Entry { url: Some(format!("http://{}/mcp", socket.local_addr().unwrap())), ..Entry::default() };
        tokio::spawn(axum::serve(socket, axum::Router::new().route_service("/mcp", service)).into_future());

        let opened = Connection::open(&entry, Path::new("."), None, Listener::default(), None).await;
        assert!(opened.is_ok());
        assert_eq!(count.load(Ordering::Relaxed), 1);
    }
}
