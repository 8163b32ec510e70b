use helve_gate::{Call, Hints, Meta, Output, SERVERS_GROUP, ServerLocation, Tool, ToolError, ToolKind};
use helve_wording::one_line;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::published::Published;
use crate::server::permit_connecting;
use crate::{Servers, registry_api};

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

impl Servers {
    pub fn search_catalog(&self, query: &str) -> String {
        let found = self.catalog.iter().filter(|listing| listing.matches(query));
        listed(
            "In Helve's catalog",
            found.map(|listing| format!("{}: {} ({})", listing.name, listing.summary, listing.place)),
        )
    }

    pub async fn search_registry(&self, query: &str) -> Result<String, String> {
        let found = registry_api::search(&self.registry()?, query).await?;
        let describe = |server: &Published| {
            let place = server.entry(&[]).map_or_else(|problem| problem, |entry| entry.place());
            let line = format!("{:.100}: {:.200} ({place:.200})", server.name, server.description);
            one_line(&line)
        };
        Ok(listed("In the MCP Registry, where anyone can publish", found.iter().map(describe)))
    }

    pub(crate) fn registry(&self) -> Result<Url, String> {
        let address = self.directory.registry().unwrap_or_else(|| registry_api::OFFICIAL.to_owned());
        Url::parse(&address).map_err(|error| format!("`mcpRegistry` is no address: {error}. Correct it."))
    }

    pub(crate) async fn permit_registry(&self, call: &Call) -> Result<(), ToolError> {
        let url = self.registry().map_err(ToolError::Failed)?;
        match self.directory.registry() {
            Some(_) => permit_connecting(call, &ServerLocation::Address(url)).await,
            None => call.addresses_to_fetch(&url).await.map(drop),
        }
    }
}

fn listed(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let lines: String = lines.flat_map(|line| ["\n- ".to_owned(), line]).collect();
    format!("{heading}:{}", if lines.is_empty() { " nothing." } else { &lines })
}
