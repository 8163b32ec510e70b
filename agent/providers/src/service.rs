use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::api::lm_studio::LmStudioModels;
use crate::api::ollama;
use crate::http::Http;
use crate::wire::Wire;
use crate::{ModelInfo, Preset, Provider, ProviderError};

/// How long to wait for optional details about a model.
const DESCRIPTION_TIME: Duration = Duration::from_secs(3);

/// A provider whose format is known. Cheap to clone.
#[derive(Clone)]
pub struct Service {
    pub(crate) http: Arc<Http>,
    pub(crate) wire: Wire,
}

impl Service {
    pub async fn connect(provider: Provider) -> Result<Self, ProviderError> {
        let http = Http::new(provider).await?;
        let wire = match http.provider.known_preset() {
            _ if http.provider.base_url.path().trim_end_matches('/').ends_with("/responses") => Wire::Responses,
            Some(preset) => preset.wire,
            None if ollama::is_ollama(&http).await? => Wire::Ollama,
            None => Wire::OpenAi,
        };
        Ok(Self { http: Arc::new(http), wire })
    }

    pub fn provider(&self) -> &Provider {
        &self.http.provider
    }

    /// Loaded models come first.
    pub async fn models(&self) -> Result<Vec<ModelInfo>, ProviderError> {
        if self.wire == Wire::Ollama {
            return ollama::models(&self.http).await;
        }
        let mut models = self.models_in(&self.http.get(self.list_url()).await?)?;
        if models.len() > 1
            && self.may_be_self_hosted()
            && let Some(lm_studio_models) = self.lm_studio_models().await
        {
            models.sort_by_key(|model| lm_studio_models.context_size(&model.name).is_none());
        }
        Ok(models)
    }

    fn models_in(&self, list: &Value) -> Result<Vec<ModelInfo>, ProviderError> {
        let entries = list["data"].as_array().or_else(|| list.as_array());
        let entries =
            entries.ok_or_else(|| self.http.broken("is not a list of models. Name the model with --model."))?;
        Ok(entries.iter().filter_map(ModelInfo::listed).collect())
    }

    fn list_url(&self) -> url::Url {
        let mut url = self.provider().url("models");
        if self.wire == Wire::Anthropic {
            url.query_pairs_mut().append_pair("limit", "1000");
        }
        url
    }

    /// Adds the details that the service gives of a model. Many gateways give none, which is not an error.
    pub(crate) async fn describe(&self, mut info: ModelInfo, wants_size: bool) -> ModelInfo {
        let ask = async {
            let list = self.http.probe(self.list_url()).await.and_then(|list| self.models_in(&list));
            let list = list.unwrap_or_default();
            // llama.cpp answers to any name.
            let is_meant = |model: &&ModelInfo| {
                model.name == info.name
                    || (list.len() == 1 && model.served_by.is_some_and(|preset| preset.name == "llamacpp"))
            };
            if let Some(listed) = list.iter().find(is_meant) {
                info = ModelInfo { name: info.name.clone(), ..listed.clone() };
            }
            if wants_size && info.context_size.is_none() && self.may_be_self_hosted() {
                let lm_studio_models = LmStudioModels::ask(&self.http).await;
                info.context_size = lm_studio_models.context_size(&info.name);
                if info.context_size.is_none() {
                    // llama.cpp has the size that it has loaded its model with here.
                    info.add_limits(&self.http.probe(self.provider().server_url("props")).await.unwrap_or_default());
                }
                info.is_unloaded = info.context_size.is_none() && lm_studio_models.has_any();
            }
            if info.context_size.is_none() && !info.is_unloaded {
                info.add_limits(&self.details(&info.name).await.unwrap_or_default());
            }
        };
        let _ = tokio::time::timeout(DESCRIPTION_TIME, ask).await;
        info
    }

    /// What a service tells of a model outside its list.
    async fn details(&self, model: &str) -> Option<Value> {
        let provider = self.provider();
        let route = format!("models/{}", model.trim_start_matches("models/"));
        match provider.known_preset().map(|preset| preset.name) {
            // The list has dated names, and only this knows an alias.
            Some("anthropic") => self.http.probe(provider.url(&route)).await.ok(),
            // Its own API lies one step above the compatible one.
            Some("gemini") => self.http.probe_with_key_in("x-goog-api-key", provider.url(&format!("../{route}"))).await,
            // A gateway may be LiteLLM.
            None => {
                let list = self.http.probe(provider.url("model/info")).await.ok()?;
                list["data"].as_array()?.iter().find(|entry| entry["model_name"] == model).cloned()
            }
            _ => None,
        }
    }

    /// Whether it may be a server that the user runs, with an API of its own beside the common one.
    fn may_be_self_hosted(&self) -> bool {
        self.provider().preset.map_or(self.provider().is_local(), Preset::is_self_hosted)
    }

    async fn lm_studio_models(&self) -> Option<LmStudioModels> {
        tokio::time::timeout(DESCRIPTION_TIME, LmStudioModels::ask(&self.http)).await.ok()
    }

    pub(crate) async fn loaded_context_size(&self, model: &str) -> Option<u64> {
        self.lm_studio_models().await?.context_size(model)
    }

    /// The first of `models` that can chat.
    pub(crate) async fn default_model(&self, models: Vec<ModelInfo>) -> Result<ModelInfo, ProviderError> {
        for model in models.into_iter().filter(|model| model.may_be_default) {
            if self.wire != Wire::Ollama
                || ollama::show(&self.http, &model.name).await.is_ok_and(|details| ollama::can(&details, "completion"))
            {
                return Ok(model);
            }
        }
        let advice = match self.wire {
            Wire::Ollama => "Get one with `ollama pull`, such as qwen3-coder.",
            Wire::OpenAi | Wire::Responses | Wire::Anthropic => "Load one, or name it with --model.",
        };
        Err(ProviderError::NoModel { provider: self.provider().name.clone(), advice })
    }
}
