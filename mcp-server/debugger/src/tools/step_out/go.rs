//! Delve tells nothing after a step out, so the results are read at the function's last instruction.

use std::sync::Arc;

use super::Stepper;
use crate::frame::Frame;
use crate::link::{Link, LinkError, ask};
use crate::protocol::{Disassemble, InstructionBreakpoint, Motion, SetInstructionBreakpoints, Variable};
use crate::session::Stop;
use crate::values::Reader;

/// How far the function may reach on either side of the stop.
const MAX_INSTRUCTIONS: i64 = 5000;

pub(super) async fn step_out(stepper: &Stepper<'_>, from: Arc<Stop>) -> Result<Option<String>, LinkError> {
    let link = stepper.link();
    let breakpoints = match from.frames.first() {
        Some(top) => at_returns(link, top, from.event.thread_id).await.unwrap_or_default(),
        None => Vec::new(),
    };
    ask(link, SetInstructionBreakpoints { breakpoints: breakpoints.clone() }).await?;
    let stop = stepper.go(from, Motion::StepOut).await;
    let _ = ask(link, SetInstructionBreakpoints::default()).await;
    let Some(stop) = stop? else { return Ok(None) };
    let Some(top) = stop.frames.first() else { return Ok(None) };
    if !breakpoints.iter().any(|point| top.address.as_ref() == Some(&point.instruction_reference)) {
        let Some(panic) = stop.frames.iter().find(|frame| frame.function == "runtime.gopanic") else { return Ok(None) };
        let value = Reader::new(link, panic).evaluate("p.arg").await.ok();
        let value = value.filter(|value| stop.is_step() && !value.value.starts_with("(unreadable"));
        return Ok(value.map(|value| format!("panicked with {}", value.value)));
    }
    let locals = Reader::new(link, top).scope("Local").await;
    let mut declared = stepper.session.functions_at(top).into_iter().map(|function| function.results);
    // A line may hold a closure and the function around it.
    let values = declared.find_map(|names| results(&locals, &names));
    let outcome = values.map(|values| format!("returned {}", values.join(", ")));
    stepper.go(stop, Motion::StepOut).await?;
    Ok(outcome)
}

/// The condition passes over recursive calls, and over other goroutines.
async fn at_returns(link: &dyn Link, top: &Frame, goroutine: i64) -> Option<Vec<InstructionBreakpoint>> {
    let offset = Reader::new(link, top).evaluate("runtime.frameoff").await.ok()?.value;
    let offset = offset.split(' ').next()?;
    let condition = format!("runtime.curg.goid == {goroutine} && runtime.frameoff == {offset}");
    let request = Disassemble {
        memory_reference: top.address.clone()?,
        instruction_offset: -MAX_INSTRUCTIONS,
        instruction_count: 2 * MAX_INSTRUCTIONS,
    };
    let instructions = ask(link, request).await.ok()?.instructions;
    let mut functions = instructions.chunk_by(|_, next| next.symbol.is_none());
    let function = functions.find(|function| function.iter().any(|one| top.address.as_ref() == Some(&one.address)))?;
    let returns = function.iter().filter(|one| one.instruction.starts_with("RET"));
    let point = |address: &String| InstructionBreakpoint {
        instruction_reference: address.clone(),
        condition: condition.clone(),
    };
    Some(returns.map(|one| point(&one.address)).collect())
}

/// Delve numbers a result that has no name, and puts one that an inner variable hides in brackets.
fn results<'a>(locals: &'a [Variable], names: &[String]) -> Option<Vec<&'a str>> {
    let value_of = |index: usize| {
        let name = names.get(index).filter(|name| *name != "_").cloned().unwrap_or_else(|| format!("~r{index}"));
        locals.iter().find(|local| local.name.trim_matches(['(', ')']) == name).map(|local| local.value.as_str())
    };
    let values: Vec<_> = (0..).map_while(value_of).collect();
    (!values.is_empty() && values.len() >= names.len()).then_some(values)
}
