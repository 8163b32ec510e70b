use helve_gate::{Call, DEBUGGER_GROUP, Hints, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::CHANGES_DEBUGGER;
use crate::Debugger;
use crate::breakpoint::Breakpoint;
use crate::expression::Condition;
use crate::secrets::mask;
use crate::source::Source;

const MAX_BREAKPOINTS: usize = 100;

/// Make the program stop at a line. It works before a session starts.
///
/// It replaces your earlier one on that line, and lasts from one session to the next.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct AddBreakpoint {
    /// The source file.
    #[schemars(length(min = 1))]
    path: String,
    /// The line, counted from 1.
    #[schemars(range(min = 1))]
    line: usize,
    /// Stop only if this holds. It compares variables' paths and literals, joined by `and`, `or` and `not`, as in
    /// `len(items) >= 3 and "tea" in order.name`. It has no other call than `len`, and no arithmetic.
    #[schemars(length(max = 500))]
    condition: Option<String>,
    /// Stop from this hit on. Only hits where the condition holds count.
    #[schemars(range(min = 1))]
    hit_count: Option<u32>,
}

impl Tool<Debugger> for AddBreakpoint {
    const NAME: &str = "add_breakpoint";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = CHANGES_DEBUGGER;
    const META: Meta = Meta {
        paths: &["path"],
        usage: "condition is like `len(a) > 3 and b.c == 1`.",
        ..Meta::new(ToolKind::Other, "Breakpoint")
    };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let source = Source::open(call, &self.path).await?;
        source.check_line(self.line)?;
        let condition = self.condition.filter(|text| !text.trim().is_empty());
        let condition = condition.map(|text| Condition::parse(&text).map(|parsed| (text, parsed)));
        let condition = condition.transpose().map_err(ToolError::Failed)?;
        let live = debugger.live(call).await;
        let file = source.path.absolute();
        let mut point = Breakpoint::at(&source, self.line);
        (point.condition, point.hit_count, point.chat) = (condition, self.hit_count, call.chat().cloned());
        point.run.is_unchecked = live.is_some() && point.condition.is_some();
        let listing = mask(&source.numbered(self.line..=self.line, None, &[self.line]));
        point.run.is_for_next_run = live.as_ref().is_some_and(|session| session.predates(&file));
        let delay =
            if point.run.is_for_next_run { " The file has changed, so it counts from the next start." } else { "" };
        let added = format!("Added a breakpoint at {point}.{delay}\n{listing}");
        {
            let own = &mut debugger.breakpoints.lock().own;
            own.retain(|other| (other.line, other.path.absolute()) != (self.line, file.clone()));
            if own.len() >= MAX_BREAKPOINTS {
                let problem = format!("There are {MAX_BREAKPOINTS} breakpoints already. Remove one first.");
                return Err(ToolError::Failed(problem));
            }
            own.push(point);
        }
        debugger.send_breakpoints(live.as_deref(), &file).await?;
        let new_problems = live.map(|_| debugger.breakpoints.new_problems(false)).unwrap_or_default();
        Ok(Output::new((added + &new_problems).trim_end(), format!("line {}", self.line)))
    }
}

/// Remove one of your breakpoints, or all of a file's.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct RemoveBreakpoint {
    /// The source file.
    #[schemars(length(min = 1))]
    path: String,
    /// The line. Without it, every line.
    #[schemars(range(min = 1))]
    line: Option<usize>,
}

impl Tool<Debugger> for RemoveBreakpoint {
    const NAME: &str = "remove_breakpoint";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = CHANGES_DEBUGGER;
    const META: Meta = Meta { paths: &["path"], ..Meta::new(ToolKind::Other, "Remove breakpoint") };

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let file = call.workspace().resolve(&self.path)?.absolute();
        let live = debugger.live(call).await;
        let is_meant = |point: &mut Breakpoint| {
            point.path.absolute() == file
                && self.line.is_none_or(|line| [point.line, point.bound_line()].contains(&line))
        };
        let removed: Vec<String> =
            debugger.breakpoints.lock().own.extract_if(.., is_meant).map(|point| point.to_string()).collect();
        if removed.is_empty() {
            return Err(ToolError::Failed("Helve has no breakpoint there.\nlist_breakpoints shows yours.".to_owned()));
        }
        debugger.send_breakpoints(live.as_deref(), &file).await?;
        Ok(Output::new(format!("Removed {}.", removed.join(", ")), "removed"))
    }
}

/// List your breakpoints, and what became of each in the latest session.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListBreakpoints {}

impl Tool<Debugger> for ListBreakpoints {
    const NAME: &str = "list_breakpoints";
    const GROUP: &str = DEBUGGER_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta::new(ToolKind::Other, "Breakpoints");

    async fn run(self, call: &Call, debugger: &Debugger) -> Result<Output, ToolError> {
        let has_ended = debugger.current(call).await.map(|session| session.has_ended());
        let describe = |point: &Breakpoint| {
            let problem = has_ended.and_then(|has_ended| point.problem(has_ended));
            problem.map_or_else(|| point.to_string(), |problem| format!("{point} {problem}"))
        };
        let lines: Vec<String> = debugger.breakpoints.lock().own.iter().map(describe).collect();
        let text = if lines.is_empty() { "You have no breakpoints.".to_owned() } else { lines.join("\n") };
        Ok(Output::new(text, lines.len().to_string()))
    }
}
