//! Saved JavaScript tools. Each runs in a child process, and reaches the world only through the gate.

mod engine;
mod protocol;
mod saved;
mod script;
mod script_tests;
mod test_tool;
mod toolbox;

use std::sync::Arc;

use helve_gate::{Registry, TOOLBOX_GROUP};

pub use crate::engine::serve;
pub use crate::protocol::ENGINE_ARGUMENT;
pub use crate::test_tool::TestTool;
pub use crate::toolbox::{FOLDER, Toolbox};

pub fn register(registry: Registry, toolbox: &Arc<Toolbox>) -> Registry {
    registry
        .on_demand(TOOLBOX_GROUP, "this project's saved tools, and how to save one for a task that repeats")
        .with_state::<TestTool, _>(toolbox)
        .with_source(Arc::clone(toolbox) as _)
}
