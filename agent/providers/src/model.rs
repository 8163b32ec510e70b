//! One model on one service, ready to be asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::reply::stalled;
use crate::wire::{ChatBody, Wire, ollama, ollama_context, openai};
use crate::{Message, ProviderError, ReplyStream, Service};

const ASSUMED_CONTEXT: u64 = 32_768;

/// What the user has decided. The rest is found out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelChoice {
    pub name: Option<String>,
    pub context_size: Option<u64>,
}

/// How many tokens a request and its reply may hold together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextSize {
    pub tokens: u64,
    /// Neither the user nor the service told it.
    pub is_assumed: bool,
}

pub struct Model {
    service: Service,
    name: String,
    /// Shrinks if Ollama turns out to lack the memory.
    context_tokens: AtomicU64,
    is_context_assumed: bool,
}

impl Model {
    /// `notify` is told of anything that the user should know.
    pub async fn open(
        service: Service,
        choice: &ModelChoice,
        notify: &(dyn Fn(String) + Sync),
    ) -> Result<Self, ProviderError> {
        let (name, listed_size) = if let Some(name) = &choice.name {
            (name.clone(), None)
        } else {
            let model = service.default_model(service.models().await?).await?;
            (model.name, model.context_size)
        };
        let mut size = choice.context_size.or(listed_size);
        if service.wire == Wire::Ollama && size.is_none() {
            let details = ollama::show(&service.http, &name).await?;
            let (tokens, is_reduced) = ollama_context::choose(&service.http, &details).await;
            if is_reduced {
                notify(short_of_memory(tokens));
            }
            size = Some(tokens);
        }
        let context_tokens = AtomicU64::new(size.unwrap_or(ASSUMED_CONTEXT));
        Ok(Self { service, name, context_tokens, is_context_assumed: size.is_none() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn context_size(&self) -> ContextSize {
        ContextSize { tokens: self.context_tokens.load(Ordering::Relaxed), is_assumed: self.is_context_assumed }
    }

    pub async fn ask(
        &self,
        messages: &[Message],
        notify: &(dyn Fn(String) + Sync),
    ) -> Result<ReplyStream, ProviderError> {
        loop {
            let (http, patience) = (&self.service.http, self.service.provider().silence_limit());
            match tokio::time::timeout(patience, self.send(messages)).await.map_err(|_| stalled(http, patience))? {
                Err(error) if self.shrink_after(&error) => notify(short_of_memory(self.context_size().tokens)),
                result => return result,
            }
        }
    }

    async fn send(&self, messages: &[Message]) -> Result<ReplyStream, ProviderError> {
        let (http, wire) = (&self.service.http, self.service.wire);
        let (url, parameters) = match wire {
            Wire::OpenAi => (http.provider.url("chat/completions"), openai::parameters()),
            Wire::Ollama => (http.provider.server_url("api/chat"), ollama::parameters(self.context_size().tokens)),
        };
        let parameters = parameters.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let response = http.post(url, &ChatBody { model: &self.name, messages, stream: true, parameters }).await?;
        ReplyStream::open(Arc::clone(http), wire, response).await
    }

    /// Only Ollama knows the memory of a graphics card or of another machine, and tells by refusing.
    fn shrink_after(&self, error: &ProviderError) -> bool {
        let tokens = self.context_size().tokens;
        let can_shrink = self.service.wire == Wire::Ollama
            && error.complaint().contains("memory")
            && tokens > ollama_context::SMALLEST;
        if can_shrink {
            self.context_tokens.store((tokens / 2).max(ollama_context::SMALLEST), Ordering::Relaxed);
        }
        can_shrink
    }
}

fn short_of_memory(tokens: u64) -> String {
    format!("Memory is short, so the context is {tokens} tokens. Close other programs, or set it with --context-size.")
}
