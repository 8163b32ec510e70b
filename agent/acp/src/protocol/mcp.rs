//! The MCP endpoint that a window serves.

use helve_gate::Status;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StartMcp {
    /// Where it listened the last time in this workspace.
    pub(crate) last: Option<Ports>,
    /// Start only if `mcp.autoStart` is set.
    #[serde(default)]
    pub(crate) is_automatic: bool,
}

/// The two differ if the one in the settings was taken.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Ports {
    pub(crate) wanted: u16,
    pub(crate) used: u16,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct McpState {
    pub(crate) endpoint: Option<McpAddress>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct McpAddress {
    pub(crate) url: String,
    pub(crate) token: String,
    pub(crate) ports: Ports,
}

#[derive(JsonSchema)]
pub(crate) struct StopMcp {}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Register {
    pub(crate) client: helve_endpoint::Client,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Registration {
    pub(crate) text: String,
    pub(crate) instructions: String,
}

/// An MCP client's call has ended.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct McpCall {
    pub(crate) caller: String,
    pub(crate) tool: String,
    pub(crate) subject: String,
    pub(crate) status: Status,
    pub(crate) summary: String,
    pub(crate) result: String,
    pub(crate) is_auto_approved: bool,
}
