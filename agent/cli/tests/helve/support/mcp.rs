//! MCP spoken by hand, so that tests control every header and can hang up. `evals/suites` uses real clients.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::time::Duration;

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::Running;

pub(crate) const STATELESS: &str = "2026-07-28";
/// For a whole reply. The client's own limit is for each read, which a stream's keep-alive comments would satisfy forever.
const PATIENCE: Duration = Duration::from_mins(1);

/// Starts `helve mcp`, and returns it with its URL.
pub(crate) fn serve(command: &mut Command) -> (Running, String) {
    let mut server = Running(command.args(["--port", "0"]).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (server, url)
}

#[derive(Clone)]
pub(crate) struct Client {
    http: reqwest::blocking::Client,
    url: String,
    session: Option<String>,
    pub(crate) capabilities: Value,
}

impl Client {
    pub(crate) fn stateless(url: &str) -> Self {
        Self { http: super::http_client(), url: url.to_owned(), session: None, capabilities: json!({}) }
    }

    pub(crate) fn with_session(url: &str, version: &str) -> Self {
        let mut client = Self::stateless(url);
        let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": initialize(version) });
        let response = client.post(&hello).send().unwrap();
        client.session = Some(response.headers()["mcp-session-id"].to_str().unwrap().to_owned());
        assert_eq!(result(response)["protocolVersion"], version);
        client.notify("notifications/initialized", &json!({}));
        client
    }

    fn post(&self, message: &Value) -> RequestBuilder {
        let request = self
            .http
            .post(&self.url)
            .timeout(PATIENCE)
            .header("accept", "application/json, text/event-stream")
            .json(message);
        self.session.iter().fold(request, |request, session| request.header("mcp-session-id", session))
    }

    pub(crate) fn notify(&self, method: &str, params: &Value) {
        self.post(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))
            .send()
            .unwrap()
            .error_for_status()
            .unwrap();
    }

    /// Every request has the id 1.
    pub(crate) fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        let mut headers = Vec::new();
        if self.session.is_none() {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            headers.extend([("mcp-protocol-version", STATELESS), ("mcp-method", method)]);
            headers.extend(params["name"].as_str().map(|name| ("mcp-name", name)));
        }
        let request = self.post(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        headers.into_iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    pub(crate) fn call(&self, tool: &str, arguments: &Value) -> ToolResult {
        ToolResult::of(&result(
            self.request("tools/call", json!({ "name": tool, "arguments": arguments })).send().unwrap(),
        ))
    }
}

pub(crate) fn initialize(version: &str) -> Value {
    json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } })
}

pub(crate) fn messages(response: Response) -> impl Iterator<Item = Value> {
    let lines = BufReader::new(response).lines().map_while(Result::ok);
    lines.filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok())
}

/// The response's result, or else its error.
pub(crate) fn result(response: Response) -> Value {
    messages(response).find_map(|message| message.get("result").or(message.get("error")).cloned()).unwrap()
}

#[derive(Debug)]
pub(crate) struct ToolResult {
    pub(crate) text: String,
    is_error: bool,
}

impl ToolResult {
    #[track_caller]
    pub(crate) fn of(result: &Value) -> Self {
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("not a tool's result: {result}"));
        Self { text: text.to_owned(), is_error: result["isError"] == true }
    }

    #[track_caller]
    pub(crate) fn is(self, part: &str) -> Self {
        assert!(!self.is_error && self.text.contains(part), "{self:?}");
        self
    }

    #[track_caller]
    pub(crate) fn fails(self, part: &str) {
        assert!(self.is_error && self.text.contains(part), "{self:?}");
    }

    /// The arguments for `wait`.
    #[track_caller]
    pub(crate) fn handle(self) -> Value {
        let text = self.is("pending").text;
        json!({ "handle": text.rsplit('"').nth(1).unwrap() })
    }
}
