use helve_gate::{Call, Hints, Output, Registry, Tool, ToolError};
use schemars::JsonSchema;
use serde::Deserialize;

/// How a caller wants the tools of a group described.
pub struct GroupDescriber(pub fn(&Registry, &str) -> String);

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
        let (group, groups) = (self.group.trim(), call.registry().groups_on_demand());
        let names: Vec<&str> = groups.iter().map(|(name, _)| name.as_str()).collect();
        let describer = call.context::<GroupDescriber>().filter(|_| names.contains(&group)).ok_or_else(|| {
            ToolError::Failed(format!("There is no group \"{group}\". Use one of: {}.", names.join(", ")))
        })?;
        let notes = call.load_group(group).await?;
        Ok(Output::new(format!("{}\n\n{notes}", describer.0(call.registry(), group)).trim_end(), "loaded"))
    }
}
