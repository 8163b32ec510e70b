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
            use std::io::IsTerminal;

            use tokio::signal::unix::{SignalKind, signal};
            // A closed terminal must end running commands too. Without one, `nohup` is left to do its work.
            let hangup = (io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal())
                .then(SignalKind::hangup);
            [SignalKind::interrupt(), SignalKind::terminate()]
                .into_iter()
                .chain(hangup)
                .map(signal)
                .collect::<io::Result<_>>()?
        };
        #[cfg(windows)]
        let signals = [tokio::signal::windows::ctrl_c()?];
        Ok(Self { signals })
    }

    /// For while the terminal is in a state that Helve must undo.
    pub(crate) fn listen_for_quit_too() -> io::Result<Self> {
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut interrupts = Self::listen()?;
        #[cfg(unix)]
        interrupts.signals.push(tokio::signal::unix::signal(tokio::signal::unix::SignalKind::quit())?);
        Ok(interrupts)
    }

    pub(crate) async fn next(&mut self) {
        std::future::poll_fn(|context| {
            let has_come = self.signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
            if has_come { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        })
        .await;
    }
}
