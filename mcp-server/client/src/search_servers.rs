use helve_gate::{Call, Hints, Meta, Output, SERVERS_GROUP, Tool, ToolError, ToolKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Servers;

/// Find MCP servers, in Helve's catalog and in the MCP Registry.
///
/// The user approves contacting the registry, unless they have set `mcpRegistry`.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct SearchServers {
    /// A word or two, such as a product's name.
    #[schemars(length(max = 200))]
    query: String,
    /// Leave out the registry.
    catalog_only: Option<bool>,
}

impl Tool<Servers> for SearchServers {
    const NAME: &str = "search_servers";
    const GROUP: &str = SERVERS_GROUP;
    const HINTS: Hints = Hints { open_world: true, ..Hints::READS };
    const META: Meta = Meta::new(ToolKind::Other, "Find servers");

    async fn run(self, call: &Call, servers: &Servers) -> Result<Output, ToolError> {
        let mut text = servers.search_catalog(&self.query);
        if self.catalog_only != Some(true) {
            let searching = async {
                servers.permit_registry(call).await?;
                call.patiently("searching the registry", servers.search_registry(&self.query))
                    .await?
                    .map_err(ToolError::Failed)
            };
            match searching.await {
                Err(cancelled @ ToolError::Cancelled(_)) => return Err(cancelled),
                Ok(found) => text.extend(["\n\n", &found]),
                Err(problem) => text.extend(["\n\nThe registry was not searched. ", &problem.to_string()]),
            }
        }
        let summary = format!("{} found", text.matches("\n- ").count());
        Ok(Output::new(text, summary))
    }
}
