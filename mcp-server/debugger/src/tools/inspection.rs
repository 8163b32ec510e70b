use helve_gate::{Call, DEBUGGER_GROUP, Evidence, Hints, Meta, Output, Tool, ToolError, ToolKind};
use helve_wording::{clip, count};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Debugger;
use crate::expression::VariablePath;
use crate::frame::Frame;
use crate::python::hidden_frames;
use crate::report::{FULL, list, place, report};
use crate::secrets::{is_secret_name, mask, mask_value};
use crate::session::Stop;
use crate::source::Source;
use crate::values::{Reader, join_lines};

const MAX_FRAMES_SHOWN: usize = 40;
const MAX_VALUE_CHARS: usize = 2000;
const MAX_CHILDREN_SHOWN: usize = 100;
const USUAL_LINES: usize = 80;
const MAX_LINES: usize = 400;

/// Report where the program is now, without waiting.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GetDebuggerState {}

impl Tool<Debugger> for GetDebuggerState {
    const NAME: &str = "get_debugger_state";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { usage: "For a debug session.", ..Meta::new(ToolKind::Other, "Debugger state") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        Ok(match debugger.current(call).await {
            Some(session) => report(&session, call).await,
            None => Output::new(crate::debugger::NO_SESSION, "no session"),
        })
    }
}

/// List the calls that led to the stop, innermost first, with the numbers that `frame` takes.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GetStackTrace {}

impl Tool<Debugger> for GetStackTrace {
    const NAME: &str = "get_stack_trace";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { evidence: Evidence::Trace, ..Meta::new(ToolKind::Other, "Stack") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let session = debugger.session(call).await?;
        let stop = session.stop()?;
        let numbered: Vec<(usize, &Frame)> = stop.frames.iter().enumerate().collect();
        let describe = |run: &[(usize, &Frame)]| {
            let (number, first) = run[0];
            let more = run.len() - 1;
            let library = if first.is_users { "" } else { " (library)" };
            let rest = if more > 0 { format!(", and {more} more in libraries") } else { String::new() };
            format!("{number}: {}{library}{rest}", place(first, call))
        };
        let mut lines: Vec<String> =
            numbered.chunk_by(|(_, one), (_, next)| !one.is_users && !next.is_users).map(describe).collect();
        if lines.len() > MAX_FRAMES_SHOWN {
            lines.splice(MAX_FRAMES_SHOWN.., ["[Deeper frames are left out.]".to_owned()]);
        }
        if let hidden @ [(_, innermost), ..] = &hidden_frames(&*session.link, &stop.frames).await[..] {
            lines.push(format!(
                "[Hidden: {} in libraries, the innermost at {innermost}. A file is shown if it has a breakpoint at the start.]",
                count(hidden.len(), "frame", "frames")
            ));
        }
        Ok(Output::new(lines.join("\n"), format!("frames: {}", stop.frames.len())))
    }
}

fn frame_of(stop: &Stop, number: Option<usize>) -> Result<&Frame, ToolError> {
    let frame = number.map_or_else(|| stop.focus(), |number| stop.frames.get(number));
    frame.ok_or_else(|| ToolError::Failed("There is no such frame.\nget_stack_trace lists them.".to_owned()))
}

/// List a frame's local and global variables, at more length than a stop's report does.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct InspectVariables {
    /// A number from `get_stack_trace`. By default, the innermost frame of the user's own code.
    frame: Option<usize>,
}

impl Tool<Debugger> for InspectVariables {
    const NAME: &str = "inspect_variables";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { evidence: Evidence::Trace, ..Meta::new(ToolKind::Other, "Variables") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let session = debugger.session(call).await?;
        let stop = session.stop()?;
        let frame = frame_of(&stop, self.frame)?;
        let variables = Reader::new(&*session.link, frame).locals(true).await?;
        let listing = if variables.is_empty() { "No variables.".to_owned() } else { list(&variables, None, FULL) };
        let text = format!("{}:\n{listing}", place(frame, call));
        Ok(Output::new(text.trim_end(), format!("variables: {}", variables.len())))
    }
}

