//! The browsers that are paired, and inviting another.

use anyhow::Result;
use helve_host::config::ServeConfig;

use super::Window;
use crate::protocol::{Invited, PairedDevices, RevokeDevice};

impl Window {
    pub(crate) async fn invite(&self) -> Result<Invited> {
        self.hub.invite(ServeConfig::default()).await
    }

    pub(crate) async fn list_devices(&self) -> PairedDevices {
        PairedDevices { url: self.hub.url().await, devices: self.hub.devices().list(), own: self.peer.device.clone() }
    }

    pub(crate) async fn revoke_device(&self, RevokeDevice { id }: RevokeDevice) -> Result<PairedDevices> {
        self.hub.devices().revoke(&id)?;
        Ok(self.list_devices().await)
    }

    /// A guest would lock itself out for good.
    pub(crate) async fn stop_serving(&self) -> Result<PairedDevices> {
        anyhow::ensure!(!self.peer.is_guest, "Stop it where it was started.");
        self.hub.stop_serving().await;
        Ok(self.list_devices().await)
    }
}
