//! The debugger tools. Each is written once, against a [`Link`] that speaks the Debug Adapter Protocol: to an adapter's
//! process, to Node's inspector through a translation, or to the editor's own session.

mod adapter;
mod backend;
mod breakpoint;
mod breakpoints;
mod config;
mod dap;
mod debugger;
pub mod expression;
mod frame;
pub mod framing;
mod inspector;
mod json;
mod launch;
mod link;
mod protocol;
mod python;
mod report;
mod secrets;
mod session;
mod source;
mod tools;
mod trace;
mod values;

use std::sync::Arc;

use helve_gate::{DEBUGGER_GROUP, Registry};

pub use crate::adapter::survey;
pub use crate::config::{AdapterConfig, Adapters};
pub use crate::debugger::Debugger;
pub use crate::link::{EditorDebugger, Event, Link, Pending};

pub fn register(registry: Registry, debugger: &Arc<Debugger>) -> Registry {
    use tools::{breakpoints, fix, inspection, running, starting};
    registry
        .on_demand(DEBUGGER_GROUP, "breakpoints, stepping, live values")
        .with_state::<starting::TraceValues, _>(debugger)
        .with_state::<starting::StartDebugSession, _>(debugger)
        .with_state::<starting::RestartDebugSession, _>(debugger)
        .with_state::<starting::StopDebugSession, _>(debugger)
        .with_state::<inspection::GetDebuggerState, _>(debugger)
        .with_state::<breakpoints::AddBreakpoint, _>(debugger)
        .with_state::<breakpoints::RemoveBreakpoint, _>(debugger)
        .with_state::<breakpoints::ListBreakpoints, _>(debugger)
        .with_state::<running::ContinueExecution, _>(debugger)
        .with_state::<running::StepOver, _>(debugger)
        .with_state::<running::StepInto, _>(debugger)
        .with_state::<running::StepOut, _>(debugger)
        .with_state::<running::PauseExecution, _>(debugger)
        .with_state::<inspection::GetStackTrace, _>(debugger)
        .with_state::<inspection::InspectVariables, _>(debugger)
        .with_state::<inspection::ExpandVariable, _>(debugger)
        .with_state::<inspection::ReadSource, _>(debugger)
        .with_state::<fix::ProposeCodeFix, _>(debugger)
}
