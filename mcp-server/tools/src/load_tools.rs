use helve_gate::{Call, Hints, LOADING_GROUP, Loaded, Meta, Output, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

/// Get the tools of a group.
///
/// Offered only to Helve's own agent, whose prompt has a line for each such group. MCP clients get every tool listed.
#[derive(Deserialize, JsonSchema)]
pub struct LoadTools {
    /// The group's name.
    #[schemars(length(min = 1, max = 200))]
    group: String,
}

impl Tool for LoadTools {
    const NAME: &str = "load_tools";
    const GROUP: &str = LOADING_GROUP;
    const HINTS: Hints = Hints::READS;
    const META: Meta = Meta::new(ToolKind::Other, "Load tools");

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let group = self.group.trim();
        let groups = call.other_tools().groups_on_demand();
        let agent = call.agent().filter(|_| groups.iter().any(|known| known == group)).ok_or_else(|| {
            ToolError::Failed(format!("There is no group \"{group}\".\nUse one of: {}.", groups.join(", ")))
        })?;
        let notes = call.load_group(group).await?;
        let text = format!("{}\n\n{notes}", agent.describe_group(group));
        Ok(Output { loaded: Some(Loaded::Group(group.to_owned())), ..Output::new(text.trim_end(), "loaded") })
    }
}
