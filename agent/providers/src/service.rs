use std::sync::Arc;

use crate::http::Http;
use crate::wire::{Wire, ollama, openai};
use crate::{Provider, ProviderError};

/// Words in the names of models that cannot chat.
const NOT_FOR_CHAT: [&str; 8] = ["embed", "rerank", "whisper", "tts", "dall-e", "moderation", "minilm", "bge-"];

#[derive(Clone, Debug)]
pub struct ModelInfo {
    pub name: String,
    pub context_size: Option<u64>,
    /// Whether Helve may pick it when the user has named none.
    pub may_be_default: bool,
}

impl ModelInfo {
    pub(crate) fn named(name: &str) -> Self {
        let may_be_default = !NOT_FOR_CHAT.iter().any(|word| name.to_lowercase().contains(word));
        Self { name: name.to_owned(), context_size: None, may_be_default }
    }
}

/// A provider whose format is known. Cheap to clone.
#[derive(Clone)]
pub struct Service {
    pub(crate) http: Arc<Http>,
    pub(crate) wire: Wire,
}

impl Service {
    pub async fn connect(provider: Provider) -> Result<Self, ProviderError> {
        let http = Http::new(provider)?;
        let wire = if ollama::is_ollama(&http).await? { Wire::Ollama } else { Wire::OpenAi };
        Ok(Self { http: Arc::new(http), wire })
    }

    pub fn provider(&self) -> &Provider {
        &self.http.provider
    }

    pub async fn models(&self) -> Result<Vec<ModelInfo>, ProviderError> {
        match self.wire {
            Wire::OpenAi => openai::models(&self.http).await,
            Wire::Ollama => ollama::models(&self.http).await,
        }
    }

    /// The first of `models` that can chat.
    pub(crate) async fn default_model(&self, models: Vec<ModelInfo>) -> Result<ModelInfo, ProviderError> {
        for model in models.into_iter().filter(|model| model.may_be_default) {
            if self.wire != Wire::Ollama
                || ollama::show(&self.http, &model.name).await.is_ok_and(|details| ollama::can_chat(&details))
            {
                return Ok(model);
            }
        }
        let advice = match self.wire {
            Wire::Ollama => "Get one with `ollama pull`, such as qwen3-coder.",
            Wire::OpenAi => "Load one, or name it with --model.",
        };
        Err(ProviderError::NoModel { provider: self.provider().name.clone(), advice })
    }
}
