//! Noticing that the list of tools has changed, whoever changed it.

use std::sync::Arc;
use std::time::Duration;

use helve_gate::Gate;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

/// For changes that another process or an editor makes.
const POLLING_INTERVAL: Duration = Duration::from_secs(1);

/// One task polls for all clients, and only while there are any.
#[derive(Default)]
pub(crate) struct Changes {
    watcher: Mutex<Option<watch::Sender<()>>>,
    /// Notified after a write through this endpoint, so that its change is seen before the next poll.
    pub(crate) writes: Notify,
}

impl Changes {
    pub(crate) fn subscribe(self: &Arc<Self>, gate: &Gate) -> watch::Receiver<()> {
        let start = || {
            tokio::spawn(Arc::clone(self).watch(gate.clone(), gate.registry().stamp()));
            watch::Sender::new(())
        };
        self.watcher.lock().get_or_insert_with(start).subscribe()
    }

    async fn watch(self: Arc<Self>, gate: Gate, mut seen: Vec<helve_workspace::Digest>) {
        loop {
            let _ = tokio::time::timeout(POLLING_INTERVAL, self.writes.notified()).await;
            let mut watcher = self.watcher.lock();
            watcher.take_if(|sender| sender.is_closed());
            let Some(sender) = &*watcher else { return };
            if std::mem::replace(&mut seen, gate.registry().stamp()) != seen {
                sender.send_replace(());
            }
        }
    }
}
