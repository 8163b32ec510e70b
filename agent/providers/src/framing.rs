//! Splits a response into its JSON texts, whether it is server-sent events, JSON lines or a single body.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt, future};
use serde_json::{Value, json};
use sse_stream::{Sse, SseByteStream};
use tokio_util::bytes::Bytes;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::error_body::BodyError;
use crate::http::MAX_JSON_BYTES;

/// The frame that marks the end of a reply.
pub(crate) const DONE: &str = "[DONE]";

pub(crate) type Frames = BoxStream<'static, io::Result<String>>;

/// The first byte decides the framing, since gateways often send the wrong content type.
pub(crate) async fn frames(response: reqwest::Response, has_json_lines: bool) -> io::Result<Frames> {
    let unframed = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&unframed);
    let mut body = response
        .bytes_stream()
        .map(move |chunk| {
            let chunk = chunk.map_err(|error| io::Error::other(error.without_url()))?;
            if counted.fetch_add(chunk.len(), Ordering::Relaxed) > MAX_JSON_BYTES {
                return Err(io::Error::other("one part of it is over 16 MiB"));
            }
            Ok(chunk)
        })
        .try_skip_while(|chunk| future::ok(chunk.trim_ascii().is_empty()))
        .boxed();

    let start = body.try_next().await?.unwrap_or_default();
    let first = start.trim_ascii_start().first().copied();
    let body = stream::once(future::ok(start)).chain(body);
    let frames = match first {
        Some(b'{') if has_json_lines => {
            FramedRead::new(StreamReader::new(body), LinesCodec::new()).map_err(io::Error::other).boxed()
        }
        Some(b'{' | b'[' | b'<') => {
            let whole: Vec<u8> = body.map_ok(Vec::from).try_concat().await?;
            // A JSON body that parses is complete, even without a finish reason.
            stream::iter([String::from_utf8_lossy(&whole).into_owned(), DONE.to_owned()].map(Ok)).boxed()
        }
        _ => {
            // Some servers close without the blank line that ends their last event.
            let body = body.chain(stream::once(future::ok(Bytes::from_static(b"\n\n"))));
            SseByteStream::new(body)
                .map_err(io::Error::other)
                .try_filter_map(|event| future::ok(text_of(event)))
                .boxed()
        }
    };
    Ok(frames
        .inspect(move |_| unframed.store(0, Ordering::Relaxed))
        .try_filter(|frame| future::ready(!frame.trim().is_empty()))
        .boxed())
}

/// Some gateways report a failure only in the event's name, and still end with [`DONE`].
fn text_of(event: Sse) -> Option<String> {
    let data = event.data?;
    if event.event.as_deref() != Some("error") {
        return Some(data);
    }
    let error = serde_json::from_str(&data).unwrap_or(Value::String(data));
    Some(if BodyError::find(&error).is_some() { error } else { json!({ "error": error }) }.to_string())
}
