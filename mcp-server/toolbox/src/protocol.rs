//! What Helve and the engine's process say to each other, as lines of JSON.

use std::time::Duration;

use helve_gate::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Started with only this argument, the binary must call [`serve`](crate::serve).
pub const ENGINE_ARGUMENT: &str = "__toolbox-engine";
pub(crate) const CPU_TIME: Duration = Duration::from_secs(5);
pub(crate) const MEMORY_MIB: usize = 128;
pub(crate) const OUTPUT_MIB: usize = 1;

/// The first line to the engine.
#[derive(Serialize, Deserialize)]
pub(crate) struct ScriptRequest {
    /// Errors name the script by it.
    pub(crate) path: String,
    pub(crate) source: String,
    /// With none, the script is only loaded, with no `tools`, and the result is what it exports.
    pub(crate) input: Option<Value>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Message {
    /// It is answered with a `Result<String, String>`.
    Call {
        tool: String,
        arguments: Arguments,
    },
    Done(Value),
    Failed(String),
}

pub(crate) fn out_of_time() -> String {
    format!(
        "It reached the limit of {} s of CPU time. Look for a loop that never ends, or do less.",
        CPU_TIME.as_secs()
    )
}
