//! The reply as an HTTP response. Dropping it, as when the client hangs up, cancels the request to the service.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use helve_providers::Effort;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::chat::Piece;
use crate::failure::{Failure, json_response};
use crate::format::Format;
use crate::models::Opened;
use crate::prompt::Prompt;
use crate::relay::Relay;

/// Clients compact and wait only for an HTTP status, so the stream starts once the service has taken the request. A
/// service that is still silent after this long is reading the prompt, and the client must not give up on it.
const HOLD_STATUS: Duration = Duration::from_secs(30);
const KEEP_ALIVE: Duration = Duration::from_secs(5);

pub(crate) async fn respond(
    mut format: impl Format,
    opened: Arc<Opened>,
    prompt: Prompt,
    effort: Option<Effort>,
    is_streamed: bool,
) -> Result<Response, Failure> {
    let (sender, mut pieces) = mpsc::channel(16);
    let (accepted, acceptance) = oneshot::channel();
    let relay = Relay { opened, prompt, effort, is_streamed, pieces: sender, accepted: Some(accepted) };
    let task = AbortOnDropHandle::new(tokio::spawn(relay.run()));
    if !is_streamed || timeout(HOLD_STATUS, acceptance).await.is_ok_and(|accepted| accepted.is_err()) {
        loop {
            match pieces.recv().await {
                Some(Piece::Failed(failure)) => return Err(failure),
                Some(end @ Piece::End(..)) => {
                    format.write(end);
                    return Ok(json_response(&format.whole()));
                }
                Some(piece) => drop(format.write(piece)),
                None => {
                    return Err(Failure::new(
                        StatusCode::INTERNAL_SERVER_ERROR,
                        "Helve failed through a bug. Please report it.",
                    ));
                }
            }
        }
    }
    let start = format.start();
    let rest = stream::unfold((format, pieces, task), |(mut format, mut pieces, task)| async move {
        let events = match timeout(KEEP_ALIVE, pieces.recv()).await {
            Ok(piece) => format.write(piece?),
            Err(_) => format.keep_alive(),
        };
        Some((events, (format, pieces, task)))
    });
    let body = Body::from_stream(stream::iter([start]).chain(rest).map(Ok::<_, Infallible>));
    Ok(([(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")], body).into_response())
}
