//! When an editor reloads, its last process may hold a conversation and a port for a few more seconds.

use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_millis(150);

/// Repeats `attempt` while it fails with an error that `is_taken`.
pub(crate) async fn wait_for<T, E, F: Future<Output = Result<T, E>>>(
    attempt: impl Fn() -> F,
    is_taken: impl Fn(&E) -> bool,
) -> Result<T, E> {
    let deadline = Instant::now() + TIME_LIMIT;
    loop {
        match attempt().await {
            Err(error) if is_taken(&error) && Instant::now() < deadline => {}
            result => return result,
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
