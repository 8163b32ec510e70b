use std::collections::BTreeMap;

use helve_providers::{PRESETS, Preset, Provider};
use schemars::JsonSchema;
use serde::Deserialize;

use super::user_path::UserPath;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderConfig {
    /// Unique among the providers.
    pub name: String,
    /// The API's root, which may have a query. A preset has a default.
    pub base_url: Option<String>,
    /// A preset: openai, azure, anthropic, groq, deepseek, together, xai, openrouter, gemini, ollama, lmstudio,
    /// llamacpp or vllm. By default, the preset of the same name, or else any OpenAI-compatible service.
    pub kind: Option<String>,
    /// The model to use with this provider.
    pub model: Option<String>,
    /// The variable that holds the key.
    pub api_key_env: Option<String>,
    pub api_key_command: Option<KeyCommand>,
    /// The header that carries the key, if it is not the service's usual one.
    pub api_key_header: Option<String>,
    /// Sent with each request.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// PEM certificates to trust besides the system's, for this provider only.
    pub ca_file: Option<UserPath>,
    /// A PEM client certificate, which may be followed by its key.
    pub client_cert_file: Option<UserPath>,
    /// The client certificate's key, if it has a file of its own.
    pub client_key_file: Option<UserPath>,
    /// Requests at once. By default 1 for a local service, and else 8.
    pub max_concurrent: Option<std::num::NonZeroU16>,
    /// The most tokens to ask for in a reply, with its reasoning. By default, as many as the model allows, up to 32,768.
    pub max_reply_tokens: Option<std::num::NonZeroU32>,
    /// How long a reply may be silent before it counts as stalled.
    pub stall_seconds: Option<std::num::NonZeroU32>,
}

/// Prints the key. It is run again when the service answers 401.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a shell command, or a list of a program and its arguments")]
pub enum KeyCommand {
    Shell(String),
    Words(Vec<String>),
}

impl ProviderConfig {
    /// Ollama at a given URL is recognised by asking, which is surer than its name.
    pub(crate) fn preset(&self) -> Option<&'static Preset> {
        match &self.kind {
            Some(kind) => Preset::named(kind),
            None => Preset::named(&self.name).filter(|preset| self.base_url.is_none() || preset.name != "ollama"),
        }
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.base_url.as_deref().or(self.preset().map(|preset| preset.base_url)).filter(|url| !url.is_empty())
    }

    /// The key at fault, and what is wrong with it.
    pub(super) fn problem(&self) -> Option<(&'static str, String)> {
        let (key, problem) = match self.url().map(Provider::at) {
            _ if self.name.trim().is_empty() => ("name", "is empty. Give the provider a name"),
            _ if self.kind.is_some() && self.preset().is_none() => {
                return Some(("kind", format!("must be one of: {}", preset_names())));
            }
            None => ("", "has no `baseUrl`. Add the root of its API"),
            Some(Err(_)) => ("baseUrl", "must start with http:// or https://"),
            _ if self.api_key_env.is_some() && self.api_key_command.is_some() => {
                ("apiKeyCommand", "cannot be used with `apiKeyEnv`. Keep one")
            }
            _ if self.client_key_file.is_some() && self.client_cert_file.is_none() => {
                ("clientKeyFile", "needs a `clientCertFile`")
            }
            _ => return None,
        };
        Some((key, problem.to_owned()))
    }
}

pub(crate) fn preset_names() -> String {
    PRESETS.iter().map(|preset| preset.name).collect::<Vec<_>>().join(", ")
}
