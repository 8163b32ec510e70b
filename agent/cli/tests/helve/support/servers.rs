//! Other MCP servers, for Helve to connect to.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Project;

/// Where the reference servers are installed.
pub(crate) fn node_modules() -> PathBuf {
    helve_workspace::real_path(concat!(env!("CARGO_MANIFEST_DIR"), "/../../evals/suites/node_modules").as_ref())
}

pub(crate) fn awkward(mode: &str) -> Value {
    json!({ "command": "node", "args": [concat!(env!("CARGO_MANIFEST_DIR"), "/tests/awkward-server.cjs"), mode], "timeoutSeconds": 3 })
}

pub(crate) fn with_servers(servers: &Value) -> Project {
    let project = Project::new(&[("a.txt", "tide\n")]);
    project.configure(&json!({ "mcpServers": servers }));
    project
}
