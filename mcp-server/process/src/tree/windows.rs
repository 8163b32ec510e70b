//! A command and all that it starts, in a job object. The Unix module says what each name is for.

use std::io::{self, PipeWriter};

use tokio::time::Instant;

use crate::report::{Order, ProcessEnd, Report};
use crate::{ProcessGroup, Program, Sandbox};

pub(crate) struct Tree {
    group: ProcessGroup,
    deadline: Option<Instant>,
    is_stopped: bool,
}

impl Tree {
    pub(crate) fn start(
        program: &Program,
        sandbox: Option<&Sandbox>,
        order: &Order,
        output: PipeWriter,
    ) -> io::Result<Self> {
        let errors = output.try_clone()?;
        let group = program.spawn(sandbox, |command| {
            command.stdout(output).stderr(errors);
        })?;
        Ok(Self { group, deadline: order.time_limit.map(|limit| Instant::now() + limit), is_stopped: false })
    }

    pub(crate) async fn next(&mut self) -> Report {
        let end = tokio::select! {
            biased;
            () = std::future::ready(()), if self.is_stopped => ProcessEnd::Cancelled,
            status = self.group.0.wait() => ProcessEnd::Exited(status.ok().and_then(|status| status.code()).unwrap_or(1)),
            () = tokio::time::sleep_until(self.deadline.unwrap_or_else(Instant::now)), if self.deadline.is_some() => {
                ProcessEnd::TimedOut
            }
        };
        let _ = self.group.0.start_kill();
        Report::Ended(end.into())
    }

    pub(crate) fn stop(&mut self) {
        self.is_stopped = true;
    }
}
