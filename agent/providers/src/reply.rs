//! A reply as it streams, in the same terms for every service.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::timeout;

use crate::ProviderError;
use crate::error::root_cause;
use crate::frames::{Frames, frames};
use crate::http::Http;
use crate::wire::Wire;

/// How long the usage figures may trail the end of a reply.
const USAGE_TIME: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    Text(String),
    Reasoning(String),
    /// Always the last.
    End(Finish, Option<Usage>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Complete,
    /// The service's length limit cut the reply short.
    Length,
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
    /// In the service's own word.
    pub(crate) finish_reason: Option<String>,
    pub(crate) usage: Option<Usage>,
    /// No more frames will follow.
    pub(crate) is_done: bool,
}

impl Decoded {
    pub(crate) fn push(&mut self, kind: fn(String) -> Chunk, text: Option<&str>) {
        self.chunks.extend(text.filter(|text| !text.is_empty()).map(|text| kind(text.to_owned())));
    }
}

/// Dropping it closes the connection, which stops the model.
pub struct ReplyStream {
    http: Arc<Http>,
    wire: Wire,
    frames: Frames,
    decoded: Decoded,
}

impl ReplyStream {
    pub(crate) async fn open(http: Arc<Http>, wire: Wire, response: reqwest::Response) -> Result<Self, ProviderError> {
        let frames = frames(response, wire == Wire::Ollama).await.map_err(|error| broke_off(&http, &error))?;
        Ok(Self { http, wire, frames, decoded: Decoded::default() })
    }

    pub async fn next(&mut self) -> Result<Chunk, ProviderError> {
        loop {
            if let Some(chunk) = self.decoded.chunks.pop_front() {
                return Ok(chunk);
            }
            if self.decoded.is_done {
                return Ok(Chunk::End(self.finish()?, self.decoded.usage));
            }
            match self.next_frame().await? {
                Some(frame) if frame.trim() != "[DONE]" => {
                    self.wire.decode(&self.http.parse(&frame)?, &mut self.decoded);
                }
                _ => self.decoded.is_done = true,
            }
        }
    }

    async fn next_frame(&mut self) -> Result<Option<String>, ProviderError> {
        if self.decoded.finish_reason.is_some() {
            return Ok(timeout(USAGE_TIME, self.frames.next()).await.ok().flatten().and_then(Result::ok));
        }
        let patience = self.http.provider.silence_limit();
        let frame = timeout(patience, self.frames.next()).await.map_err(|_| stalled(&self.http, patience))?;
        frame.transpose().map_err(|error| broke_off(&self.http, &error))
    }

    fn finish(&self) -> Result<Finish, ProviderError> {
        let Some(reason) = self.decoded.finish_reason.as_deref() else {
            return Err(self.http.broken("ended before it was finished, so nothing in it was run. Try again."));
        };
        match reason.to_ascii_lowercase().as_str() {
            "length" | "max_tokens" | "model_length" => Ok(Finish::Length),
            "error" | "content_filter" | "insufficient_system_resource" | "abort" => Err(self.http.broken(format!(
                "was stopped by the service ({reason}), so nothing in it was run. Try again, or reword the request."
            ))),
            _ => Ok(Finish::Complete),
        }
    }
}

pub(crate) fn stalled(http: &Http, patience: Duration) -> ProviderError {
    http.broken(format!("stalled: nothing came for {} s. Check the service, then try again.", patience.as_secs()))
}

fn broke_off(http: &Http, error: &std::io::Error) -> ProviderError {
    http.broken(format!("broke off ({}), so nothing in it was run. Try again.", root_cause(error)))
}