/// Show one value and its parts, by a path such as `order.items[2]`.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ExpandVariable {
    /// A variable's name, followed by any `.field`, `[2]`, `["key"]` or `[other_variable]`.
    #[schemars(length(min = 1, max = 500))]
    path: String,
    /// A number from `get_stack_trace`. By default, the innermost frame of the user's own code.
    frame: Option<usize>,
}

impl Tool<Debugger> for ExpandVariable {
    const NAME: &str = "expand_variable";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { evidence: Evidence::Trace, ..Meta::new(ToolKind::Other, "Value") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let path = VariablePath::parse(&self.path).map_err(ToolError::Failed)?;
        let session = debugger.session(call).await?;
        let stop = session.stop()?;
        let reader = Reader::new(&*session.link, frame_of(&stop, self.frame)?);
        let variable = reader.read(&path).await.map_err(|error| {
            let problem = mask(&join_lines(&error.to_string()));
            let advice = "inspect_variables lists what there is.";
            ToolError::Failed(format!("{} cannot be read: {problem:.300}.\n{advice}", self.path))
        })?;
        let whole = join_lines(&variable.value);
        let value = mask_value(&self.path, &whole);
        let mut text = format!("{} = {}\n", self.path, clip(&value, MAX_VALUE_CHARS));
        // A text's parts are its bytes, which would spell out a secret.
        let is_text = whole.ends_with(['"', '\'']) || is_secret_name(&self.path);
        let children = if is_text { Vec::new() } else { reader.children(&variable).await? };
        text.push_str(&list(&children[..children.len().min(MAX_CHILDREN_SHOWN)], None, FULL));
        if children.len() > MAX_CHILDREN_SHOWN {
            text.push_str("  [It has more parts. Name one in the path.]");
        }
        Ok(Output::new(text.trim_end(), clip(&value, 20)))
    }
}

/// Read a source file with line numbers. `>` marks the current line, and `*` a breakpoint.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadSource {
    /// The file. By default, the one that the program has stopped in.
    #[schemars(length(min = 1))]
    path: Option<String>,
    /// The first line. By default, a little above the current one, or else 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line. By default you get 80, and at most 400.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
}

impl Tool<Debugger> for ReadSource {
    const NAME: &str = "read_source";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { paths: &["path"], ..Meta::new(ToolKind::Read, "Read") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let stop = debugger.current(call).await.and_then(|session| session.stop().ok());
        let focus = stop.as_deref().and_then(Stop::focus);
        let path = self.path.or_else(|| Some(focus?.file.to_string_lossy().into_owned()));
        let path = path.ok_or_else(|| ToolError::Failed("No program is stopped.\nGive a `path`.".to_owned()))?;
        let source = Source::open(call, &path).await?;
        let current = focus.filter(|frame| frame.file == source.path.absolute()).map(|frame| frame.line);

        let first = self.start_line.unwrap_or_else(|| {
            current.filter(|_| self.end_line.is_none()).unwrap_or(1).saturating_sub(USUAL_LINES / 2).max(1)
        });
        source.check_line(first)?;
        let last = self.end_line.unwrap_or(first + USUAL_LINES - 1).min(first + MAX_LINES - 1).min(source.line_count());
        if last < first {
            return Err(ToolError::Failed(format!(
                "The lines were asked for in the wrong order.\nend_line ({last}) is before start_line ({first}). Swap them."
            )));
        }
        let listing = source.numbered(first..=last, current, &debugger.breakpoints.lines_in(&source.path));
        let text = format!("{}, lines {first} to {last} of {}:\n{listing}", source.path, source.line_count());
        Ok(Output::new(text.trim_end_matches('\n'), format!("lines {first}–{last}")))
    }
}
