//! The debugger tools. Each is written once, against a [`Link`] that speaks the Debug Adapter Protocol: to an adapter's
//! process, to Node's inspector through a translation, or to the editor's own session.

mod adapter;
mod breakpoints;
mod dap;
mod debugger;
pub mod expression;
pub mod framing;
mod inspector;
mod launch;
mod link;
mod report;
mod secrets;
mod session;
mod source;
mod tools;
mod trace;
mod values;

use helve_gate::Registry;

pub use crate::adapter::{AdapterConfig, Adapters, survey};
pub use crate::debugger::Debugger;
pub use crate::link::{EditorDebugger, Event, Link, Pending};

pub const GROUP: &str = "debugger";

/// Their gate needs a [`Debugger`] as context, and may have [`Adapters`] and an `Arc<dyn EditorDebugger>`.
pub fn register(registry: Registry) -> Registry {
    use tools::{breakpoints, fix, inspection, running, starting};
    registry
        .on_demand(GROUP, "breakpoints, stepping, live values")
        .with::<starting::TraceValues>()
        .with::<starting::StartDebugSession>()
        .with::<starting::RestartDebugSession>()
        .with::<starting::StopDebugSession>()
        .with::<inspection::GetDebuggerState>()
        .with::<breakpoints::AddBreakpoint>()
        .with::<breakpoints::RemoveBreakpoint>()
        .with::<breakpoints::ListBreakpoints>()
        .with::<running::ContinueExecution>()
        .with::<running::StepOver>()
        .with::<running::StepInto>()
        .with::<running::StepOut>()
        .with::<running::PauseExecution>()
        .with::<inspection::GetStackTrace>()
        .with::<inspection::InspectVariables>()
        .with::<inspection::ExpandVariable>()
        .with::<inspection::ReadSource>()
        .with::<fix::ProposeCodeFix>()
}
