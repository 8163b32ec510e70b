//! The interface of every back end: requests and events of the Debug Adapter Protocol.

use std::collections::HashMap;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_gate::ToolError;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::protocol::{Request, read};

pub(crate) const ENDED: &str = "The debugger has ended.";
const REQUEST_TIME: Duration = Duration::from_secs(10);

/// A response's body, or the debugger's error message.
pub type Pending = BoxFuture<'static, Result<Value, String>>;
pub(crate) type Events = mpsc::UnboundedReceiver<Event>;

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub body: Value,
}

impl Event {
    pub(crate) fn new(name: &str, body: impl Serialize) -> Self {
        Self { name: name.to_owned(), body: json!(body) }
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
    #[error("The debugger did not answer `{0}` in time.\nIf that goes on, use stop_debug_session.")]
    Silent(&'static str),
}

impl From<LinkError> for ToolError {
    fn from(error: LinkError) -> Self {
        Self::Failed(format!("{:.1000}", crate::secrets::mask(&error.to_string())))
    }
}

/// Has a time limit, since some adapters never answer a request that they do not know.
pub(crate) async fn ask<R: Request>(link: &dyn Link, request: R) -> Result<R::Response, LinkError> {
    let command = request.command();
    let answer = tokio::time::timeout(REQUEST_TIME, link.send(command, json!(request))).await;
    let answer = answer.map_err(|_| LinkError::Silent(command))?;
    answer.map(read).map_err(|message| LinkError::Refused(message.trim().to_owned()))
}

/// The numbered requests of one connection that await their answers.
#[derive(Default)]
pub(crate) struct PendingRequests(Mutex<Table>);

#[derive(Default)]
struct Table {
    last_number: u64,
    waiting: HashMap<u64, oneshot::Sender<Result<Value, String>>>,
    is_closed: bool,
}

impl PendingRequests {
    pub(crate) fn add(&self) -> (u64, Pending) {
        let mut table = self.0.lock();
        let (reply, answer) = oneshot::channel();
        table.last_number += 1;
        let number = table.last_number;
        if !table.is_closed {
            table.waiting.insert(number, reply);
        }
        (number, answer.map(|answer| answer.unwrap_or_else(|_| Err(ENDED.to_owned()))).boxed())
    }

    pub(crate) fn answer(&self, number: Option<u64>, answer: Result<Value, String>) {
        if let Some(reply) = number.and_then(|number| self.0.lock().waiting.remove(&number)) {
            let _ = reply.send(answer);
        }
    }

    pub(crate) fn close(&self) {
        *self.0.lock() = Table { is_closed: true, ..Table::default() };
    }
}
