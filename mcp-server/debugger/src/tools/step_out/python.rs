//! debugpy tells of an exception only by stopping on it, so it does that for the length of the step.

use std::sync::Arc;

use super::Stepper;
use crate::link::{LinkError, ask};
use crate::protocol::{ExceptionInfo, Motion};
use crate::session::Stop;
use crate::values::Reader;

/// Where debugpy keeps what a frame's calls have returned.
const RETURNED: &str = "__pydevd_ret_val_dict";

fn depth_of(stop: &Stop) -> usize {
    stop.frames.len() - stop.frames.iter().position(|frame| frame.is_marked_current).unwrap_or_default()
}

pub(super) async fn step_out(stepper: &Stepper<'_>, from: Arc<Stop>) -> Result<Option<String>, LinkError> {
    let (session, link) = (stepper.session, stepper.link());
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
        let Some(stop) = stepper.go(stop, Motion::StepOut).await? else { break };
        if stop.event.reason == "exception" {
            let info = ask(link, ExceptionInfo { thread_id: stop.event.thread_id }).await.unwrap_or_default();
            if info.break_mode != "always" {
                break;
            }
            let name = crate::python::exception_name(&info.exception_id);
            raised = Some(format!("{name}: {}", info.description));
        }
        next = (depth_of(&stop) >= depth && !stop.event.reason.contains("breakpoint")).then_some(stop);
    }
    if let Some(usual) = usual.filter(|_| !session.has_ended()) {
        let _ = ask(link, usual.clone()).await;
    }
    let Some(stop) = session.stop().ok().filter(|stop| stop.is_step()) else { return Ok(None) };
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
