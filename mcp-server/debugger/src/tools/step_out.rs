//! Steps out of a function, and finds out how it has ended. No two debuggers tell that in the same way.

use std::sync::Arc;

use helve_gate::Call;
use helve_wording::clip;

use super::Seconds;
use crate::expression::Syntax;
use crate::link::{LinkError, ask};
use crate::protocol::{Evaluate, ExceptionInfo, Motion};
use crate::secrets::mask_value;
use crate::session::{Session, State, Stop};
use crate::values::{Reader, one_line};

const MAX_OUTCOME_CHARS: usize = 300;
/// Where debugpy keeps what a frame's calls have returned.
const RETURNED: &str = "__pydevd_ret_val_dict";

/// Returns a line on how the function has ended, or nothing if that is not known.
pub(super) async fn step_out(
    session: &Session,
    from: Arc<Stop>,
    timeout: Seconds,
    call: &Call,
) -> Result<String, LinkError> {
    let Some(top) = from.frames.first() else {
        return session.resume(from, Motion::StepOut).await.map(|()| String::new());
    };
    let (function, syntax) = (top.function.clone(), Syntax::of(&top.file));
    let outcome = if syntax == Syntax::Python {
        out_of_python(session, from, timeout, call).await?
    } else {
        session.resume(from, Motion::StepOut).await?;
        let _ = timeout.wait(call, session.until_not_running()).await;
        match stepped(session) {
            Some(stop) if syntax == Syntax::C => returned_in_lldb(session, &stop).await,
            stop => stop.and_then(|stop| stop.event.outcome.clone()),
        }
    };
    let name = if function.is_empty() { "The function" } else { &function };
    let line = |outcome: String| {
        let (verb, value) = outcome.split_once(' ').unwrap_or_default();
        format!("{name} {verb} {}.\n", clip(&mask_value(name, &one_line(value)), MAX_OUTCOME_CHARS))
    };
    Ok(outcome.map(line).unwrap_or_default())
}

/// The stop at the end of the step, unless something else came first.
fn stepped(session: &Session) -> Option<Arc<Stop>> {
    session.stop().ok().filter(|stop| stop.event.reason == "step")
}

async fn returned_in_lldb(session: &Session, stop: &Stop) -> Option<String> {
    let request =
        Evaluate { expression: "`thread info".into(), frame_id: stop.frames.first()?.id, context: "repl".into() };
    let info = ask(&*session.link, request).await.ok()?.result;
    Some(format!("returned {}", info.split_once("Return value: ")?.1.split_once(" = ")?.1.trim()))
}

fn depth_of(stop: &Stop) -> usize {
    stop.frames.len() - stop.frames.iter().position(|frame| frame.is_marked_current).unwrap_or_default()
}

/// debugpy tells of an exception only by stopping on it, so it does that for the length of this step.
async fn out_of_python(
    session: &Session,
    from: Arc<Stop>,
    timeout: Seconds,
    call: &Call,
) -> Result<Option<String>, LinkError> {
    let link = &*session.link;
    if let Some(caller) = from.frames.get(1) {
        let _ = Reader::new(link, caller).evaluate(&format!("{RETURNED}.clear()")).await;
    }
    let usual = session.exceptions.get();
    if let Some(mut wider) = usual.cloned() {
        wider.filters.push("raised".to_owned());
        ask(link, wider).await?;
    }
    let depth = depth_of(&from);
    let mut raised = None;
    let mut next = Some(from);
    while let Some(stop) = next.take() {
        session.resume(stop, Motion::StepOut).await?;
        let waited = timeout.wait(call, session.until_not_running()).await;
        let (Ok(()), State::Stopped(stop)) = (waited, session.state()) else { break };
        if stop.event.reason == "exception" {
            let info = ask(link, ExceptionInfo { thread_id: stop.event.thread_id }).await.unwrap_or_default();
            if info.break_mode != "always" {
                break;
            }
            let name = info.exception_id.split("   (note:").next().unwrap_or_default().trim();
            raised = Some(format!("{name}: {}", info.description));
        }
        next = (depth_of(&stop) >= depth && !stop.event.reason.contains("breakpoint")).then_some(stop);
    }
    if let Some(usual) = usual.filter(|_| !session.has_ended()) {
        let _ = ask(link, usual.clone()).await;
    }
    let Some(stop) = stepped(session) else { return Ok(None) };
    let Some(caller) = stop.frames.first() else { return Ok(None) };
    let returned = Reader::new(link, caller).evaluate(&format!("[*{RETURNED}.values()][-1]")).await.ok();
    // Before Python 3.12, a function that raises seems to return None.
    Ok(match (returned.map(|variable| variable.value), raised) {
        (Some(value), raised) if value != "None" || (raised.is_none() && usual.is_some()) => {
            Some(format!("returned {value}"))
        }
        (Some(_), Some(raised)) => Some(format!("raised {raised}, unless it caught that and returned None")),
        (_, raised) => raised.map(|raised| format!("raised {raised}")),
    })
}
