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

/// How long the usage figures may trail the end of a reply.
const USAGE_TIME: Duration = Duration::from_secs(2);

/// Dropping it closes the connection, which stops the model.
pub struct ReplyStream {
    http: Arc<Http>,
    decoder: Decoder,
    frames: Frames,
    reply: Assembly,
    has_closed: bool,
    /// Only output updates this. Comments and pings show that the connection is alive, not that the model is working.
    last_output: Instant,
    pub(crate) request_slot: Option<OwnedSemaphorePermit>,
}

impl ReplyStream {
    pub(crate) async fn open(http: Arc<Http>, wire: Wire, response: reqwest::Response) -> Result<Self, ProviderError> {
        let frames = frames(response, wire == Wire::Ollama).await.map_err(|error| broke_off(&http, &error))?;
        Ok(Self::new(http, wire, frames))
    }

    /// An empty reply that ends as [`Finish::GarbledCall`], for a server that failed the request over a call.
    pub(crate) fn garbled(http: Arc<Http>, wire: Wire) -> Self {
        let mut stream = Self::new(http, wire, futures::stream::empty().boxed());
        stream.reply.add(garbled_frame());
        stream
    }

    fn new(http: Arc<Http>, wire: Wire, frames: Frames) -> Self {
        Self {
            http,
            decoder: Decoder::new(wire),
            frames,
            reply: Assembly::default(),
            has_closed: false,
            last_output: Instant::now(),
            request_slot: None,
        }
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
        self.reply.add(match self.http.parse(frame) {
            Ok(frame) => self.decoder.decode(&frame),
            Err(error) if error.is_garbled_call() => garbled_frame(),
            Err(error) => return Err(error),
        });
        if self.reply.bytes() > MAX_JSON_BYTES / 2 {
            return Err(self.http.broken("passed 8 MiB without ending, so nothing in it was run. Try another model."));
        }
        if self.reply.bytes() > before {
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
        match self.reply.finish_reason.as_deref() {
            Some(reason) => Finish::of(reason).ok_or_else(|| {
                self.http.broken(format!(
                    "was stopped by the service ({reason:.100}), so nothing in it was run. Try again, or reword the \
                     request."
                ))
            }),
            // Some gateways give no finish reason. Others report a failure with an empty stream.
            None if self.reply.is_done && self.reply.bytes() > 0 => Ok(Finish::Complete),
            None => Err(self.http.broken("ended before it was finished, so nothing in it was run. Try again.")),
        }
    }
}

fn garbled_frame() -> Frame {
    Frame { finish_reason: Some(GARBLED.to_owned()), is_last: true, ..Frame::default() }
}

pub(crate) fn stalled(http: &Http, time_limit: Duration) -> ProviderError {
    let seconds = time_limit.as_secs();
    http.broken(format!(
        "stalled: nothing came for {seconds} s. Check the service, or raise the provider's `stallSeconds`."
    ))
}

fn broke_off(http: &Http, error: &std::io::Error) -> ProviderError {
    http.broken(format!("broke off ({}), so nothing in it was run. Try again.", root_cause(error)))
}
