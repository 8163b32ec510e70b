use std::io;

/// Ctrl-C and the other requests to stop. From its creation on, they no longer end the process by themselves.
pub(crate) struct Interrupts {
    #[cfg(unix)]
    signals: Vec<tokio::signal::unix::Signal>,
    #[cfg(windows)]
    signals: [tokio::signal::windows::CtrlC; 1],
}

impl Interrupts {
    pub(crate) fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        let signals = {
            use tokio::signal::unix::{SignalKind, signal};
            // `nohup` is left to do its work.
            let hangup = (!helve_process::platform::ignores_hangup()).then(SignalKind::hangup);
            [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()]
                .into_iter()
                .chain(hangup)
                .map(signal)
                .collect::<io::Result<_>>()?
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];
        Ok(Self { signals })
    }

    pub(crate) async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let has_come = self.signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
            if has_come { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        })
        .await;
    }
}
