//! What a window is told of the process that it shares with others, and what it can change there.

use std::path::PathBuf;

use helve_host::ProviderEntry;
use helve_server::{Device, Invitation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Only in a trusted workspace is anything written or run. With no folder, conversations are not added to the history.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Access {
    Trusted,
    Untrusted,
    NoFolder,
}

#[derive(JsonSchema)]
pub(crate) struct ReadAbout {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct About {
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) access: Access,
    pub(crate) settings_file: PathBuf,
    /// Set while the MCP endpoint runs.
    pub(crate) mcp_url: Option<String>,
}

#[derive(JsonSchema)]
pub(crate) struct ListLive {}

/// The chats that are open in the process. The one that was last opened or sent to comes first.
#[derive(Serialize, JsonSchema)]
pub(crate) struct LiveChats {
    pub(crate) chats: Vec<LiveChat>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LiveChat {
    pub(crate) id: String,
    /// The start of its first message, if it has one.
    pub(crate) title: Option<String>,
    pub(crate) is_busy: bool,
    /// For a decision.
    pub(crate) is_waiting: bool,
}

/// Like `session/close`, but a running turn goes on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Leave {
    pub(crate) session_id: String,
}

/// Changes the user's `config.jsonc` or keychain, for a window that has no settings of its own.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Save {
    pub(crate) session_id: String,
    pub(crate) setting: Setting,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Setting {
    Model {
        id: String,
    },
    Effort {
        level: Option<String>,
    },
    ContextSize {
        model: String,
        size: u64,
    },
    /// An empty key clears it.
    Key {
        provider: String,
        key: String,
    },
    /// Adds it, and chooses this model of it.
    Provider {
        provider: ProviderEntry,
        key: String,
        model: String,
    },
    /// Removes it, and its key.
    NoProvider {
        name: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Saved {
    pub(crate) warning: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadFile {
    pub(crate) path: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct FileText {
    /// For a folder, its entries. `null` if there is no such file.
    pub(crate) text: Option<String>,
}

/// Another viewer has decided on an MCP client's call.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Decided {
    pub(crate) message: String,
}

/// Starts to serve browsers, unless it does already. An earlier invitation stops working.
#[derive(JsonSchema)]
pub(crate) struct Invite {}

#[derive(Serialize, JsonSchema)]
pub struct Invited {
    pub invitation: Invitation,
    /// Set if others on the network could read the traffic.
    pub warning: Option<String>,
}

#[derive(JsonSchema)]
pub(crate) struct StopServing {}

#[derive(JsonSchema)]
pub(crate) struct ListDevices {}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct RevokeDevice {
    pub(crate) id: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct PairedDevices {
    /// Set while browsers are served.
    pub(crate) url: Option<String>,
    pub(crate) devices: Vec<Device>,
    /// The id of the one that asks.
    pub(crate) own: Option<String>,
}
