//! Running a script in the engine's process, and making the calls that it asks for.

use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::StreamExt;
use helve_gate::{Call, Status, ToolError};
use helve_process::{ProcessGroup, own_program};
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};

use crate::ENGINE_ARGUMENT;
use crate::protocol::{CPU_TIME, Message, ScriptRequest, out_of_time};

const MAX_CALLS: usize = 10_000;
const MAX_MESSAGE_MIB: usize = 32;
/// The engine stops itself long before this, unless the machine is very busy.
const MAX_SILENCE: Duration = Duration::from_mins(1);

pub(crate) struct Script {
    pub(crate) path: String,
    pub(crate) source: String,
}

impl Script {
    /// With no `input`, it is only loaded, and the result is what it exports.
    pub(crate) async fn run(&self, input: Option<&Value>, call: &Call) -> Result<Value, ToolError> {
        let mut engine = start().map_err(|error| self.failed(&format!("Its engine could not be started: {error}.")))?;
        let pipes = engine.0.stdin().take().zip(engine.0.stdout().take());
        let (mut to_engine, output) = pipes.ok_or_else(|| self.failed("Its engine has no pipes."))?;
        let mut from_engine = FramedRead::new(output, LinesCodec::new_with_max_length(MAX_MESSAGE_MIB << 20));
        let request = ScriptRequest { path: self.path.clone(), source: self.source.clone(), input: input.cloned() };
        let mut line = serde_json::to_string(&request);
        let mut busy = Duration::ZERO;
        for _ in 0..=MAX_CALLS {
            let since = Instant::now();
            let exchange = async {
                let _ = to_engine.write_all((line.unwrap_or_default() + "\n").as_bytes()).await;
                from_engine.next().await
            };
            let heard = call.cancellation().run_until_cancelled(tokio::time::timeout(MAX_SILENCE, exchange)).await;
            busy += since.elapsed();
            let message = match heard.ok_or_else(|| ToolError::Cancelled(format!("{} was stopped.", self.path)))? {
                Ok(Some(Ok(message))) => message,
                Ok(Some(Err(LinesCodecError::MaxLineLengthExceeded))) => {
                    return Err(
                        self.failed(&format!("A call of its is over the limit of {MAX_MESSAGE_MIB} MiB on output."))
                    );
                }
                _ if busy > CPU_TIME => return Err(self.failed(&out_of_time())),
                _ => return Err(ToolError::Broke(format!("{}: Its engine crashed. Please report it.", self.path))),
            };
            match serde_json::from_str(&message)
                .map_err(|error| self.failed(&format!("A call of its cannot be read: {error}.")))?
            {
                Message::Done(result) => return Ok(result),
                Message::Failed(problem) => return Err(ToolError::Failed(problem)),
                Message::Call { .. } if input.is_none() => {
                    return Err(self.failed("It makes a call while it is loaded."));
                }
                Message::Call { tool, arguments } => {
                    let outcome = call.nested(&tool, arguments).await;
                    // A command that ran and failed has a result like any other.
                    let has_result = outcome.status == Status::Done || outcome.output.reports_failure;
                    line = serde_json::to_string(&if has_result {
                        Ok(outcome.output.text)
                    } else {
                        Err(outcome.output.text)
                    });
                }
            }
        }
        Err(self.failed(&format!("It reached the limit of {MAX_CALLS} calls. Do less at a time.")))
    }

    pub(crate) fn failed(&self, problem: &str) -> ToolError {
        ToolError::Failed(format!("{}: {problem}", self.path))
    }
}

fn start() -> std::io::Result<ProcessGroup> {
    let mut command = Command::new(own_program()?);
    command.arg(ENGINE_ARGUMENT).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    ProcessGroup::spawn(command)
}
