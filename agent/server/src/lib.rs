//! `helve serve`: the panel's files, pairing, and a WebSocket for those who are let in.
//!
//! It does not know what the messages mean. Each [`Connection`] is handed to the caller.

mod access;
mod address;
mod devices;
mod invitation;
mod page;
mod routes;
mod socket;

use std::sync::Arc;

use anyhow::Result;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::AbortOnDropHandle;

use crate::access::Access;
use crate::address::Bound;
pub use crate::address::{Address, parse_public_url};
pub use crate::devices::{Device, Devices};
pub use crate::invitation::Invitation;
use crate::routes::Site;
pub use crate::socket::Connection;

/// Serves until it is stopped or dropped, which closes its connections.
pub struct Server {
    url: url::Url,
    warning: Option<String>,
    access: Arc<Access>,
    task: AbortOnDropHandle<()>,
    _closes_sockets: DropGuard,
}

impl Server {
    /// `token` lets scripts in.
    pub async fn start(
        address: &Address,
        devices: Devices,
        token: Option<String>,
        on_connection: impl Fn(Connection) + Send + Sync + 'static,
    ) -> Result<Self> {
        let Bound { listener, own, url, warning } = address.bind().await?;
        let access = Arc::new(Access::new(devices, token));
        let stop = CancellationToken::new();
        let site = Site::new(own, Arc::clone(&access), Box::new(on_connection), stop.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(helve_listener::serve(listener, site.router())));
        Ok(Self { url, warning, access, task, _closes_sockets: stop.drop_guard() })
    }

    /// Where a paired browser finds it.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// Set if others on the network could read the traffic.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// The last one stops working.
    pub fn invite(&self) -> Invitation {
        Invitation::new(&self.url, &self.access.invite())
    }

    /// Returns once the port is free.
    pub async fn stop(self) {
        self.task.abort();
        let _ = self.task.await;
    }
}
