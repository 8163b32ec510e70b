use std::sync::Arc;

use helve_gate::{Call, DEBUGGER_GROUP, Evidence, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CHANGES_DEBUGGER, Seconds};
use crate::Debugger;
use crate::backend::Origin;
use crate::expression::VariablePath;
use crate::launch::Target;
use crate::report::report;
use crate::session::Session;
use crate::source::Source;
use crate::trace::Trace;

const USUAL_MAX_HITS: usize = 10_000;

/// Run a program, and get a table of some variables' values each time that it reaches a line. Try this first.
///
/// The values are those just before the line runs. Of a long run you get the first and last rows and the count, and
/// then how it ended. It ends any other debug session, and breakpoints do not stop it. After an exception the program
/// stays stopped, to be inspected.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TraceValues {
    /// The source file.
    #[schemars(length(min = 1))]
    path: String,
    /// The line, counted from 1.
    #[schemars(range(min = 1))]
    line: usize,
    /// Variables' paths, such as `total` or `order.items[i]`.
    #[schemars(length(min = 1, max = 12), inner(length(min = 1, max = 200)))]
    watch: Vec<String>,
    #[serde(flatten)]
    target: Target,
    /// End the program after this many hits. By default, 10,000.
    #[schemars(range(min = 1))]
    max_hits: Option<usize>,
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Tool<Debugger> for TraceValues {
    const NAME: &str = "trace_values";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta {
        evidence: Evidence::Trace,
        paths: &["path"],
        usage: "watch has variables' paths. Give a program or test file, or a launch.json configuration.",
        ..Meta::new(ToolKind::Other, "Trace")
    };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let Self { path, line, watch, mut target, max_hits, timeout_seconds } = self;
        let source = Source::open(call, &path).await?;
        source.check_line(line)?;
        let parse = |text: String| VariablePath::parse(&text).map(|path| (text, path));
        let watches = watch.into_iter().map(parse).collect::<Result<_, _>>().map_err(ToolError::Failed)?;
        let trace = Trace::new(&source, line, watches, max_hits.unwrap_or(USUAL_MAX_HITS));
        if target.configuration.is_none() {
            target.program.get_or_insert(path);
        }
        let (session, note) = debugger.start(call, target.into(), Some(trace)).await?;
        let waited = timeout_seconds.wait(call, session.until_traced()).await;

        let is_full = debugger.with_trace_of(&session, |trace| trace.as_ref().is_some_and(Trace::is_full));
        let ending = if is_full == Some(false) && waited.is_ok() {
            report(&session, call).await.text
        } else {
            session.end().await;
            let problems = is_full.map(|_| debugger.breakpoints.new_problems(true)).unwrap_or_default();
            format!("It was ended at max_hits.\n{problems}")
        };
        let trace = debugger.with_trace_of(&session, Option::take).flatten();
        debugger.restore_breakpoints(&session).await;
        waited?;
        let trace =
            trace.ok_or_else(|| ToolError::Failed("Another debug session was started meanwhile.".to_owned()))?;
        Ok(Output::new(
            format!("{note}{}{}", trace.table(session.has_ended()), ending.trim_end()),
            format!("hits: {}", trace.hits),
        ))
    }
}

/// Start a program under the debugger, and wait until it stops or ends. Add breakpoints first.
///
/// It also stops on an uncaught exception, a panic or a failing assertion. It ends the last session. With no arguments,
/// it joins the session that the user has started in the editor. If the user must trigger the bug, give a
/// `timeout_seconds` of 0, ask them, and then use `continue_execution`.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct StartDebugSession {
    #[serde(flatten)]
    target: Target,
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Tool<Debugger> for StartDebugSession {
    const NAME: &str = "start_debug_session";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta =
        Meta { usage: "With no arguments, join the editor's session.", ..Meta::new(ToolKind::Other, "Debug") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let Self { target, timeout_seconds } = self;
        if target.program.is_none() && target.configuration.is_none() {
            let is_joined = |session: &Arc<Session>| session.origin == Origin::Joined && !session.has_ended();
            if let Some(session) = debugger.current(call).await.filter(is_joined) {
                let mut output = report(&session, call).await;
                output.text.insert_str(0, &format!("Joined the user's session \"{}\".\n", session.name));
                return Ok(output);
            }
        }
        start(debugger, call, target.into(), timeout_seconds).await
    }
}

/// Start the last program again, as its files are now, and wait until it stops or ends.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct RestartDebugSession {
    #[serde(default)]
    timeout_seconds: Seconds,
}

impl Tool<Debugger> for RestartDebugSession {
    const NAME: &str = "restart_debug_session";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::ANYTHING;
    const META: Meta = Meta::new(ToolKind::Other, "Restart");

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let none = "Helve has started no session that it could restart.\nUse start_debug_session.";
        let target = debugger.last_target().ok_or_else(|| ToolError::Failed(none.to_owned()))?;
        start(debugger, call, target, self.timeout_seconds).await
    }
}

async fn start(debugger: &Debugger, call: &Call, target: Arc<Target>, timeout: Seconds) -> Result<Output, ToolError> {
    let (session, note) = debugger.start(call, target, None).await?;
    let mut output = timeout.then_report(&session, call).await?;
    output.text.insert_str(0, &note);
    Ok(output)
}

/// End the program and the debug session. Breakpoints stay.
///
/// A program that the user started is left as it is.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopDebugSession {}

impl Tool<Debugger> for StopDebugSession {
    const NAME: &str = "stop_debug_session";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = CHANGES_DEBUGGER;
    const META: Meta = Meta::new(ToolKind::Other, "Stop debugging");

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let Some(session) = debugger.live(call).await else {
            return Ok(Output::new("No program is being debugged.", "none"));
        };
        session.end().await;
        debugger.restore_breakpoints(&session).await;
        Ok(match session.origin {
            Origin::Joined => Output::new("The user started this session, so it is left for them to end.", "left"),
            _ => Output::new(format!("Ended {}.", session.name), "ended"),
        })
    }
}
