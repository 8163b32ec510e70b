//! One client's messages, from its first to its last.

use std::sync::Arc;

use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{ConnectTo, Error, UntypedMessage, on_receive_notification, on_receive_request};
use futures::FutureExt;

use crate::agent::Agent;
use crate::client::{Client, Peer};
use crate::hub::Hub;
use crate::router;

/// A guest's chats go on without it. When the editor goes, they all end.
pub(crate) async fn run(
    hub: Arc<Hub>,
    peer: Peer,
    transport: impl ConnectTo<agent_client_protocol::Agent> + 'static,
    interrupted: impl Future<Output = ()>,
) -> Result<(), Error> {
    let is_guest = peer.is_guest;
    let agent = Arc::new(Agent::new(Arc::clone(&hub), peer));
    let for_requests = Arc::clone(&agent);
    let for_notifications = Arc::clone(&agent);
    let serving = agent_client_protocol::Agent
        .v1()
        .name("helve")
        .on_receive_request(
            async move |request: UntypedMessage, responder: Responder, connection: ConnectionTo<_>| {
                let client = Client::new(connection, is_guest);
                // Its first steps run here, so that requests take effect in the order in which they came.
                let mut answering = router::answer(Arc::clone(&for_requests), client, request, responder).boxed();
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
        .connect_to(transport);
    let served = tokio::select! {
        served = serving => served,
        () = interrupted => Ok(()),
    };
    if !is_guest {
        hub.close().await;
    }
    agent.disconnect();
    served
}
