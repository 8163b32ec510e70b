//! The agent over the Agent Client Protocol, version 1, on stdio.
//!
//! Any editor gets the standard methods. One that sends `_helve/configure` becomes a [`window`]: it gets Helve's own
//! events and approvals in place of the standard ones, and can lend its settings, its buffers and its diagnostics.

mod agent;
mod chat;
mod client;
mod handover;
mod launch;
mod prompt;
mod protocol;
mod router;
mod servers;
mod standard;
mod window;

use std::sync::Arc;

use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{Stdio, UntypedMessage, on_receive_notification, on_receive_request};
use futures::FutureExt;

use crate::agent::Agent;
use crate::client::Client;
pub use crate::launch::Launch;
pub use crate::protocol::extension_schema;

/// Serves until stdin closes or `interrupted` ends, and then waits until every conversation is saved.
pub async fn serve(launch: Launch, interrupted: impl Future<Output = ()>) -> anyhow::Result<()> {
    let agent = Arc::new(Agent::new(launch));
    let for_requests = Arc::clone(&agent);
    let for_notifications = Arc::clone(&agent);
    let serving = agent_client_protocol::Agent
        .v1()
        .name("helve")
        .on_receive_request(
            async move |request: UntypedMessage, responder: Responder, connection: ConnectionTo<_>| {
                let answering = router::answer(Arc::clone(&for_requests), Client::new(connection), request, responder);
                // Its first steps run here, so that requests take effect in the order in which they came.
                let mut answering = answering.boxed();
                if (&mut answering).now_or_never().is_none() {
                    tokio::spawn(answering);
                }
                Ok(())
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |notification: UntypedMessage, _| {
                router::handle_notification(&for_notifications, notification);
                Ok(())
            },
            on_receive_notification!(),
        )
        .connect_to(Stdio::new());
    let served = tokio::select! {
        served = serving => served,
        () = interrupted => Ok(()),
    };
    agent.close_all().await;
    served.map_err(|error| anyhow::anyhow!("The connection with the editor failed: {error}"))
}
