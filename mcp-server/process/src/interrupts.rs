//! Ctrl+C, and the other requests that Helve should stop.

use std::io;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

#[cfg(unix)]
use tokio::signal::unix::Signal;
#[cfg(windows)]
use tokio::signal::windows::CtrlC as Signal;

/// From its creation on, the signals no longer end the process by themselves.
pub struct Interrupts {
    from_keys: Vec<Signal>,
    others: Vec<Signal>,
    has_come: bool,
}

impl Interrupts {
    #[cfg(unix)]
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let from_keys = vec![signal(SignalKind::interrupt())?, signal(SignalKind::quit())?];
        // `nohup` is left to do its work.
        let hangup = (!crate::platform::ignores_hangup()).then(SignalKind::hangup);
        let others = [SignalKind::terminate()].into_iter().chain(hangup).map(signal).collect::<io::Result<_>>()?;
        Ok(Self { from_keys, others, has_come: false })
    }

    #[cfg(windows)]
    pub fn listen() -> io::Result<Self> {
        Ok(Self { from_keys: vec![tokio::signal::windows::ctrl_c()?], others: Vec::new(), has_come: false })
    }

    pub async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let mut signals = self.from_keys.iter_mut().chain(&mut self.others);
            if signals.any(|signal| signal.poll_recv(context).is_ready()) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.has_come = true;
    }

    /// Whether [`Self::next`] has ever returned.
    pub fn has_come(&self) -> bool {
        self.has_come
    }

    /// For when another program has had the terminal, as the keys were meant for that one.
    pub async fn forget_keys(&mut self) {
        // A signal is passed on only when the runtime next waits, and that program may have ended before then.
        tokio::time::sleep(Duration::from_millis(1)).await;
        for signal in &mut self.from_keys {
            let _ = signal.poll_recv(&mut Context::from_waker(Waker::noop()));
        }
    }
}
