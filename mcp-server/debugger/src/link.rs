//! What every back end looks like: requests and events of the Debug Adapter Protocol.

use std::collections::HashMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::ToolError;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

const REQUEST_TIME: Duration = Duration::from_secs(10);

/// A response's body, or the debugger's complaint.
pub type Pending = BoxFuture<'static, Result<Value, String>>;
pub(crate) type Events = mpsc::UnboundedReceiver<Event>;

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub body: Value,
}

impl Event {
    pub(crate) fn new(name: &str, body: Value) -> Self {
        Self { name: name.to_owned(), body }
    }
}

pub trait Link: Send + Sync {
    fn send(&self, command: &str, arguments: Value) -> Pending;
}

/// The editor's debug sessions, of which one at a time is followed. `docs/acp.md` lists what it is sent.
pub trait EditorDebugger: Link {
    /// Events go here from now on.
    fn listen(&self, events: mpsc::UnboundedSender<Event>);
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum LinkError {
    #[error("{0}")]
    Refused(String),
    #[error("The debugger did not answer `{0}` in time. If that goes on, use stop_debug_session.")]
    Silent(String),
}

impl From<LinkError> for ToolError {
    fn from(error: LinkError) -> Self {
        Self::Failed(format!("{:.1000}", crate::secrets::mask(&error.to_string())))
    }
}

/// With a time limit, since some adapters answer a request that they do not know with silence.
pub(crate) async fn ask(link: &dyn Link, command: &str, arguments: Value) -> Result<Value, LinkError> {
    match tokio::time::timeout(REQUEST_TIME, link.send(command, arguments)).await {
        Ok(answer) => answer.map_err(|complaint| LinkError::Refused(complaint.trim().to_owned())),
        Err(_) => Err(LinkError::Silent(command.to_owned())),
    }
}

/// The numbered requests of one connection that await their answers.
#[derive(Default)]
pub(crate) struct Unanswered(Mutex<Table>);

#[derive(Default)]
struct Table {
    last_number: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Value, String>>>,
    is_closed: bool,
}

impl Unanswered {
    pub(crate) fn add(&self) -> (u64, Pending) {
        let (mut table, (reply, answer)) = (self.0.lock(), oneshot::channel());
        table.last_number += 1;
        let number = table.last_number;
        if !table.is_closed {
            table.waiting.insert(number, reply);
        }
        (number, answer.map(|answer| answer.unwrap_or_else(|_| Err("The debugger has ended.".to_owned()))).boxed())
    }

    pub(crate) fn answer(&self, number: &Value, answer: Result<Value, String>) {
        if let Some(reply) = number.as_u64().and_then(|number| self.0.lock().waiting.remove(&number)) {
            let _ = reply.send(answer);
        }
    }

    pub(crate) fn close(&self) {
        *self.0.lock() = Table { is_closed: true, ..Table::default() };
    }
}

/// The items of a list that the debugger may have left out.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn line_number(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}
