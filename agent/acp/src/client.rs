//! The way back to a client.

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::{JsonRpcNotification, JsonRpcRequest, UntypedMessage, is_incoming_transport_closed};

use crate::protocol::Method;

/// Who a client is.
pub(crate) struct Peer {
    pub(crate) name: String,
    pub(crate) device: Option<String>,
    /// It came over a WebSocket, and may come and go. Otherwise it is the editor that started the process.
    pub(crate) is_guest: bool,
}

#[derive(Clone)]
pub(crate) struct Client {
    connection: ConnectionTo<agent_client_protocol::Client>,
    is_guest: bool,
}

impl Client {
    pub(crate) fn new(connection: ConnectionTo<agent_client_protocol::Client>, is_guest: bool) -> Self {
        Self { connection, is_guest }
    }

    /// If the client has gone, its connection is about to end.
    pub(crate) fn notify(&self, notification: impl JsonRpcNotification) {
        let _ = self.connection.send_notification(notification);
    }

    /// `None` if the editor gives no usable answer. Dropping the future cancels the request.
    pub(crate) async fn request<R: JsonRpcRequest>(&self, request: R) -> Option<R::Response> {
        match self.connection.send_request(request).block_task().await {
            // The turn is about to be stopped, and must not go on as if the user had said no.
            Err(error) if is_incoming_transport_closed(&error) => std::future::pending().await,
            Err(_) => self.no_answer().await,
            Ok(answer) => Some(answer),
        }
    }

    /// A guest that cannot answer leaves the question to whoever can, so for it this never returns.
    pub(crate) async fn no_answer<T>(&self) -> Option<T> {
        if self.is_guest { std::future::pending().await } else { None }
    }

    pub(crate) fn tell<M: Method + serde::Serialize>(&self, params: &M) {
        if let Ok(message) = UntypedMessage::new(M::NAME, params) {
            self.notify(message);
        }
    }

    pub(crate) async fn ask<M>(&self, params: M) -> Option<M::Result>
    where
        M: Method<Result: serde::de::DeserializeOwned> + serde::Serialize,
    {
        let request = UntypedMessage::new(M::NAME, params).ok()?;
        match serde_json::from_value(self.request(request).await?) {
            Ok(answer) => Some(answer),
            Err(_) => self.no_answer().await,
        }
    }
}
