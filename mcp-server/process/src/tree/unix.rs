//! A command and all that it starts, below a supervisor.

use std::ffi::OsString;
use std::io::{self, PipeWriter};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};

use crate::report::{Order, ProcessEnd, Report, SUPERVISE};
use crate::{ProcessGroup, Program, Sandbox, own_program};

/// A supervisor gives up on its processes sooner than this.
const ENDING_TIME: Duration = Duration::from_secs(3);

/// Dropping it ends them, and waits until they have gone.
pub(crate) struct Tree {
    supervisor: ProcessGroup,
    socket: UnixStream,
    reports: Lines<BufReader<tokio::net::UnixStream>>,
    /// The command's own process group, until it has ended.
    group: Option<Pid>,
    /// When a supervisor that was told to stop counts as stuck.
    deadline: Option<Instant>,
}

impl Tree {
    pub(crate) fn start(
        program: &Program,
        sandbox: Option<&Sandbox>,
        order: &Order,
        output: PipeWriter,
    ) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let errors = output.try_clone()?;
        let supervisor: Vec<OsString> =
            vec![own_program()?.into(), SUPERVISE.into(), serde_json::to_string(order)?.into()];
        let supervisor = program.spawn_below(supervisor, sandbox, |command| {
            command.stdin(OwnedFd::from(theirs)).stdout(output).stderr(errors);
        })?;
        socket.set_nonblocking(true)?;
        let reports = BufReader::new(tokio::net::UnixStream::from_std(socket.try_clone()?)?).lines();
        Ok(Self { supervisor, socket, reports, group: None, deadline: None })
    }

    /// It is safe to cancel. The last report is `Ended` or `NotStarted`.
    pub(crate) async fn next(&mut self) -> Report {
        let line = match self.deadline {
            Some(deadline) => tokio::time::timeout_at(deadline.into(), self.reports.next_line()).await.ok(),
            None => Some(self.reports.next_line().await),
        };
        let report = line.and_then(|line| serde_json::from_str(&line.ok()??).ok());
        match &report {
            Some(Report::Started { id, .. }) => self.group = Pid::from_raw(id.cast_signed()),
            Some(Report::Ended(_) | Report::NotStarted(_)) => self.group = None,
            Some(_) => {}
            None => self.kill_group(),
        }
        let end = if self.deadline.is_some() { ProcessEnd::Cancelled } else { ProcessEnd::Killed(libc::SIGKILL) };
        report.unwrap_or_else(|| Report::Ended(end.into()))
    }

    pub(crate) fn stop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        self.deadline.get_or_insert_with(|| Instant::now() + ENDING_TIME);
    }

    /// All that can be done once the supervisor itself is dead or stuck.
    fn kill_group(&mut self) {
        if let Some(group) = self.group.take() {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let deadline = Instant::now() + ENDING_TIME;
        while matches!(self.supervisor.0.try_wait(), Ok(None)) {
            if Instant::now() > deadline {
                return self.kill_group();
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    }
}
