//! A reply as it streams, in the same terms for every service.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use helve_http::root_cause;
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};

use crate::ProviderError;
use crate::frames::{Frames, frames};
use crate::http::{Http, MAX_JSON_BYTES};
use crate::wire::Wire;

/// How long the usage figures may trail the end of a reply.
const USAGE_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    Text(String),
    Reasoning(String),
    /// A call that the server took out of the text, with its arguments as JSON.
    Lifted {
        name: String,
        arguments: String,
    },
    /// Always the last.
    End(Finish, Option<Usage>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Complete,
    /// The service's length limit cut the reply short.
    Length,
    /// The server took something for a call, and failed to read it.
    GarbledCall,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub reply_tokens: u64,
}

/// What the frames so far have said.
#[derive(Default)]
pub(crate) struct Decoded {
    chunks: VecDeque<Chunk>,
    /// Each one's name and arguments so far.
    lifted: BTreeMap<u64, (String, String)>,
    /// Of text, reasoning and calls together.
    bytes: usize,
    /// In the service's own word.
    pub(crate) finish_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
    /// No more frames will follow.
    pub(crate) is_done: bool,
}

impl Decoded {
    pub(crate) fn push(&mut self, kind: fn(String) -> Chunk, text: Option<&str>) {
        self.bytes += text.map_or(0, str::len);
        self.chunks.extend(text.filter(|text| !text.is_empty()).map(|text| kind(text.to_owned())));
    }

    /// Adds a piece to the call at `index`. Its arguments come as pieces of JSON text, or as one object.
    pub(crate) fn lift(&mut self, index: u64, name: &Value, arguments: &Value) {
        let (known_name, known_arguments) = self.lifted.entry(index).or_default();
        let before = known_name.len() + known_arguments.len();
        if let Some(name) = name.as_str().filter(|name| name != known_name) {
            known_name.push_str(name);
        }
        match arguments {
            Value::Null => {}
            Value::String(piece) => known_arguments.push_str(piece),
            whole => known_arguments.push_str(&whole.to_string()),
        }
        self.bytes += 1 + known_name.len() + known_arguments.len() - before;
    }

    /// `calls` is a `tool_calls` list. One with no index is a new call.
    pub(crate) fn lift_all(&mut self, calls: &Value) {
        for call in calls.as_array().into_iter().flatten() {
            let is_new = call["function"]["name"].is_string();
            let next = self.lifted.last_key_value().map_or(0, |(last, _)| last.saturating_add(is_new.into()));
            self.lift(
                call["index"].as_u64().unwrap_or(next),
                &call["function"]["name"],
                &call["function"]["arguments"],
            );
        }
    }
}

/// Dropping it closes the connection, which stops the model.
pub struct ReplyStream {
    http: Arc<Http>,
    wire: Wire,
    frames: Frames,
    decoded: Decoded,
    /// Only output moves this. Comments and pings prove the connection, and not progress.
    last_output: Instant,
    pub(crate) turn_at_service: Option<OwnedSemaphorePermit>,
}

impl ReplyStream {
    pub(crate) async fn open(http: Arc<Http>, wire: Wire, response: reqwest::Response) -> Result<Self, ProviderError> {
        let frames = frames(response, wire == Wire::Ollama).await.map_err(|error| broke_off(&http, &error))?;
        Ok(Self { frames, ..Self::empty(http, wire, Decoded::default()) })
    }

    /// Stands for a reply that the server refused to give because of a call in it.
    pub(crate) fn garbled(http: Arc<Http>, wire: Wire) -> Self {
        Self::empty(http, wire, Decoded { finish_reason: Some(GARBLED.to_owned()), ..Decoded::default() })
    }

    fn empty(http: Arc<Http>, wire: Wire, decoded: Decoded) -> Self {
        Self {
            http,
            wire,
            frames: futures::stream::empty().boxed(),
            decoded,
            last_output: Instant::now(),
            turn_at_service: None,
        }
    }

    pub async fn next(&mut self) -> Result<Chunk, ProviderError> {
        loop {
            if let Some(chunk) = self.decoded.chunks.pop_front() {
                return Ok(chunk);
            }
            if self.decoded.is_done {
                let end = Chunk::End(self.finish()?, self.decoded.usage);
                return Ok(self
                    .decoded
                    .lifted
                    .pop_first()
                    .map_or(end, |(_, (name, arguments))| Chunk::Lifted { name, arguments }));
            }
            match self.next_frame().await? {
                Some(frame) if frame.trim() != "[DONE]" => self.decode(&frame)?,
                _ => self.decoded.is_done = true,
            }
        }
    }

    fn decode(&mut self, frame: &str) -> Result<(), ProviderError> {
        let before = self.decoded.bytes;
        match self.http.parse(frame) {
            Ok(frame) => self.wire.decode(&frame, &mut self.decoded),
            Err(error) if error.is_garbled_call() => {
                (self.decoded.finish_reason, self.decoded.is_done) = (Some(GARBLED.to_owned()), true);
            }
            Err(error) => return Err(error),
        }
        if self.decoded.bytes > MAX_JSON_BYTES / 2 {
            return Err(self.http.broken("passed 8 MiB without ending, so nothing in it was run. Try another model."));
        }
        if self.decoded.bytes > before {
            self.last_output = Instant::now();
        }
        Ok(())
    }

    async fn next_frame(&mut self) -> Result<Option<String>, ProviderError> {
        if self.decoded.finish_reason.is_some() {
            return Ok(timeout(USAGE_TIME, self.frames.next()).await.ok().flatten().and_then(Result::ok));
        }
        let patience = self.http.provider.silence_limit(self.decoded.bytes > 0);
        let frame = timeout_at(self.last_output + patience, self.frames.next())
            .await
            .map_err(|_| stalled(&self.http, patience))?;
        frame.transpose().map_err(|error| broke_off(&self.http, &error))
    }

    fn finish(&self) -> Result<Finish, ProviderError> {
        let Some(reason) = self.decoded.finish_reason.as_deref() else {
            return Err(self.http.broken("ended before it was finished, so nothing in it was run. Try again."));
        };
        match reason.to_ascii_lowercase().as_str() {
            "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => Ok(Finish::Length),
            "error" | "content_filter" | "refusal" | "insufficient_system_resource" | "abort" => {
                Err(self.http.broken(format!(
                    "was stopped by the service ({reason}), so nothing in it was run. Try again, or reword the request."
                )))
            }
            reason if reason.contains(GARBLED) => Ok(Finish::GarbledCall),
            _ => Ok(Finish::Complete),
        }
    }
}

/// Gemini's finish reason, which we also use for the errors by which other servers say the same.
const GARBLED: &str = "malformed_function_call";

pub(crate) fn stalled(http: &Http, patience: Duration) -> ProviderError {
    let seconds = patience.as_secs();
    http.broken(format!(
        "stalled: nothing came for {seconds} s. Check the service, or raise the provider's `stallSeconds`."
    ))
}

fn broke_off(http: &Http, error: &std::io::Error) -> ProviderError {
    http.broken(format!("broke off ({}), so nothing in it was run. Try again.", root_cause(error)))
}
