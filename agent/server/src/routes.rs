//! What each request is answered with.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::extract::{FromRequestParts, Request, State, WebSocketUpgrade};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use helve_listener::{OwnAddress, bearer_token};
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::access::{Access, Refusal};
use crate::page;
use crate::socket::{self, Connection};

const MAX_SOCKETS: usize = 64;
const MAX_PAIRING_BYTES: usize = 4096;
const PAIRING_TIME: Duration = Duration::from_secs(10);
const SUBPROTOCOL: &str = "acp";
/// A browser can set no header on a WebSocket, so it offers its credential as a subprotocol. A cookie would also go to
/// every other port of the host.
const CREDENTIAL_SUBPROTOCOL: &str = "credential.";
const SAFETY_HEADERS: [(&str, &str); 5] = [
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "no-referrer"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

type OnConnection = Box<dyn Fn(Connection) + Send + Sync>;

pub(crate) struct Site {
    own: OwnAddress,
    access: Arc<Access>,
    on_connection: OnConnection,
    sockets: Arc<Semaphore>,
    stop: CancellationToken,
}

#[derive(Deserialize)]
struct Pairing {
    code: String,
    #[serde(default)]
    name: String,
}

impl Site {
    pub(crate) fn new(
        own: OwnAddress,
        access: Arc<Access>,
        on_connection: OnConnection,
        stop: CancellationToken,
    ) -> Self {
        Self { own, access, on_connection, sockets: Arc::new(Semaphore::new(MAX_SOCKETS)), stop }
    }

    pub(crate) fn router(self) -> Router {
        Router::new().fallback(respond).with_state(Arc::new(self))
    }

    async fn route(self: Arc<Self>, request: Request) -> Response {
        if let Err(problem) = self.own.check(request.headers()) {
            let advice = "Behind a proxy, start Helve with --public-url and the address that the browser uses.";
            return (StatusCode::FORBIDDEN, format!("{problem} {advice}\n")).into_response();
        }
        // Some proxies take their own part off the path, and some leave it.
        let path = request.uri().path();
        let mount = self.own.public_url.as_ref().map_or("/", url::Url::path);
        match (request.method(), path.strip_prefix(mount).unwrap_or(path).trim_start_matches('/')) {
            (&Method::GET, "acp") => self.upgrade(request).await,
            (&Method::POST, "pair") => self.pair(request).await,
            (&Method::GET | &Method::HEAD, name) => page::respond(name, request.headers()),
            _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        }
    }

    async fn pair(&self, request: Request) -> Response {
        let body =
            tokio::time::timeout(PAIRING_TIME, axum::body::to_bytes(request.into_body(), MAX_PAIRING_BYTES)).await;
        let Some(Pairing { code, name }) = body.ok().and_then(|body| serde_json::from_slice(&body.ok()?).ok()) else {
            return (StatusCode::BAD_REQUEST, "Send a small JSON object with `code` and `name`.\n").into_response();
        };
        match self.access.pair(&code, &name, SystemTime::now()) {
            Ok(credential) => ([(header::CACHE_CONTROL, "no-store")], credential).into_response(),
            Err(refusal) => refuse(refusal, "That link or code is wrong, used or too old. Get a new one from Helve."),
        }
    }

    async fn upgrade(self: Arc<Self>, request: Request) -> Response {
        let (mut head, _) = request.into_parts();
        let admitted = credential_in(&head.headers).ok_or(Refusal::Unknown).and_then(|given| self.access.admit(given));
        let visitor = match admitted {
            Ok(visitor) => visitor,
            Err(refusal) => return refuse(refusal, "Pair this browser, or send HELVE_SERVE_TOKEN as a bearer token."),
        };
        let Ok(slot) = Arc::clone(&self.sockets).try_acquire_owned() else {
            let problem = format!("{MAX_SOCKETS} viewers are connected, which is the limit. Close some.\n");
            return (StatusCode::SERVICE_UNAVAILABLE, problem).into_response();
        };
        // A page cannot see why a handshake failed, so it asks again without the upgrade.
        let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut head, &()).await else {
            return "The credential is good. Connect with a WebSocket.\n".into_response();
        };
        let limited = upgrade.max_message_size(socket::MAX_MESSAGE_BYTES).max_frame_size(socket::MAX_MESSAGE_BYTES);
        limited.protocols([SUBPROTOCOL]).on_upgrade(async move |socket| {
            socket::relay(socket, &visitor, &self.on_connection, &self.stop).await;
            drop(slot);
        })
    }
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> Response {
    let mut response = site.route(request).await;
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn credential_in(headers: &HeaderMap) -> Option<&str> {
    let offered = headers.get_all(header::SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|value| value.to_str().ok());
    let mut offered = offered.flat_map(|list| list.split(','));
    bearer_token(headers).or_else(|| offered.find_map(|name| name.trim().strip_prefix(CREDENTIAL_SUBPROTOCOL)))
}

fn refuse(refusal: Refusal, if_unknown: &str) -> Response {
    match refusal {
        Refusal::Unknown => (StatusCode::UNAUTHORIZED, format!("{if_unknown}\n")).into_response(),
        Refusal::TooManyGuesses => {
            let problem = "There have been too many wrong guesses. Wait a minute.\n";
            (StatusCode::FORBIDDEN, [(header::RETRY_AFTER, "60")], problem).into_response()
        }
        Refusal::Failed(problem) => (StatusCode::INTERNAL_SERVER_ERROR, problem).into_response(),
    }
}
