//! The `DevTools` protocol over a pipe. Events are handled while an answer is awaited, so no task runs beside it.

use std::time::Duration;

use futures::StreamExt;
use helve_gate::{ToolError, left_to_user};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout_at};
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

use crate::chromium::{Input, Output, Pipe};
use crate::site::{Site, shorten};

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_ERRORS: usize = 50;
/// A page has settled once it has asked for nothing for this long.
const QUIET: Duration = Duration::from_millis(250);
const MAX_SETTLING: Duration = Duration::from_secs(10);

pub(crate) struct Connection<'a> {
    pub(crate) site: Site<'a>,
    /// What the console has shown as errors.
    pub(crate) errors: Vec<String>,
    pub(crate) is_loading: bool,
    last_request: Instant,
    last_id: u64,
    input: Input,
    output: FramedRead<Output, AnyDelimiterCodec>,
}

impl<'a> Connection<'a> {
    pub(crate) fn to(Pipe { input, output }: Pipe, site: Site<'a>) -> Self {
        let output =
            FramedRead::new(output, AnyDelimiterCodec::new_with_max_length(vec![0], vec![0], MAX_MESSAGE_BYTES));
        Self { site, errors: Vec::new(), is_loading: false, last_request: Instant::now(), last_id: 0, input, output }
    }

    pub(crate) async fn ask(&mut self, session: &Value, method: &str, params: Value) -> Result<Value, ToolError> {
        let id = self.send(session, method, params).await?;
        loop {
            let mut message = self.receive().await?;
            if message["id"] != id {
                self.handle(&message).await?;
            } else if let Some(problem) = message["error"]["message"].as_str() {
                return Err(ToolError::Failed(format!("Chromium refused {method}: {problem}. Try again.")));
            } else {
                return Ok(message["result"].take());
            }
        }
    }

    /// Waits until the page has loaded and is quiet. If it never is, it is measured as it stands.
    pub(crate) async fn settle(&mut self) -> Result<(), ToolError> {
        let limit = Instant::now() + MAX_SETTLING;
        self.last_request = Instant::now();
        loop {
            let deadline = if self.is_loading { limit } else { limit.min(self.last_request + QUIET) };
            match timeout_at(deadline, self.receive()).await {
                Ok(message) if Instant::now() < limit => self.handle(&message?).await?,
                _ => return Ok(()),
            }
        }
    }

    async fn send(&mut self, session: &Value, method: &str, params: Value) -> Result<u64, ToolError> {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method });
        message["params"] = params;
        if !session.is_null() {
            message["sessionId"] = session.clone();
        }
        self.input.write_all(format!("{message}\0").as_bytes()).await.map_err(|_| ended())?;
        Ok(self.last_id)
    }

    async fn receive(&mut self) -> Result<Value, ToolError> {
        let frame = self.output.next().await.and_then(Result::ok).ok_or_else(ended)?;
        Ok(serde_json::from_slice(&frame).unwrap_or_default())
    }

    async fn handle(&mut self, message: &Value) -> Result<(), ToolError> {
        let session = &message["sessionId"];
        let params = &message["params"];
        match message["method"].as_str().unwrap_or_default() {
            "Fetch.requestPaused" => {
                self.last_request = Instant::now();
                let (method, mut answer) = self.site.answer(params["request"]["url"].as_str().unwrap_or_default());
                answer["requestId"] = params["requestId"].clone();
                self.send(session, method, answer).await?;
            }
            "Page.javascriptDialogOpening" => {
                self.send(session, "Page.handleJavaScriptDialog", json!({ "accept": false })).await?;
            }
            "Page.loadEventFired" => (self.is_loading, self.last_request) = (false, Instant::now()),
            method => {
                let error = error_in(method, params).map(|error| shorten(&format!("{error:.500}")));
                let error = error.filter(|error| self.errors.len() < MAX_ERRORS && !self.errors.contains(error));
                self.errors.extend(error);
            }
        }
        Ok(())
    }
}

fn error_in(method: &str, params: &Value) -> Option<String> {
    let text_of = |object: &Value| {
        let text = object["description"].as_str().or(object["value"].as_str()).unwrap_or_default();
        text.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ")
    };
    match method {
        "Runtime.exceptionThrown" => Some(format!("Uncaught {}", text_of(&params["exceptionDetails"]["exception"]))),
        "Runtime.consoleAPICalled" if params["type"] == "error" => {
            Some(params["args"].as_array()?.iter().map(text_of).collect::<Vec<_>>().join(" "))
        }
        "Log.entryAdded" if params["entry"]["level"] == "error" => {
            let text = params["entry"]["text"].as_str()?;
            let url = params["entry"]["url"].as_str().unwrap_or_default();
            // Requests that Helve blocked are reported separately, and the browser asks for an icon by itself.
            let is_the_pages = !text.contains("ERR_BLOCKED_BY_CLIENT") && !url.ends_with("/favicon.ico");
            is_the_pages.then(|| format!("{text} {url}"))
        }
        _ => None,
    }
}

fn ended() -> ToolError {
    ToolError::Failed(left_to_user("Chromium ended unexpectedly. Check that it starts, or set `browserPath`."))
}
