//! Node's inspector, translated into the Debug Adapter Protocol.

mod breakpoints;
mod names;
mod objects;
mod pauses;
mod position;
mod preview;
mod returns;
mod script;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use self::breakpoints::Point;
use self::pauses::Pause;
use self::returns::Leaving;
use self::script::Script;
use crate::dap::write_in_order;
use crate::framing::MAX_MESSAGE_BYTES;
use crate::json::text;
use crate::link::{Event, Link, Pending, PendingRequests};
use crate::protocol::{Scopes, read};

/// The files that run inside Node, of which the first is started.
pub(crate) const RELAY: [(&str, &str); 2] =
    [("relay.cjs", include_str!("inspector/relay.cjs")), ("scripts.cjs", include_str!("inspector/scripts.cjs"))];
/// The variable that makes the relay debug the first process that the program forks.
pub(crate) const FOLLOWS_FORK: &str = "HELVE_FOLLOWS_FORK";
/// The variable in which the relay is given the program's variables, as a JSON list of pairs.
pub(crate) const PROGRAM_VARIABLES: &str = "HELVE_PROGRAM_VARIABLES";
/// A process that the program left behind can hold its output open for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);
const PAUSE_ATTEMPTS: usize = 40;
const PAUSE_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(crate) struct Inspector(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<String>,
    pending: PendingRequests,
    events: mpsc::UnboundedSender<Event>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// URLs by script id.
    scripts: HashMap<String, String>,
    /// Those that are not simply their files, by script id.
    built: HashMap<String, Arc<Script>>,
    /// A breakpoint's place here is its id in the protocol.
    breakpoints: Vec<Option<Point>>,
    leaving: Option<Leaving>,
    /// The step that is under way is into a call.
    is_entering: bool,
    pause: Pause,
    /// The latest exception that seemed to be caught.
    caught: Option<Pause>,
    /// The reason to report for the next pause.
    expected: &'static str,
    /// How deep the stack may be at the end of the step that is under way.
    step_depth: usize,
    /// An exception was thrown during that step.
    step_was_interrupted: bool,
    caught_count: usize,
    pause_count: usize,
}

impl Inspector {
    /// `printing` is the task that forwards the program's output.
    pub(crate) fn open(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
        printing: JoinHandle<()>,
        events: mpsc::UnboundedSender<Event>,
    ) -> Self {
        let outgoing = write_in_order(writer);
        let inspector =
            Self(Shared { outgoing, pending: PendingRequests::default(), events, known: Mutex::default() }.into());
        let receiving = inspector.clone();
        tokio::spawn(async move {
            let mut reader = BufReader::new(reader);
            let mut line = String::new();
            while (&mut reader).take(MAX_MESSAGE_BYTES).read_line(&mut line).await.is_ok_and(|read| read > 0) {
                receiving.receive(serde_json::from_str(&std::mem::take(&mut line)).unwrap_or_default());
            }
            receiving.0.pending.close();
            let _ = tokio::time::timeout(DRAIN_TIME, printing).await;
            receiving.emit("terminated", ());
        });
        inspector
    }

    fn receive(&self, mut message: Value) {
        let params = message.get_mut("params").map(Value::take).unwrap_or_default();
        match text(&message["method"]) {
            "Debugger.scriptParsed" => {
                drop(self.0.known.lock().scripts.insert(text(&params["scriptId"]).into(), text(&params["url"]).into()));
            }
            "Debugger.breakpointResolved" => self.on_resolved(&params),
            "Helve.held" => drop(tokio::spawn(self.clone().on_held(read(params)))),
            "Debugger.paused" => {
                self.0.known.lock().pause_count += 1;
                tokio::spawn(self.clone().on_pause(params));
            }
            "Helve.exited" => self.emit("exited", json!({ "exitCode": params["status"] })),
            _ => {
                let answer = message["error"].as_str().map_or(Ok(message["result"].clone()), |error| Err(error.into()));
                self.0.pending.answer(message["id"].as_u64(), answer);
            }
        }
    }

