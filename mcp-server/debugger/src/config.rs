//! The user's own debug adapters.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A debug adapter for when there is no editor.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdapterConfig {
    /// The program and its arguments. It is spoken to on stdio, or over TCP if an argument holds `${port}`.
    #[schemars(length(min = 1))]
    pub command: Vec<String>,
    /// The endings of the programs that it debugs, such as `.rb`.
    #[serde(default)]
    pub extensions: Vec<String>,
    /// Added to each launch configuration.
    #[serde(default)]
    pub launch: Map<String, Value>,
}

/// The user's own adapters, by the `type` that names them in `launch.json`.
pub type Adapters = BTreeMap<String, AdapterConfig>;
