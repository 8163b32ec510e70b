//! The gate's registry over MCP, on Streamable HTTP or stdio. It knows no tool by name.

mod changes;
mod elicitation;
mod handler;
mod http;
mod listing;
mod registration;
mod stdio;
mod unreadable;

pub use handler::Endpoint;
pub use http::{DEFAULT_PORT, HttpServer, Serving, url_for};
pub use listing::{Detail, tool_object};
pub use registration::{Client, Transport};
pub use stdio::serve_stdio;

#[derive(Debug, thiserror::Error)]
pub enum EndpointError {
    #[error("Port {0} is in use, perhaps by Helve for another project. Choose another with --port.")]
    PortInUse(u16),
    #[error("Cannot listen on 127.0.0.1:{port}: {source}. Choose another port with --port.")]
    Listen { port: u16, source: std::io::Error },
    #[error("The MCP connection failed: {0}. Check that the client speaks MCP.")]
    Connection(String),
}
