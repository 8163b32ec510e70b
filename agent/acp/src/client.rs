//! The way back to the editor.

use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::{JsonRpcNotification, JsonRpcRequest, UntypedMessage, is_incoming_transport_closed};

use crate::protocol::Method;

#[derive(Clone)]
pub(crate) struct Client(ConnectionTo<agent_client_protocol::Client>);

impl Client {
    pub(crate) fn new(connection: ConnectionTo<agent_client_protocol::Client>) -> Self {
        Self(connection)
    }

    /// An editor that has gone has also closed stdin, which ends the process.
    pub(crate) fn notify(&self, notification: impl JsonRpcNotification) {
        let _ = self.0.send_notification(notification);
    }

    /// `None` if the editor gives no usable answer. Dropping the future cancels the request.
    pub(crate) async fn request<R: JsonRpcRequest>(&self, request: R) -> Option<R::Response> {
        match self.0.send_request(request).block_task().await {
            // The turn is about to be stopped, and must not go on as if the user had said no.
            Err(error) if is_incoming_transport_closed(&error) => std::future::pending().await,
            answer => answer.ok(),
        }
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
        serde_json::from_value(self.request(request).await?).ok()
    }
}
