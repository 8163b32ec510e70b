use std::fmt;

use url::Url;

/// Where an MCP server is.
#[derive(Clone, Debug)]
pub enum ServerLocation {
    /// The command that starts it.
    Command(String),
    Address(Url),
}

/// Of an address it shows only the origin, as the rest may hold a secret.
impl fmt::Display for ServerLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(command) => f.write_str(command),
            Self::Address(url) => f.write_str(&url.origin().ascii_serialization()),
        }
    }
}
