//! Other MCP servers: their tools as a source for the registry, and finding, adding and logging in to them.

mod add_server;
mod catalog;
mod connection;
mod entry;
mod login;
pub mod project_file;
mod registry_api;
mod remote_tool;
mod search_servers;
mod servers;
mod trouble;

use futures::future::BoxFuture;
use helve_gate::Registry;

pub use crate::catalog::{CATALOG, Kind, Listing};
pub use crate::entry::{Definition, Entry};
pub use crate::login::OAuthWish;
pub use crate::servers::Servers;

pub const GROUP: &str = "servers";

/// What the process knows of servers. It is asked each time, so that a change counts at once.
pub trait Directory: Send + Sync {
    /// The user's first.
    fn definitions(&self) -> Vec<Definition>;

    /// The user's `mcpRegistry`.
    fn registry(&self) -> Option<String>;

    /// Variables that hold keys, which a project's server cannot ask for.
    fn withheld_variables(&self) -> Vec<String>;

    /// From the keychain.
    fn secret<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, String>>;

    /// `None` removes it.
    fn set_secret<'a>(&'a self, key: &'a str, secret: Option<String>) -> BoxFuture<'a, Result<(), String>>;
}

/// Its gate needs [`Servers`], both as a source and as context.
pub fn register(registry: Registry) -> Registry {
    registry
        .on_demand(GROUP, "find and add MCP servers")
        .with::<search_servers::SearchServers>()
        .with::<add_server::AddServer>()
}
