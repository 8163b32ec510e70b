//! Other MCP servers: their tools as a source for the registry, and finding, adding and logging in to them.

mod add_server;
mod catalog;
mod connection;
mod credentials;
mod directory;
mod entry;
mod error;
mod finding;
mod login;
mod observer;
mod other_clients;
mod process;
pub mod project_file;
mod published;
mod registry_api;
mod remote_tool;
mod search_servers;
mod server;
mod servers;
mod variables;

use std::sync::Arc;

use helve_gate::{Registry, SERVERS_GROUP};

pub use crate::catalog::{CATALOG, Kind, Listing};
pub use crate::directory::Directory;
pub use crate::entry::{Definition, Entry};
pub use crate::login::OAuthOptions;
pub use crate::observer::Observer;
pub use crate::other_clients::adapt;
pub use crate::process::{BEFORE_STDERR, wait_for_servers_to_end};
pub use crate::servers::Servers;

pub fn register(registry: Registry, servers: &Arc<Servers>) -> Registry {
    registry
        .on_demand(SERVERS_GROUP, "find and add MCP servers")
        .with_state::<search_servers::SearchServers, _>(servers)
        .with_state::<add_server::AddServer, _>(servers)
        .with_source(Arc::clone(servers) as _)
}
