//! What the model is told: short, with every cut visible and obvious secrets masked.

use std::fmt::Write;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve_gate::{Call, Output};
use helve_wording::{clip, count};

use crate::frame::Frame;
use crate::link::ask;
use crate::protocol::{ExceptionInfo, Variable};
use crate::python::hidden_frames;
use crate::secrets::{mask, mask_value};
use crate::session::{Session, State, Stop};
use crate::source::Source;
use crate::values::{Reader, join_lines};

const LINES_AROUND: usize = 2;
/// Output can arrive after the stop, and it often explains a failure.
const LAST_OUTPUT_TIME: Duration = Duration::from_millis(200);
const CALLERS: usize = 5;
const EXCEPTION_CHARS: usize = 400;

/// How much is shown of a list of variables.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) value_chars: usize,
    pub(crate) bytes: usize,
}

pub(crate) const BRIEF: Budget = Budget { value_chars: 100, bytes: 1500 };
pub(crate) const FULL: Budget = Budget { value_chars: 300, bytes: 6000 };

pub(crate) async fn report(session: &Session, call: &Call) -> Output {
    let state = session.state();
    let (summary, details) = match &state {
        State::Running => {
            let next = "continue_execution waits longer, and pause_execution shows where it is.\n";
            ("Still running".to_owned(), next.to_owned())
        }
        State::Stopped(stop) => describe(session, stop, call).await,
        State::Ended(Some(status)) => (format!("Exited with status {status}"), String::new()),
        State::Ended(None) => ("The program has ended".to_owned(), String::new()),
    };
    let mut text = format!("{summary}.\n{details}");
    let output = session.take_output();
    if !output.trim().is_empty() {
        let _ = writeln!(text, "Output:\n{}", mask(output.trim_end()));
    }
    if let (State::Ended(Some(1..)), Some(limits)) = (&state, &session.limits) {
        let _ = writeln!(text, "{limits}");
    }
    text.push_str(&session.breakpoints.new_problems(matches!(state, State::Ended(_))));
    Output::new(text.trim_end(), summary)
}

/// Returns a headline, and the rest.
async fn describe(session: &Session, stop: &Stop, call: &Call) -> (String, String) {
    stop.was_reported.store(true, Ordering::Relaxed);
    let (reason, exception) = cause(session, stop).await;
    if exception.is_some() {
        tokio::time::sleep(LAST_OUTPUT_TIME).await;
    }
    let mut details: String =
        exception.into_iter().chain(stop.condition_error.clone()).map(|line| mask(&line) + "\n").collect();
    let thread = stop.event.thread_id;
    if session.last_thread.lock().replace(thread).is_some_and(|last| last != thread) {
        details.push_str("This is another thread than at the last stop.\n");
    }
    let Some(focus) = stop.focus() else {
        return (format!("{reason}, in no frame that the debugger can show"), details);
    };
    // A step is reported without them, since it should be quick.
    let hidden = if stop.is_step() { Vec::new() } else { hidden_frames(&*session.link, &stop.frames).await };
    if let Some(top) = stop.frames.first().filter(|top| top.id != focus.id && details.is_empty()) {
        let _ = writeln!(details, "It is inside library code ({}), called from here.", top.function);
    } else if let Some((0, place)) = hidden.first() {
        let _ = writeln!(details, "It was raised inside library code ({place}), called from here.");
    }
    if session.predates(&focus.file) {
        details.push_str("Its file has changed since the start, so that line is one of the old text.\n");
    } else if let Some(source) = call.path_to_read_unasked(&focus.file).and_then(|path| Source::read(path).ok()) {
        let around = focus.line.saturating_sub(LINES_AROUND)..=focus.line.saturating_add(LINES_AROUND);
        let breakpoints = session.breakpoints.lines_in(&source.path);
        details.push_str(&mask(&source.numbered(around, Some(focus.line), &breakpoints)));
    }
    details.push_str(stop.locals.get_or_init(|| locals(session, stop, focus)).await);
    let mut callers = stop.frames.iter().filter(|frame| frame.is_users).skip(1).map(|frame| place(frame, call));
    let shown: Vec<String> = callers.by_ref().take(CALLERS).collect();
    if !shown.is_empty() {
        let more = Some(callers.count()).filter(|more| *more > 0).map(|more| format!(" < [{more} more]"));
        let outermost = stop.frames.iter().rposition(|frame| frame.is_users).unwrap_or_default();
        let listed =
            stop.frames[..outermost].iter().skip_while(|frame| !frame.is_users).filter(|frame| !frame.is_users);
        let between = listed.count() + hidden.iter().filter(|(inside, _)| (1..=outermost).contains(inside)).count();
        let between =
            (between > 0).then(|| format!(" [{} between]", count(between, "library frame", "library frames")));
        let _ = writeln!(
            details,
            "Called from: {}{}{}",
            shown.join(" < "),
            more.unwrap_or_default(),
            between.unwrap_or_default()
        );
    }
    (format!("{reason} at {}", place(focus, call)), details)
}

