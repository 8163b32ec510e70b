use helve_gate::{Call, Hints, JOBS_GROUP, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

/// Wait for a call that answered "pending".
///
/// Returns that call's result, or "pending" again if it is still going on. Cancelling the wait withdraws the call.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Wait {
    /// The handle in the "pending" result.
    #[schemars(length(min = 1))]
    handle: String,
}

impl Tool for Wait {
    const NAME: &str = "wait";
    const GROUP: &str = JOBS_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta { is_follow_up: true, ..Meta::new(ToolKind::Other, "Wait") };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        call.wait_for(&self.handle).await
    }
}
