//! The parent of one command. It ends all of the command's processes when that exits, when its time is up, and when
//! Helve closes their socket or dies. Being a process of its own, it does so even while Helve is blocked or suspended.

mod descendants;
#[cfg(target_os = "linux")]
mod saves;
#[cfg(target_os = "linux")]
mod tracer;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::process::{WaitOptions, wait};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;

use crate::report::{Ending, Order, ProcessEnd, Report};

/// Its stdin is the socket to Helve.
pub(crate) fn run(order: &str, words: &[OsString]) -> io::Result<()> {
    let order: Order = serde_json::from_str(order)?;
    let socket = Mutex::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let report = Arc::new(move |report: Report| {
        let line = serde_json::to_string(&report).unwrap_or_default() + "\n";
        // If Helve has gone, the command is about to be ended.
        let _ = socket.lock().write_all(line.as_bytes());
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let _entered = runtime.enter();
    let child_ended = signal(SignalKind::child())?;
    let terminated = signal(SignalKind::terminate())?;

    #[cfg(target_os = "linux")]
    let tracer = {
        // Orphans then become its children, also those that start a session of their own.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        tracer::start(&order, Arc::clone(&report) as _).ok()
    };
    #[cfg(not(target_os = "linux"))]
    let tracer = None::<()>;

    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    // In a group of its own, so that a script's `kill 0` spares the supervisor.
    match Command::new(program).args(arguments).stdin(Stdio::null()).process_group(0).spawn() {
        Err(error) => report(Report::NotStarted(error.to_string())),
        Ok(child) => {
            report(Report::Started { id: child.id(), is_traced: tracer.is_some() });
            let end = runtime.block_on(wait_for_end(child.id(), &order, child_ended, terminated));
            let has_exited = matches!(end, ProcessEnd::Exited(_) | ProcessEnd::Killed(_));
            let leftovers = if has_exited { descendants::leftovers() } else { Vec::new() };
            descendants::end_all();
            #[cfg(target_os = "linux")]
            tracer.inspect(|tracer| tracer.report_saves());
            report(Report::Ended(Ending { end, leftovers }));
        }
    }
    Ok(())
}

async fn wait_for_end(command: u32, order: &Order, mut child_ended: Signal, mut terminated: Signal) -> ProcessEnd {
    let (closing, closed) = oneshot::channel::<()>();
    std::thread::spawn(move || {
        let _closing = closing;
        io::stdin().read(&mut [0])
    });
    let exited = async {
        loop {
            while let Ok(Some((child, status))) = wait(WaitOptions::NOHANG) {
                if child.as_raw_pid().cast_unsigned() == command {
                    let killed = ProcessEnd::Killed(status.terminating_signal().unwrap_or_default());
                    return status.exit_status().map_or(killed, ProcessEnd::Exited);
                }
            }
            child_ended.recv().await;
        }
    };
    tokio::select! {
        biased;
        end = exited => end,
        _ = closed => ProcessEnd::Cancelled,
        _ = terminated.recv() => ProcessEnd::Cancelled,
        () = tokio::time::sleep(order.time_limit.unwrap_or_default()), if order.time_limit.is_some() => {
            ProcessEnd::TimedOut
        }
    }
}