    fn emit(&self, name: &str, body: impl serde::Serialize) {
        let _ = self.0.events.send(Event::new(name, body));
    }

    fn post(&self, method: &str, params: &Value) -> Pending {
        let (id, answer) = self.0.pending.add();
        let _ = self.0.outgoing.send(format!("{}\n", json!({ "id": id, "method": method, "params": params })));
        answer
    }

    /// The script of a location, if it is seen through its source map. One with a breakpoint in its own text is
    /// seen as it is.
    fn built_script(&self, location: &Value) -> Option<Arc<Script>> {
        let known = self.0.known.lock();
        let script = known.built.get(text(&location["scriptId"]))?;
        let is_named = known.breakpoints.iter().flatten().any(|point| point.file == script.file);
        (script.is_transformed || !is_named).then(|| Arc::clone(script))
    }

    async fn answer(self, command: String, arguments: Value) -> Result<Value, String> {
        let go = |method: &str, expected: &'static str| {
            let known = &mut *self.0.known.lock();
            let depth = known.pause.frames.len();
            known.step_depth = match command.as_str() {
                "next" => depth,
                "stepOut" => depth.saturating_sub(1),
                _ => usize::MAX,
            };
            known.expected = expected;
            known.is_entering = command == "stepIn";
            known.step_was_interrupted = false;
            self.post(method, &json!({}))
        };
        match command.as_str() {
            "initialize" => {
                // A test runner may take longer to start than a request may.
                let enabling = [self.post("Debugger.enable", &json!({})), self.pass_over_libraries()];
                let inspector = self.clone();
                tokio::spawn(async move {
                    if futures::future::try_join_all(enabling).await.is_ok() {
                        inspector.emit("initialized", ());
                    }
                });
                Ok(json!({ "supportsConfigurationDoneRequest": true }))
            }
            "setBreakpoints" => self.set_breakpoints(read(arguments)).await.map(|list| json!(list)),
            "setExceptionBreakpoints" => self.post("Debugger.setPauseOnExceptions", &json!({ "state": "all" })).await,
            "configurationDone" => go("Helve.run", "breakpoint").await,
            "continue" => go("Debugger.resume", "breakpoint").await,
            "next" => go("Debugger.stepOver", "step").await,
            "stepIn" => go("Debugger.stepInto", "step").await,
            "stepOut" => go("Debugger.stepOut", "step").await,
            "helve/watchReturns" => {
                self.watch_returns().await;
                Ok(json!({}))
            }
            "pause" => {
                let pauses = self.0.known.lock().pause_count;
                go("Debugger.pause", "pause").await?;
                tokio::spawn(self.clone().retry_pause(pauses));
                Ok(json!({}))
            }
            "stackTrace" => Ok(json!(self.stack_trace())),
            "exceptionInfo" => Ok(json!({ "description": self.0.known.lock().pause.exception })),
            "scopes" => Ok(json!(self.scopes(read::<Scopes>(arguments).frame_id))),
            "variables" => self.variables(read(arguments)).await.map(|list| json!(list)),
            "evaluate" => self.evaluate(read(arguments)).await.map(|result| json!(result)),
            // The program was started with the process, has one thread, and ends with the process.
            _ => Ok(json!({})),
        }
    }

    /// V8 often loses the first request to pause a busy loop.
    async fn retry_pause(self, pauses_before: usize) {
        for _ in 0..PAUSE_ATTEMPTS {
            tokio::time::sleep(PAUSE_INTERVAL).await;
            let has_paused = self.0.known.lock().pause_count != pauses_before;
            if has_paused || self.post("Debugger.pause", &json!({})).await.is_err() {
                return;
            }
        }
    }
}

impl Link for Inspector {
    fn send(&self, command: &str, arguments: Value) -> Pending {
        self.clone().answer(command.to_owned(), arguments).boxed()
    }
}
