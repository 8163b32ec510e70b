//! Finding a server: in the catalog, in the registry, or among those that are set up.

use helve_gate::{Call, ServerLocation, ToolError};
use helve_wording::one_line;
use url::Url;

use crate::published::Published;
use crate::server::permit_connecting;
use crate::{Definition, Entry, Kind, Servers, registry_api};

impl Servers {
    /// `given` has a command or an address, or else at most arguments for a server that is known by `name`.
    pub async fn resolve(&self, name: &str, given: Entry) -> Result<Definition, String> {
        if given.command.is_some() || given.url.is_some() {
            return Ok(Definition::new(name, given, true));
        }
        let (name, mut entry) =
            if let Some(listing) = self.catalog.iter().find(|listing| listing.name.eq_ignore_ascii_case(name)) {
                let mut entry = listing.entry();
                entry.args.extend(given.args.into_iter().filter(|_| listing.kind == Kind::Program));
                (listing.name.to_owned(), entry)
            } else if name.contains('/') {
                let published = registry_api::latest(&self.registry()?, name).await?;
                (
                    published.short_name().to_owned(),
                    published.entry(&given.args).map_err(|problem| format!("{name} cannot be added. {problem}"))?,
                )
            } else {
                let advice = "Give its whole name in the registry, an address or a command.";
                return self.named(name).map_err(|_| format!("\"{name}\" is not in the catalog. {advice}"));
            };
        entry.env.extend(given.env);
        entry.headers.extend(given.headers);
        Ok(Definition::new(&name, entry, true))
    }

    /// The same server under the same name. It is an error if it is disabled under any name, or the name is another's.
    pub fn already_present(&self, server: &Definition) -> Result<Option<Definition>, String> {
        let definitions = self.directory.definitions();
        let name = &server.name;
        let is_same = |other: &Definition| other.name == *name || other.entry.place() == server.entry.place();
        if let Some(disabled) = definitions.iter().find(|other| other.entry.is_disabled() && is_same(other)) {
            let name = &disabled.name;
            return Err(helve_gate::left_to_user(format!(
                "It is disabled in the settings, as {name}. Enable it there."
            )));
        }
        match definitions.into_iter().find(|other| other.name == *name) {
            Some(other) if other.entry.digest() != server.entry.digest() => {
                Err(format!("There is another server called {name}. Choose another name, or remove that one."))
            }
            present => Ok(present),
        }
    }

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
