//! One viewer's WebSocket. It is closed if the viewer falls far behind, goes silent or is revoked.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures::stream::{BoxStream, SplitSink, SplitStream};
use futures::{Sink, SinkExt, StreamExt, future};
use tokio::sync::mpsc;
use tokio::time::{interval, timeout};
use tokio_util::sync::CancellationToken;

use crate::access::Visitor;
use crate::devices::Device;

/// Room for a message with its images, or for the largest file that can be edited.
pub(crate) const MAX_MESSAGE_BYTES: usize = 32 << 20;
/// A viewer that is cut off loses nothing, since it gets the whole chat when it comes back.
const MAX_BACKLOG_BYTES: usize = 64 << 20;
const PING_INTERVAL: Duration = Duration::from_secs(20);
const SILENCE_LIMIT: Duration = Duration::from_mins(2);
const REVOCATION_CHECK: Duration = Duration::from_millis(500);
const CLOSING_TIME: Duration = Duration::from_secs(1);
const REVOKED: (u16, &str) = (close_code::POLICY, "This device has been revoked.");

/// A viewer that has been let in. Each text is one message.
pub struct Connection {
    /// How other viewers are told of it.
    pub name: String,
    /// The id of its device. A script has none.
    pub device: Option<String>,
    pub incoming: BoxStream<'static, io::Result<String>>,
    /// It never waits.
    pub outgoing: Pin<Box<dyn Sink<String, Error = io::Error> + Send>>,
}

pub(crate) async fn relay(
    socket: WebSocket,
    visitor: &Visitor,
    hand_over: impl Fn(Connection),
    stop: &CancellationToken,
) {
    let (mut writer, reader) = socket.split();
    let (to_agent, mut from_viewer) = mpsc::channel(1);
    let (to_viewer, from_agent) = mpsc::unbounded_channel();
    let backlog = Arc::new(Backlog::default());
    let counted = Arc::clone(&backlog);
    let outgoing = futures::sink::unfold((), move |(), text: String| {
        counted.add(text.len());
        future::ready(to_viewer.send(text).map_err(|_| io::ErrorKind::BrokenPipe.into()))
    });
    let device = if let Visitor::Device(device) = visitor { Some(device) } else { None };
    hand_over(Connection {
        name: device.map_or("a script", |device| &device.name).to_owned(),
        device: device.map(|device| device.id.clone()),
        incoming: futures::stream::poll_fn(move |context| from_viewer.poll_recv(context)).map(Ok).boxed(),
        outgoing: Box::pin(outgoing),
    });

    let is_welcome = || device.is_none_or(Device::is_paired);
    let revoked = async {
        let mut checks = interval(REVOCATION_CHECK);
        while is_welcome() {
            checks.tick().await;
        }
    };
    let (code, reason) = tokio::select! {
        ending = read(reader, to_agent, is_welcome) => ending,
        () = write(&mut writer, from_agent, &backlog) => (close_code::NORMAL, ""),
        () = backlog.overflowed.cancelled() => (close_code::AGAIN, "This viewer is too far behind. Connect again."),
        () = revoked => REVOKED,
        () = stop.cancelled() => (close_code::AWAY, "Helve has stopped serving."),
    };
    let _ = timeout(CLOSING_TIME, writer.send(Message::Close(Some(CloseFrame { code, reason: reason.into() })))).await;
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    overflowed: CancellationToken,
}

impl Backlog {
    /// One message alone may be of any size, or the viewer could never get it.
    fn add(&self, bytes: usize) {
        if self.bytes.fetch_add(bytes, Ordering::Relaxed) > MAX_BACKLOG_BYTES {
            self.overflowed.cancel();
        }
    }
}

/// Returns the code and the reason to close with.
async fn read(
    mut reader: SplitStream<WebSocket>,
    to_agent: mpsc::Sender<String>,
    is_welcome: impl Fn() -> bool,
) -> (u16, &'static str) {
    loop {
        match timeout(SILENCE_LIMIT, reader.next()).await {
            Ok(Some(Ok(Message::Text(_)))) if !is_welcome() => return REVOKED,
            Ok(Some(Ok(Message::Text(text)))) if to_agent.send(text.as_str().to_owned()).await.is_ok() => {}
            Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => {}
            Ok(Some(Ok(Message::Binary(_)))) => return (close_code::UNSUPPORTED, "Send each message as text."),
            Ok(Some(Err(_))) => return (close_code::SIZE, "The message is broken, or over 32 MiB."),
            _ => return (close_code::NORMAL, ""),
        }
    }
}

async fn write(
    writer: &mut SplitSink<WebSocket, Message>,
    mut from_agent: mpsc::UnboundedReceiver<String>,
    backlog: &Backlog,
) {
    let mut pings = tokio::time::interval_at(tokio::time::Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let message = tokio::select! {
            _ = pings.tick() => Message::Ping(Vec::new().into()),
            text = from_agent.recv() => {
                let Some(text) = text else { return };
                backlog.bytes.fetch_sub(text.len(), Ordering::Relaxed);
                Message::text(text)
            }
        };
        if writer.send(message).await.is_err() {
            return;
        }
    }
}
