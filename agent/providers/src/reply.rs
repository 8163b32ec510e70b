//! A reply as it streams, in the same terms for every service.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use helve_http::root_cause;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, timeout, timeout_at};

use crate::ProviderError;
use crate::api::Decoder;
use crate::assembly::{Assembly, Chunk};
use crate::finish::{Finish, GARBLED};
use crate::frame::Frame;
use crate::framing::{DONE, Frames, frames};
use crate::http::{Http, MAX_JSON_BYTES};
use crate::wire::Wire;

/// How long to read on after the model starts to invent a result. What follows may show that it was only a file's
/// text, or reasoning.
const AFTER_INVENTED_RESULT: Duration = Duration::from_millis(250);

/// How long the usage figures may trail the end of a reply.
const USAGE_TIME: Duration = Duration::from_secs(2);

/// Dropping it closes the connection, which stops the model.
pub struct ReplyStream {
    http: Arc<Http>,
    wire: Wire,
    decoder: Decoder,
    frames: Frames,
    reply: Assembly,
    has_closed: bool,
    /// Comments and pings do not update this, unless the model has said that it is thinking.
    last_output: Instant,
    pub(crate) request_slot: Option<OwnedSemaphorePermit>,
    /// Set while the model is inventing a result.
    deadline: Option<Instant>,
}

impl ReplyStream {
    pub(crate) async fn open(http: Arc<Http>, wire: Wire, response: reqwest::Response) -> Result<Self, ProviderError> {
        let frames = frames(response, wire == Wire::Ollama).await.map_err(|error| broke_off(&http, &error))?;
        Ok(Self::new(http, wire, frames))
    }

    /// An empty reply that ends as [`Finish::GarbledCall`], for a server that failed the request over a call.
    pub(crate) fn garbled(http: Arc<Http>, wire: Wire) -> Self {
        let mut stream = Self::new(http, wire, futures::stream::empty().boxed());
        stream.reply.add(last_frame(GARBLED));
        stream
    }

    fn new(http: Arc<Http>, wire: Wire, frames: Frames) -> Self {
        Self {
            http,
            wire,
            decoder: Decoder::new(wire),
            frames,
            reply: Assembly::default(),
            has_closed: false,
            deadline: None,
            last_output: Instant::now(),
            request_slot: None,
        }
    }

    /// Waits for the first chunk. Until then nothing has been shown, so a failure can be tried again.
    pub(crate) async fn begin(mut self) -> Result<Self, ProviderError> {
        let first = self.next().await?;
        self.reply.chunks.push_front(first);
        Ok(self)
    }

    /// Like [`Self::next`], but ends the reply once the model has been inventing a result for a moment. Its calls are
    /// whole by then.
    pub async fn next_unless(&mut self, is_inventing: bool) -> Result<Chunk, ProviderError> {
        self.deadline = is_inventing.then(|| self.deadline.unwrap_or_else(|| Instant::now() + AFTER_INVENTED_RESULT));
        let Some(deadline) = self.deadline else { return self.next().await };
        let next = timeout_at(deadline, self.next()).await.ok();
        next.filter(|next| next.is_err() || Instant::now() < deadline).unwrap_or(Ok(Chunk::End(Finish::Complete, None)))
    }

    pub async fn next(&mut self) -> Result<Chunk, ProviderError> {
        loop {
            if let Some(chunk) = self.reply.chunks.pop_front() {
                return Ok(chunk);
            }
            if self.reply.is_done || self.has_closed {
                let end = Chunk::End(self.finish()?, self.reply.usage);
                let call = self.reply.calls.pop_first();
                return Ok(call.map_or(end, |(_, (name, arguments))| Chunk::Lifted { name, arguments }));
            }
            match self.next_frame().await? {
                Some(frame) if frame.trim() == DONE => self.reply.is_done = true,
                Some(frame) => self.decode(&frame)?,
                None => self.has_closed = true,
            }
        }
    }

    fn decode(&mut self, frame: &str) -> Result<(), ProviderError> {
        let before = self.reply.bytes();
        let frame = match self.http.parse(frame) {
            Ok(frame) => self.decoder.decode(&frame),
            Err(error) if error.is_garbled_call(self.wire) => last_frame(GARBLED),
            Err(error) if error.mentions(&["token repeat limit"]) => last_frame("length"),
            Err(error) => return Err(error),
        };
        let is_thinking = frame.is_thinking;
        self.reply.add(frame);
        if self.reply.bytes() > MAX_JSON_BYTES / 2 {
            return Err(self.http.broken("passed 8 MiB without ending, so nothing in it was run. Try another model."));
        }
        if is_thinking || self.reply.bytes() > before {
            self.last_output = Instant::now();
        }
        Ok(())
    }

    async fn next_frame(&mut self) -> Result<Option<String>, ProviderError> {
        if self.reply.finish_reason.is_some() {
            return Ok(timeout(USAGE_TIME, self.frames.next()).await.ok().flatten().and_then(Result::ok));
        }
        let time_limit = self.http.provider.silence_limit(self.reply.bytes() > 0);
        let frame = timeout_at(self.last_output + time_limit, self.frames.next())
            .await
            .map_err(|_| stalled(&self.http, time_limit))?;
        frame.transpose().map_err(|error| broke_off(&self.http, &error))
    }

    fn finish(&self) -> Result<Finish, ProviderError> {
        if let Some(reason) = self.reply.refusal() {
            let provider = self.http.provider.name.clone();
            return Err(ProviderError::Declined { provider, reason: self.http.quote(reason) });
        }
        match self.reply.finish_reason.as_deref() {
            Some(reason) => Finish::of(reason).ok_or_else(|| {
                self.http.broken(format!(
                    "was stopped by the service ({reason:.100}), so nothing in it was run. Try again, or reword the \
                     request."
                ))
            }),
            // Some gateways give no finish reason. Others report a failure with an empty stream.
            None if self.reply.is_done && self.reply.bytes() > 0 => Ok(Finish::Complete),
            // This is how an older Ollama stops a model that repeats one token.
            None if self.wire == Wire::Ollama && self.reply.bytes() > 0 => Ok(Finish::Length),
            None => Err(interrupted(&self.http, "ended before it was finished".to_owned())),
        }
    }
}

fn last_frame(reason: &str) -> Frame {
    Frame { finish_reason: Some(reason.to_owned()), is_last: true, ..Frame::default() }
}

pub(crate) fn stalled(http: &Http, time_limit: Duration) -> ProviderError {
    let seconds = time_limit.as_secs();
    http.broken(format!(
        "stalled: nothing came for {seconds} s. Check the service, or raise the provider's `stallSeconds`."
    ))
}

fn broke_off(http: &Http, error: &std::io::Error) -> ProviderError {
    interrupted(http, format!("broke off ({})", root_cause(error)))
}

fn interrupted(http: &Http, problem: String) -> ProviderError {
    ProviderError::Interrupted { provider: http.provider.name.clone(), problem }
}
