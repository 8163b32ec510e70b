use std::collections::BTreeMap;

use helve_gate::{Call, Hints, Output, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

/// The groups that a caller has not been told about in full, each with the description that it would get.
pub struct ToolGroups(pub BTreeMap<String, String>);

/// Get the tools of a group.
///
/// Offered only to Helve's own agent, whose prompt has a line for each such group. MCP clients get every tool listed.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct LoadTools {
    /// The group's name.
    #[schemars(length(min = 1, max = 200))]
    group: String,
}

impl Tool for LoadTools {
    const NAME: &str = crate::LOAD_TOOLS;
    const GROUP: &str = crate::LOADING_GROUP;
    const HINTS: Hints = Hints::READS;

    async fn run(self, call: &Call) -> Result<Output, ToolError> {
        let groups = call.context::<ToolGroups>().into_iter().flat_map(|groups| &groups.0);
        let found = groups.clone().find(|(name, _)| *name == self.group.trim());
        let (_, description) = found.ok_or_else(|| {
            let names: Vec<&str> = groups.map(|(name, _)| name.as_str()).collect();
            ToolError::Failed(format!("There is no group \"{}\". Use one of: {}.", self.group, names.join(", ")))
        })?;
        Ok(Output::new(description, "loaded"))
    }
}
