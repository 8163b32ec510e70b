//! `helve serve`, and a viewer on its WebSocket. The page is tested in `vscode-ext/test`.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use helve_evals::ScriptedModel;
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message, WebSocket};

use super::acp::AcpClient;
use super::{Project, Running};

pub(crate) const TOKEN: &str = "a-token-for-scripts-0123456789";
/// It only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(30);

pub(crate) struct Site {
    pub(crate) link: String,
    /// The host and port that it listens on.
    pub(crate) address: String,
}

impl Site {
    pub(crate) fn start(project: &Project, model: &ScriptedModel, flags: &[&str]) -> (Self, Running) {
        let mut command = project.command(&["serve", "--base-url", &model.base_url(), "--model", "scripted"]);
        command.args(if flags.contains(&"--port") { &[][..] } else { &["--port", "0"] });
        let mut process = Running(command.args(flags).env("HELVE_SERVE_TOKEN", TOKEN).spawn().unwrap());
        let link = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (Self::at(&link), process)
    }

    pub(crate) fn at(link: &str) -> Self {
        Self { address: link.split('/').nth(2).unwrap().to_owned(), link: link.to_owned() }
    }

    /// Returns the credential, or the status.
    pub(crate) fn pair(&self, code: &str, name: &str) -> Result<String, u16> {
        let request = super::http_client().post(format!("http://{}/pair", self.address));
        let response = request.json(&json!({ "code": code, "name": name })).send().unwrap();
        if response.status() == 200 { Ok(response.text().unwrap()) } else { Err(response.status().as_u16()) }
    }

    pub(crate) fn pair_by_link(&self, name: &str) -> Result<String, u16> {
        self.pair(self.link.split_once("#pair=").unwrap().1, name)
    }

    /// The error is the handshake's status.
    pub(crate) fn handshake(&self, path: &str, headers: &[(&'static str, &str)]) -> Result<Viewer, u16> {
        let mut request = format!("ws://{}{path}", self.address).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(TIME_LIMIT)).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Viewer { socket, requests: 0, seen: Vec::new() }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub(crate) fn connect(&self, credential: &str) -> Viewer {
        let mut viewer = self.handshake("/acp", &[("authorization", &format!("Bearer {credential}"))]).unwrap();
        viewer.call("initialize", json!({ "protocolVersion": 1 }));
        viewer
    }
}

pub(crate) struct Viewer {
    pub(crate) socket: WebSocket<TcpStream>,
    requests: u64,
    /// All that has been read.
    pub(crate) seen: Vec<Value>,
}

impl AcpClient for Viewer {
    fn write(&mut self, message: String) {
        self.socket.send(Message::text(message)).unwrap();
    }

    fn next_id(&mut self) -> u64 {
        self.requests += 1;
        self.requests
    }
}

impl Viewer {
    /// Returns the whole response.
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.request(method, params);
        self.until(|message| message["id"] == id && message["method"].is_null())
    }

    /// With a null, a new one. Returns its id.
    pub(crate) fn open(&mut self, session: &Value) -> Value {
        let place = json!({ "cwd": "/", "mcpServers": [], "sessionId": session });
        let response = self.call(if session.is_null() { "session/new" } else { "session/load" }, place);
        assert!(response["error"].is_null(), "{response}");
        response["result"].get("sessionId").unwrap_or(session).clone()
    }

    /// It may have been read already.
    #[track_caller]
    pub(crate) fn until(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        let mut found = self.seen.iter().find(|message| is_it(message)).cloned();
        // Pings keep the socket's own time limit from ever being reached.
        let deadline = Instant::now() + TIME_LIMIT;
        while found.is_none() {
            assert!(Instant::now() < deadline, "it is not among: {:.5000}", json!(self.seen).to_string());
            if let Message::Text(text) = self.socket.read().unwrap() {
                self.seen.push(serde_json::from_str(&text).unwrap());
                found = self.seen.last().filter(|message| is_it(message)).cloned();
            }
        }
        found.unwrap()
    }

    /// All chunks of this kind so far.
    pub(crate) fn text_of(&self, kind: &str) -> String {
        let updates = self.seen.iter().map(|message| &message["params"]["update"]);
        updates
            .filter(|update| update["sessionUpdate"] == kind)
            .filter_map(|update| update["content"]["text"].as_str())
            .collect()
    }

    /// Reads on until the server closes. Returns its code, if it gave one.
    pub(crate) fn closing_code(&mut self) -> Option<u16> {
        let deadline = Instant::now() + TIME_LIMIT;
        loop {
            assert!(Instant::now() < deadline, "the server did not close");
            if let Message::Close(frame) = self.socket.read().ok()? {
                return frame.map(|frame| frame.code.into());
            }
        }
    }
}
