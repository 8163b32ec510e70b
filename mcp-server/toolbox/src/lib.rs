//! Saved JavaScript tools. Each runs in a child process, and reaches the world only through the gate.

mod engine;
mod protocol;
mod saved;
mod script;
mod test_tool;
mod toolbox;
mod trial;

use helve_gate::Registry;

pub use crate::engine::serve;
pub use crate::toolbox::{FOLDER, Toolbox};

pub const GROUP: &str = "toolbox";
pub const TEST_TOOL: &str = "test_tool";
/// Started with only this argument, the binary must call [`serve`].
pub const ENGINE_ARGUMENT: &str = "__toolbox-engine";

/// Its gate needs a [`Toolbox`], both as a source and as context.
pub fn register(registry: Registry) -> Registry {
    registry
        .on_demand(GROUP, "this project's saved tools, and how to save one for a task that repeats")
        .with::<test_tool::TestTool>()
}
