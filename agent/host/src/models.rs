//! What a model picker shows.

use anyhow::Result;
use helve_providers::{PRESETS, ProviderError};
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Config;
use crate::{AgentOptions, DEFAULT_CHOICE, Host, ProviderAnswer};

/// Each level with its title.
pub const EFFORTS: [(&str, &str); 6] = [
    (DEFAULT_CHOICE, "Default"),
    ("low", "Low"),
    ("medium", "Medium"),
    ("high", "High"),
    ("xhigh", "X High"),
    ("ultra", "Ultra (a team: many more tokens)"),
];

#[derive(Serialize, JsonSchema)]
pub struct Models {
    /// Those in the settings, or else the local services that answer.
    pub providers: Vec<ProviderModels>,
    /// The id of the one that the next message would go to.
    pub current: Option<String>,
    pub effort: Option<String>,
    pub presets: Vec<PresetInfo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderModels {
    pub name: String,
    /// Its base URL, without a password or a query.
    pub address: String,
    pub models: Vec<ModelEntry>,
    /// Why it listed none.
    pub problem: Option<String>,
    pub needs_key: bool,
    pub is_unreachable: bool,
    #[serde(skip)]
    pub error: Option<ProviderError>,
}

#[derive(Serialize, JsonSchema)]
pub struct ModelEntry {
    /// As the `model` setting takes it.
    pub id: String,
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PresetInfo {
    name: &'static str,
    title: &'static str,
    /// Empty where each account has its own.
    base_url: &'static str,
    is_hosted: bool,
}

impl ModelEntry {
    fn new(config: &Config, provider: &str, name: &str) -> Self {
        let is_configured = config.user.provider_named(provider).is_some();
        Self { id: if is_configured { format!("{provider}/{name}") } else { name.to_owned() }, name: name.to_owned() }
    }
}

impl ProviderModels {
    pub fn new(config: &Config, (provider, answer): ProviderAnswer) -> Self {
        let for_chat = answer.iter().flatten().filter(|model| model.may_be_default);
        Self {
            models: for_chat.map(|model| ModelEntry::new(config, &provider.name, &model.name)).collect(),
            needs_key: answer.as_ref().is_err_and(ProviderError::is_about_key),
            is_unreachable: matches!(answer, Err(ProviderError::Unreachable { .. })),
            problem: answer.as_ref().err().map(ToString::to_string),
            error: answer.err(),
            address: provider.address(),
            name: provider.name,
        }
    }
}

impl Models {
    pub async fn list(host: &Host, options: &AgentOptions) -> Result<Self> {
        let config = host.config(&drop)?;
        let selection = host.select(&config, options)?;
        let answers = host.ask_providers(&config, options).await?;
        let mut providers: Vec<_> = answers.into_iter().map(|answer| ProviderModels::new(&config, answer)).collect();

        let chosen = selection.provider.map(|provider| provider.name);
        let mut candidates: Vec<_> =
            providers.iter_mut().filter(|listed| chosen.as_ref().is_none_or(|name| *name == listed.name)).collect();
        let is_meant = |model: &&ModelEntry| {
            selection
                .model
                .name
                .as_deref()
                .is_none_or(|name| model.name == name || model.name.strip_suffix(":latest") == Some(name))
        };
        let mut current =
            candidates.iter().flat_map(|listed| &listed.models).find(is_meant).map(|model| model.id.clone());
        // Many gateways list nothing, or not all that they serve.
        if let (None, Some(listed), Some(name)) = (&current, candidates.first_mut(), &selection.model.name) {
            let unlisted = ModelEntry::new(&config, &listed.name, name);
            current = Some(unlisted.id.clone());
            listed.models.insert(0, unlisted);
        }
        let presets = PRESETS.iter().map(|preset| PresetInfo {
            name: preset.name,
            title: preset.title,
            base_url: preset.base_url,
            is_hosted: preset.key_variable.is_some(),
        });
        let effort = options.effort.as_ref().or(config.user.effort.as_ref()).map(ToString::to_string);
        Ok(Self { providers, current, effort, presets: presets.collect() })
    }
}
