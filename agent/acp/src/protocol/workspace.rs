//! A window's settings, and what it can look up in its workspace.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use helve_conversation::{Agent, SlashCommand};
use helve_gate::{ListedGrant, RunningCommand};
use helve_host::ProviderEntry;
use helve_workspace::TurnId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::hub::Access;

/// Sent before any session is opened, and again after each change.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Configure {
    /// In the shape of `config.jsonc`, which they override.
    #[serde(default)]
    pub(crate) settings: Map<String, Value>,
    /// API keys, by provider.
    #[serde(default)]
    pub(crate) keys: HashMap<String, String>,
    /// By provider, the `address` that its key was given for. The key is sent to no other.
    #[serde(default, rename = "keyAddresses")]
    pub(crate) key_addresses: HashMap<String, String>,
    /// For each root, globs of the paths that `_helve/files` leaves out.
    #[serde(default)]
    pub(crate) excluded: Vec<Vec<String>>,
    pub(crate) access: Access,
    /// With `noFolder`, conversations are kept here, so that they can be loaded after a restart. The editor makes and
    /// deletes this folder.
    #[serde(rename = "temporaryFolder")]
    pub(crate) temporary_folder: Option<PathBuf>,
    /// Sessions that open from now on send `_helve/chat` in place of `_helve/events`.
    #[serde(default)]
    pub(crate) transcript: bool,
}

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "it is there for its schema")]
pub(crate) struct ListModels {
    /// With it, the chat's own choice of a model counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
}

/// Lists the models of a provider that is not in the settings yet.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct TryProvider {
    pub(crate) provider: ProviderEntry,
    pub(crate) key: String,
}

#[derive(JsonSchema)]
pub(crate) struct ListCommands {}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Commands {
    pub(crate) commands: Vec<SlashCommand>,
    pub(crate) agents: Vec<Arc<Agent>>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct FindFiles {
    pub(crate) text: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Files {
    pub(crate) paths: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ReadEarlier {
    pub(crate) turn: TurnId,
    pub(crate) path: String,
}

/// A file as it was before a turn changed it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Earlier {
    /// Absolute.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ListGrants {
    /// With it, those that were kept for this chat are listed too.
    pub(crate) session_id: Option<String>,
}

/// The answer has those that are left.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Revoke {
    pub(crate) session_id: Option<String>,
    pub(crate) id: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct KeptGrants {
    pub(crate) grants: Vec<ListedGrant>,
}

/// The commands that run in the background now, whoever started them. It is sent after each start and end.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Background {
    pub(crate) commands: Vec<RunningCommand>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopCommand {
    pub(crate) id: u32,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Warning {
    pub(crate) message: String,
}
