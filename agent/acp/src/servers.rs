//! The MCP servers that an editor brings to a session. The user set them up there, so they need no approval here.

use agent_client_protocol::v1::schema::McpServer;
use helve_client::{Definition, Entry};

/// Transports that Helve has not announced are left out.
pub(crate) fn definitions(servers: Vec<McpServer>) -> Vec<Definition> {
    let define = |server| {
        let (name, entry) = match server {
            McpServer::Stdio(server) => {
                let command = Some(server.command.to_string_lossy().into_owned());
                let env = server.env.into_iter().map(|variable| (variable.name, variable.value)).collect();
                (server.name, Entry { command, args: server.args, env, ..Entry::default() })
            }
            McpServer::Http(server) => {
                let headers = server.headers.into_iter().map(|header| (header.name, header.value)).collect();
                (server.name, Entry { headers, ..Entry::at(&server.url) })
            }
            _ => return None,
        };
        Some(Definition::new(&name, entry, false))
    };
    servers.into_iter().filter_map(define).collect()
}
