use std::sync::Arc;
use std::sync::atomic::Ordering;

use helve_gate::{Call, Hints, Output, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Toolbox;
use crate::trial::TestAccess;

/// Load a saved tool and run its tests.
///
/// Each test has a scratch workspace. A command that one runs needs the usual approval.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TestTool {
    /// `NAME`, for `.helve/toolbox/NAME.js`.
    #[schemars(length(min = 1, max = 200))]
    name: String,
}

impl Tool for TestTool {
    const NAME: &str = crate::TEST_TOOL;
    const GROUP: &str = crate::GROUP;
    const HINTS: Hints = Hints { destructive: false, ..Hints::ANYTHING };

    async fn run(self, call: &Call) -> Result<Output, ToolError> {
        let toolbox =
            call.context::<Arc<Toolbox>>().ok_or_else(|| ToolError::Failed("There is no toolbox here.".to_owned()))?;
        let name = self.name.trim().trim_start_matches(crate::FOLDER).trim_start_matches('/').trim_end_matches(".js");
        let examined =
            call.patiently("its tests are running", toolbox.examine(name, TestAccess::CommandsToo, call)).await?;
        toolbox.retests.fetch_add(1, Ordering::Relaxed);
        Ok(match examined?.1 {
            0 => Output::new(format!("{name} loads, and has no tests. You can call it now."), "no tests"),
            count => Output::new(
                format!("{name} passes its tests ({count}). You can call it now."),
                format!("{count} passed"),
            ),
        })
    }
}
