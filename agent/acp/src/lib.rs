//! The agent over the Agent Client Protocol, version 1: on stdio for an editor, and on a WebSocket for each guest.
//!
//! Any client gets the standard methods. One that sends `_helve/configure` becomes a [`window`]: it gets Helve's own
//! events and approvals in place of the standard ones. On stdio it can also lend its settings, buffers and diagnostics.

mod agent;
mod chat;
mod client;
mod connection;
mod handover;
mod hub;
mod prompt;
mod protocol;
mod router;
mod servers;
mod standard;
mod window;

use std::sync::Arc;

use agent_client_protocol::{Lines, Stdio};
use helve_server::Connection;

use crate::client::Peer;
pub use crate::hub::{Hub, Launch};
pub use crate::protocol::{Invited, extension_schema};

/// The hub serves nobody until [`Hub::invite`] is called.
pub fn open_hub(launch: Launch) -> Arc<Hub> {
    Hub::new(launch, |hub, Connection { name, device, incoming, outgoing }| {
        tokio::spawn(connection::run(
            hub,
            Peer { name, device, is_guest: true },
            Lines::new(outgoing, incoming),
            std::future::pending(),
        ));
    })
}

/// Serves until stdin closes or `interrupted` ends, and then waits until every conversation is saved.
pub async fn serve_stdio(launch: Launch, interrupted: impl Future<Output = ()>) -> anyhow::Result<()> {
    let editor = Peer { name: "the editor".to_owned(), device: None, is_guest: false };
    let served = connection::run(open_hub(launch), editor, Stdio::new(), interrupted).await;
    served.map_err(|error| anyhow::anyhow!("The connection with the editor failed: {error}"))
}
