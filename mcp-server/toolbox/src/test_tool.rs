use std::sync::atomic::Ordering;

use helve_gate::{Call, Hints, Meta, Output, TOOLBOX_GROUP, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Toolbox;
use crate::script_tests::TestAccess;

/// Load a saved tool and run its tests.
///
/// Each test has a scratch workspace. A command that one runs needs the usual approval.
#[derive(Deserialize, JsonSchema)]
pub struct TestTool {
    /// `NAME`, for `.helve/toolbox/NAME.js`.
    #[schemars(length(min = 1, max = 200))]
    name: String,
}

impl Tool<Toolbox> for TestTool {
    const NAME: &str = "test_tool";
    const GROUP: &str = TOOLBOX_GROUP;
    const HINTS: Hints = Hints { destructive: false, ..Hints::ANYTHING };
    const META: Meta = Meta { usage: "Its file is .helve/toolbox/NAME.js.", ..Meta::new(ToolKind::Other, "Test tool") };

    async fn run(self, call: &Call, toolbox: &Toolbox) -> Result<Output, ToolError> {
        let name = self.name.trim().trim_start_matches(crate::FOLDER).trim_start_matches('/').trim_end_matches(".js");
        let tested =
            call.patiently("its tests are running", toolbox.load_and_test(name, TestAccess::CommandsToo, call)).await?;
        toolbox.retests.fetch_add(1, Ordering::Relaxed);
        let (_, test_count) = tested?;
        Ok(match test_count {
            0 => Output::new(format!("{name} loads, and has no tests. You can call it now."), "no tests"),
            count => Output::new(
                format!("{name} passes its tests ({count}). You can call it now."),
                format!("{count} passed"),
            ),
        })
    }
}
