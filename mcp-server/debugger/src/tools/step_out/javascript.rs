//! V8 has a function's value only while it is stopped at the end of the `return`.

use std::sync::Arc;

use helve_syntax::FunctionKind;

use super::Stepper;
use crate::backend::Origin;
use crate::frame::Frame;
use crate::link::{LinkError, ask};
use crate::protocol::{Motion, WatchReturns};
use crate::session::Stop;
use crate::values::{CATCH_SCOPE, PROMISE_RESULT, RETURN_VALUE, Reader};

/// Each is some seconds' worth.
const MAX_STATEMENTS: usize = 2000;
const MAX_STATEMENTS_IN_EDITOR: usize = 60;

pub(super) async fn step_out(stepper: &Stepper<'_>, from: Arc<Stop>) -> Result<Option<String>, LinkError> {
    let function = from.frames.first().and_then(|top| stepper.session.functions_at(top).into_iter().next());
    let kind = function.map(|function| function.kind).unwrap_or_default();
    let is_headless = stepper.session.origin == Origin::Headless;
    // Another call of an async function may reach a `return` first, and only a step follows this one.
    let is_watched = kind != FunctionKind::Async && is_headless && ask(stepper.link(), WatchReturns {}).await.is_ok();
    if is_watched || kind == FunctionKind::Generator {
        return Ok(stepper.go(from, Motion::StepOut).await?.and_then(|stop| stop.event.outcome.clone()));
    }

    let limit = if is_headless { MAX_STATEMENTS } else { MAX_STATEMENTS_IN_EDITOR };
    let mut stop = from;
    let mut outcome = format!("ran for over {limit} statements, so its value was not read");
    for _ in 0..limit {
        let Some(top) = stop.frames.first() else { return Ok(None) };
        if let Some(value) = returned(&Reader::new(stepper.link(), top), kind).await {
            outcome = format!("returned {value}");
            break;
        }
        let next = stepper.go(Arc::clone(&stop), Motion::StepStatement).await?;
        let Some(next) = next.filter(|next| next.is_step()) else { return Ok(None) };
        if let Some(handler) = next.frames.first().filter(|_| has_left(&stop.frames, &next.frames)) {
            let caught = Reader::new(stepper.link(), handler).scope(CATCH_SCOPE).await;
            return Ok(caught.first().map(|error| format!("threw {}", without_stack(&error.value))));
        }
        stop = next;
    }
    stepper.go(stop, Motion::StepOut).await?;
    Ok(Some(outcome))
}

/// An async function's value is in its promise by now, unless it has returned another promise.
async fn returned(reader: &Reader<'_>, kind: FunctionKind) -> Option<String> {
    let value = reader.scope("Local").await.into_iter().find(|variable| variable.name == RETURN_VALUE)?;
    let parts = if kind == FunctionKind::Async { reader.children(&value).await.ok()? } else { Vec::new() };
    let part = |name: &str| parts.iter().find(|part| part.name.starts_with(name)).map(|part| part.value.clone());
    let is_fulfilled = part("[[PromiseState]]").is_some_and(|state| state.contains("fulfilled"));
    if is_fulfilled { part(PROMISE_RESULT) } else { Some(reader.previewed(value).await.value) }
}

/// After an `await`, the same call has other callers. So a shorter stack counts only if it is part of the earlier one.
fn has_left(before: &[Frame], after: &[Frame]) -> bool {
    let is_same = |one: &Frame, other: &Frame| (&one.function, &one.file) == (&other.function, &other.file);
    let is_outer =
        after.len() < before.len() && after.iter().rev().zip(before.iter().rev()).all(|(a, b)| is_same(a, b));
    is_outer || !before.first().zip(after.first()).is_some_and(|(one, other)| is_same(one, other))
}

fn without_stack(error: &str) -> &str {
    error.split("\n    at ").next().unwrap_or_default().split(" {stack: ").next().unwrap_or_default()
}
