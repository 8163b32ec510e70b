//! Noticing that the list of tools has changed, whoever changed it.

use std::sync::Arc;
use std::time::Duration;

use helve_gate::Gate;
use helve_workspace::Digest;
use tokio::sync::Notify;

/// For what another process or an editor saves.
const POLLING_INTERVAL: Duration = Duration::from_secs(1);

/// One client's.
pub(crate) struct Changes {
    gate: Gate,
    /// Told of writes through this endpoint, which need not wait for the next look.
    writes: Arc<Notify>,
    seen: Vec<Digest>,
}

impl Changes {
    pub(crate) fn from_now(gate: Gate, writes: Arc<Notify>) -> Self {
        Self { seen: gate.registry().stamp(), gate, writes }
    }

    /// Returns after a while in any case, so that the caller can see whether its client is still there.
    pub(crate) async fn look(&mut self) -> bool {
        let _ = tokio::time::timeout(POLLING_INTERVAL, self.writes.notified()).await;
        let now = self.gate.registry().stamp();
        std::mem::replace(&mut self.seen, now) != self.seen
    }
}
