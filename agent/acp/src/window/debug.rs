//! The editor's debug sessions, as a back end for the debugger tools.

use futures::FutureExt;
use helve_debugger::{EditorDebugger, Event, Link, Pending};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::client::Client;
use crate::protocol::{DebugEvent, DebugRequest, DebugResponse};

pub(crate) struct DebugBridge {
    client: Client,
    listener: Mutex<Option<mpsc::UnboundedSender<Event>>>,
}

impl DebugBridge {
    pub(super) fn new(client: &Client) -> Self {
        Self { client: client.clone(), listener: Mutex::default() }
    }

    pub(crate) fn receive(&self, DebugEvent { event, body }: DebugEvent) {
        self.listener.lock().as_ref().map(|listener| listener.send(Event { name: event, body }));
    }
}

impl Link for DebugBridge {
    /// An editor that does not know the method has no debuggers, and no session to join.
    fn send(&self, command: &str, arguments: Value) -> Pending {
        let client = self.client.clone();
        let request = DebugRequest { command: command.to_owned(), arguments };
        async move {
            let DebugResponse { body, error } = client.ask(request).await.unwrap_or_default();
            error.map_or(Ok(body), Err)
        }
        .boxed()
    }
}

impl EditorDebugger for DebugBridge {
    fn listen(&self, events: mpsc::UnboundedSender<Event>) {
        *self.listener.lock() = Some(events);
    }
}
