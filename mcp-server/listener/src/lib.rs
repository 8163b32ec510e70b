//! What Helve's HTTP servers share: limits on connections, and telling its own callers from others.

mod own_address;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, header};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use crate::own_address::OwnAddress;

/// More wait until one has closed.
const MAX_CONNECTIONS: usize = 256;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// A connection that sends no request for this long is closed, so that idle ones cannot use up the limit.
const HEAD_TIME: Duration = Duration::from_secs(10);
/// Accepting fails while the process has no file descriptor left.
const AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Serves until it is dropped, which also closes every connection that has not been upgraded.
pub async fn serve(listener: TcpListener, router: Router) {
    let stop = CancellationToken::new();
    let _stop_when_dropped = stop.drop_guard_ref();
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
        let Ok((connection, _)) = listener.accept().await else {
            tokio::time::sleep(AFTER_FAILURE).await;
            continue;
        };
        // Otherwise each small event of a stream waits for the client's delayed acknowledgement.
        let _ = connection.set_nodelay(true);
        let serving = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(connection), TowerToHyperService::new(router.clone()))
            .with_upgrades();
        tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
            let _ = serving.await;
            drop(slot);
        }));
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// Compares in constant time.
pub fn is_same_secret(presented: &str, own: &str) -> bool {
    presented.as_bytes().ct_eq(own.as_bytes()).into()
}