/// Why it has stopped, and the exception if there is one.
async fn cause(session: &Session, stop: &Stop) -> (&'static str, Option<String>) {
    let top = stop.frames.first().map_or("", |top| top.function.as_str());
    let see_output = Some("Its message is in the output.".to_owned());
    match stop.event.reason.as_str() {
        _ if top.ends_with("rust_panic") => ("Stopped on a panic", see_output),
        _ if top == "testing.(*common).Fail" => ("Stopped on a failing test", see_output),
        "exception" | "panic" | "fatal error" | "signal" => {
            let request = ExceptionInfo { thread_id: stop.event.thread_id };
            let info = ask(&*session.link, request).await.unwrap_or_default();
            let name = crate::python::exception_name(&info.exception_id);
            let description = info.description.as_str();
            let said = match (name, description) {
                ("", "") => format!("{} {}", stop.event.description, stop.event.text),
                _ if description.contains(name) || name.contains(description) => {
                    [name, description].into_iter().max_by_key(|part| part.len()).unwrap_or_default().to_owned()
                }
                _ => format!("{name}: {description}"),
            };
            ("Stopped on an exception", Some(clip(&mask(&join_lines(&said)), EXCEPTION_CHARS)))
        }
        "step" => ("Stepped", None),
        reason if reason.contains("breakpoint") => ("Hit a breakpoint", None),
        _ => ("Paused", None),
    }
}

async fn locals(session: &Session, stop: &Stop, focus: &Frame) -> String {
    let now = match Reader::new(&*session.link, focus).locals(false).await {
        Ok(now) if now.is_empty() => return "No locals.\n".to_owned(),
        Ok(now) => now,
        Err(error) => return format!("The locals cannot be read: {:.200}\n", mask(&error.to_string())),
    };
    // The depth tells the calls of a recursion apart.
    let depth = stop.frames.iter().filter(|frame| frame.is_users).count();
    let key = format!("{} {} {depth} {}", stop.event.thread_id, focus.function, focus.file.display());
    let earlier = session.last_locals.lock().insert(key, now.clone());
    format!("Locals:\n{}", list(&now, earlier.as_deref(), BRIEF))
}

/// With `earlier`, changes are marked, and come first if not all fit.
pub(crate) fn list(variables: &[Variable], earlier: Option<&[Variable]>, budget: Budget) -> String {
    let shown =
        |variable: &Variable, chars: usize| clip(&mask_value(&variable.name, &join_lines(&variable.value)), chars);
    let line = |variable: &Variable| {
        let change = earlier.and_then(|earlier| match earlier.iter().find(|old| old.name == variable.name) {
            Some(old) if old.value == variable.value => None,
            Some(old) => Some(format!(" (was {})", shown(old, budget.value_chars / 2))),
            None => Some(" (new)".to_owned()),
        });
        let name = clip(&mask(&variable.name), budget.value_chars);
        let value = shown(variable, budget.value_chars);
        (change.is_none(), format!("  {name} = {value}{}\n", change.unwrap_or_default()))
    };
    let mut lines: Vec<(bool, String)> = variables.iter().map(line).collect();
    if lines.iter().map(|(_, line)| line.len()).sum::<usize>() > budget.bytes {
        lines.sort_by_key(|(is_same, _)| *is_same);
    }
    let mut listing = String::new();
    for (index, (_, line)) in lines.iter().enumerate() {
        if listing.len() + line.len() > budget.bytes {
            let _ = writeln!(listing, "  [{} more. Read one with expand_variable.]", lines.len() - index);
            break;
        }
        listing.push_str(line);
    }
    listing
}

pub(crate) fn place(frame: &Frame, call: &Call) -> String {
    let relative = frame.file.strip_prefix(call.workspace().first_root()).unwrap_or(&frame.file);
    let file = if frame.is_users { relative.as_os_str() } else { frame.file.file_name().unwrap_or_default() };
    let function = if frame.function.is_empty() { "<anonymous>" } else { &frame.function };
    if file.is_empty() { function.to_owned() } else { format!("{}:{} in {function}", file.display(), frame.line) }
}
