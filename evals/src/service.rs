use std::collections::{HashMap, VecDeque};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::Reply;

const CHAT_ROUTES: [&str; 4] = ["/chat/completions", "/responses", "/api/chat", "/messages"];

/// A chat request, as it arrived.
#[derive(Clone, Debug)]
pub struct Request {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Request {
    pub fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().expect("a list of messages")
    }

    pub fn system_message(&self) -> &str {
        self.messages()[0]["content"].as_str().expect("a first message with text")
    }

    pub fn last_message(&self) -> &str {
        self.messages().last().and_then(|message| message["content"].as_str()).expect("a last message with text")
    }
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    /// Replies for requests that contain a marker, by marker.
    others: Vec<(String, VecDeque<Reply>)>,
    latency: Duration,
    lookups: HashMap<String, Value>,
    /// The status for a path that `lookups` lacks. By default, 404.
    other_lookups: Option<StatusCode>,
    /// Added to `lookups` at the first chat request.
    later_lookups: HashMap<String, Value>,
    requests: Vec<Request>,
}

/// Serves until dropped.
pub struct ScriptedModel {
    address: SocketAddr,
    script: Arc<Mutex<Script>>,
    runtime: tokio::runtime::Handle,
    _running: oneshot::Sender<()>,
}

impl ScriptedModel {
    /// Each chat request takes the next reply.
    pub fn start(replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        let replies = replies.into_iter().map(Into::into).collect();
        let script = Arc::new(Mutex::new(Script { replies, ..Script::default() }));
        let router = Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(Arc::clone(&script));
        let listener = listen();
        let address = listener.local_addr().expect("an address");
        let (running, dropped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        let handle = runtime.handle().clone();
        std::thread::spawn(move || {
            runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
                tokio::select! {
                    _ = axum::serve(listener, router) => {}
                    _ = dropped => {}
                }
            });
        });
        Self { address, script, runtime: handle, _running: running }
    }

    /// Answers `path`, such as `/v1/models`, with `body`. Paths that have no answer get a 404.
    pub fn with(self, path: &str, body: Value) -> Self {
        self.script.lock().lookups.insert(path.to_owned(), body);
        self
    }

    /// Answers those paths with `status` instead.
    pub fn refusing_lookups(self, status: u16) -> Self {
        self.script.lock().other_lookups = StatusCode::from_u16(status).ok();
        self
    }

    /// Like [`Self::with`], from the first chat request on, as for a server that loads its model then.
    pub fn once_asked(self, path: &str, body: Value) -> Self {
        self.script.lock().later_lookups.insert(path.to_owned(), body);
        self
    }

    /// Requests that hold `marker` take these replies, which is how agents that run at once each get their own.
    pub fn and_for(self, marker: &str, replies: impl IntoIterator<Item = impl Into<Reply>>) -> Self {
        self.script.lock().others.push((marker.to_owned(), replies.into_iter().map(Into::into).collect()));
        self
    }

    /// Every reply starts this long after its request.
    pub fn with_latency(self, latency: Duration) -> Self {
        self.script.lock().latency = latency;
        self
    }

    /// Also serves over TLS, and returns that base URL.
    pub fn over_tls(&self, config: rustls::ServerConfig) -> String {
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
        let plain = self.address;
        let listener = listen();
        let url = format!("https://localhost:{}/v1", listener.local_addr().expect("an address").port());
        self.runtime.spawn(async move {
            let listener = tokio::net::TcpListener::from_std(listener).expect("a listener");
            while let Ok((connection, _)) = listener.accept().await {
                let handshake = acceptor.accept(connection);
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(
                        &mut handshake.await?,
                        &mut tokio::net::TcpStream::connect(plain).await?,
                    )
                    .await
                });
            }
        });
        url
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script.lock().requests.clone()
    }
}

fn listen() -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.set_nonblocking(true).expect("a non-blocking socket");
    listener
}

async fn answer(State(script): State<Arc<Mutex<Script>>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let path = uri.path().to_owned();
    if !CHAT_ROUTES.iter().any(|route| path.ends_with(route)) {
        let script = script.lock();
        let missing = script.other_lookups.unwrap_or(StatusCode::NOT_FOUND);
        return script
            .lookups
            .get(&path)
            .map_or_else(|| missing.into_response(), |body| body.to_string().into_response());
    }
    let (mut reply, latency) = {
        let Script { replies, others, latency, requests, lookups, later_lookups, .. } = &mut *script.lock();
        lookups.extend(later_lookups.drain());
        requests.push(Request { uri, headers, body: serde_json::from_slice(&body).unwrap_or_default() });
        let own = others.iter_mut().find(|(marker, _)| String::from_utf8_lossy(&body).contains(marker));
        let reply = own.map_or(replies, |(_, own)| own).pop_front();
        (reply.unwrap_or_else(|| Reply::raw(400, "the script has no more replies")), *latency)
    };
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    if let Some(action) = reply.on_request.take() {
        action();
    }
    reply.respond(&path)
}
