//! One model on one service, ready to be asked.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

use crate::api::{anthropic, ollama, ollama_context, openai, responses};
use crate::effort::EffortStyle;
use crate::quirks::{Quirks, Sent};
use crate::reply::stalled;
use crate::reply_limit::ReplyLimit;
use crate::request::ChatBody;
use crate::wire::{Parameter, Wire};
use crate::{Effort, Message, ModelInfo, ModelProfile, Notify, Preset, ProviderError, ReplyStream, Service};

const USUAL_REPLY_TOKENS: u64 = 32_768;

/// The user's choices. Whatever is left out is asked of the service.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelChoice {
    pub name: Option<String>,
    pub context_size: Option<u64>,
    /// By `MODEL` or `PROVIDER/MODEL`, for when `context_size` is not given.
    pub context_sizes: BTreeMap<String, u64>,
    /// Keyed like `context_sizes`. Without an entry, the model's size decides.
    pub profiles: BTreeMap<String, ModelProfile>,
}

/// How many tokens a request and its reply may hold together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContextSize {
    pub tokens: u64,
    /// Neither the user nor the service gave a size.
    pub is_assumed: bool,
}

impl ContextSize {
    pub const ASSUMED_TOKENS: u64 = 32_768;
}

pub struct Model {
    service: Service,
    info: ModelInfo,
    profile: ModelProfile,
    /// Changes if Ollama turns out to lack the memory, or once LM Studio has loaded the model.
    context_size: Mutex<ContextSize>,
    /// The most that the service has been found to take, if that is less than `context_size`.
    usable_tokens: Mutex<Option<u64>>,
    quirks: Mutex<Quirks>,
}

/// How one reply is to be generated. A service that cannot do as it says generates as usual.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampling<'a> {
    pub effort: Option<&'a Effort>,
    /// In place of the usual one.
    pub temperature: Option<f64>,
    /// In llama.cpp's GBNF.
    pub grammar: Option<&'a str>,
    pub top_p: Option<f64>,
    pub max_tokens: Option<u64>,
    /// The JSON Schema that the whole reply must fit.
    pub output_schema: Option<&'a Value>,
    /// It is another program's request, which retries and limits its requests by itself.
    pub is_relayed: bool,
}

/// What the user should know while a request is under way.
#[derive(Debug)]
pub enum Notice {
    Warning(String),
    Retrying { cause: String, wait: Duration, retry: u32, most_retries: u32 },
}

impl Model {
    pub async fn open(service: Service, choice: &ModelChoice, notify: Notify<'_>) -> Result<Self, ProviderError> {
        let mut info = match &choice.name {
            Some(name) => ModelInfo::named(name),
            None => service.default_model(service.models().await?).await?,
        };
        let names =
            [format!("{}/{}", service.provider().name, info.name), info.name.clone(), info.name.replace(":latest", "")];
        let mut size =
            choice.context_size.or_else(|| names.iter().find_map(|name| choice.context_sizes.get(name).copied()));
        if service.wire == Wire::Ollama {
            let details = ollama::show(&service.http, &info.name).await?;
            info = ollama::describe(info, &details);
            if size.is_none() {
                let (tokens, is_reduced) = ollama_context::choose(&service.http, &info.name, &details).await;
                is_reduced.then(|| notify(short_of_memory(tokens)));
                size = Some(tokens);
            }
        } else {
            info = service.describe(info, size.is_none()).await;
            size = size.or(info.context_size);
        }
        let context_size =
            ContextSize { tokens: size.unwrap_or(ContextSize::ASSUMED_TOKENS), is_assumed: size.is_none() };
        let chosen_profile = names.iter().find_map(|name| choice.profiles.get(name).copied());
        let profile = chosen_profile.unwrap_or(ModelProfile::of_size(info.parameter_count));
        Ok(Self {
            quirks: Mutex::new(Quirks::new(reply_limit(&service, &info))),
            service,
            info,
            profile,
            context_size: Mutex::new(context_size),
            usable_tokens: Mutex::default(),
        })
    }

    pub fn name(&self) -> &str {
        &self.info.name
    }

    pub fn profile(&self) -> ModelProfile {
        self.profile
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn context_size(&self) -> ContextSize {
        let stated = *self.context_size.lock();
        let usable = self.usable_tokens.lock().filter(|tokens| *tokens < stated.tokens);
        usable.map_or(stated, |tokens| ContextSize { tokens, is_assumed: false })
    }

    /// After a request of about `sent` tokens was too long, the context counts as smaller: as the size that `error`
    /// names, or else as three quarters of that request.
    pub fn shrink_context(&self, error: &ProviderError, sent: u64) {
        // If the named size is no news, it is the estimate of the request that was too low.
        let named = error.named_window().filter(|named| *named < self.context_size().tokens);
        *self.usable_tokens.lock() = Some(named.unwrap_or(sent / 4 * 3).max(1));
    }

    /// For when shrinking has not helped, so that a wrong guess does not block later requests.
    pub fn restore_context(&self) {
        *self.usable_tokens.lock() = None;
    }

    /// True unless the model is known not to. The service may still refuse them.
    pub fn takes_images(&self) -> bool {
        self.info.takes_images && !self.quirks.lock().has_no_images
    }

    pub fn takes_effort(&self) -> bool {
        self.effort_style(self.service.wire) != EffortStyle::Unsupported
    }

    /// Waits for a free request slot, and retries where that can help. Nothing is retried once a reply has output.
    ///
    /// The context size may be smaller afterwards, and the service may then have cut the request.
    pub async fn ask(
        &self,
        messages: &[Message],
        sampling: Sampling<'_>,
        tell: &(dyn Fn(Notice) + Sync),
    ) -> Result<ReplyStream, ProviderError> {
        let notify = |warning| tell(Notice::Warning(warning));
        let http = &self.service.http;
        let provider = self.service.provider();
        let has_images = messages.iter().any(|message| !message.images.is_empty());
        if has_images && !self.info.takes_images && !std::mem::replace(&mut self.quirks.lock().has_no_images, true) {
            notify(format!("{} takes no images, so they are left out.", self.name()));
        }
        let is_queued = !sampling.is_relayed || provider.max_concurrent.is_some();
        let request_slot = if is_queued { provider.request_slots().acquire_owned().await.ok() } else { None };
        let mut retries = 0;
        let mut is_limited = true;
        let mut stream = loop {
            let sent = self.plan(messages, sampling, is_limited);
            let error = match self.send(&sent).await {
                Ok(stream) => break stream,
                Err(error) if error.is_garbled_call(sent.wire) => {
                    break ReplyStream::garbled(Arc::clone(http), sent.wire);
                }
                Err(error) => error,
            };
            // A request that ran beside this one has been refused too, and the quirks have changed since.
            if matches!(error, ProviderError::Refused { .. }) && self.quirks.lock().revision != sent.revision {
                continue;
            }
            let notice = self.quirks.lock().learn(&error, &sent);
            let optional_limit = sent.reply_tokens.filter(|_| sent.wire != Wire::Anthropic);
            if let Some(notice) = notice {
                notify(format!("{} {notice}.", provider.name));
            } else if optional_limit.is_some_and(|limit| self.quirks.lock().reply_limit.adds_to_overflow(&error, limit))
            {
                is_limited = false;
            } else if self.shrink_after(&error) {
                notify(short_of_memory(self.context_size().tokens));
            } else if let Some(wait) = error.retry().wait(retries).filter(|_| !sampling.is_relayed) {
                retries += 1;
                tell(retry_notice(&error, wait, retries));
                tokio::time::sleep(wait).await;
            } else {
                return Err(error);
            }
        };
        stream.request_slot = request_slot;
        if self.info.is_unloaded
            && self.context_size().is_assumed
            && let Some(tokens) = self.service.loaded_context_size(self.name()).await
        {
            *self.context_size.lock() = ContextSize { tokens, is_assumed: false };
            notify(format!("{} has loaded {} with a context of {tokens} tokens.", provider.name, self.name()));
        }
        Ok(stream)
    }

    fn effort_style(&self, wire: Wire) -> EffortStyle {
        match wire {
            Wire::Responses => EffortStyle::Nested,
            Wire::Ollama => EffortStyle::Ollama,
            _ => self.preset().map_or(EffortStyle::Field, |preset| preset.effort),
        }
    }

    fn preset(&self) -> Option<&'static Preset> {
        self.service.provider().preset.or(self.info.served_by)
    }

    /// The request to send, given all that the service has refused so far.
    fn plan<'a>(&self, messages: &'a [Message], sampling: Sampling<'_>, is_limited: bool) -> Sent<'a> {
        let Sampling { effort, temperature, grammar, top_p, max_tokens, output_schema, .. } = sampling;
        let window = self.context_size.lock().tokens;
        let quirks = self.quirks.lock();
        let wire = if quirks.needs_responses { Wire::Responses } else { self.service.wire };
        let effort = effort.map(|effort| effort.at_most(quirks.highest_effort.as_ref()));
        let reply_tokens = quirks.reply_limit.tokens(messages, window, max_tokens).filter(|_| is_limited);
        // At temperature 0, a reasoning model tends to loop.
        let is_greedy = self.profile == ModelProfile::Small && !self.info.reasons && effort.is_none();
        let temperature = temperature.map(Value::from).or_else(|| is_greedy.then(|| 0.into()));
        let mut parameters = match wire {
            Wire::OpenAi => openai::parameters(temperature),
            Wire::Responses => responses::parameters(temperature),
            Wire::Ollama => ollama::parameters(window, reply_tokens, temperature, top_p),
            Wire::Anthropic => Vec::new(),
        };
        let top_p = top_p.filter(|_| matches!(wire, Wire::OpenAi | Wire::Responses));
        parameters.extend(top_p.map(|share| Parameter::optional("top_p", share.into(), &[])));
        parameters.extend(output_schema.and_then(|schema| wire.output_format(schema)));
        parameters.extend(reply_tokens.and_then(|tokens| quirks.reply_limit.parameter(wire, tokens)));
        let is_routed_claude = wire == Wire::OpenAi && self.name().to_lowercase().contains("claude");
        parameters.extend((wire == Wire::Anthropic || is_routed_claude).then(anthropic::cache_control));
        parameters.extend(effort.iter().flat_map(|effort| self.effort_style(wire).parameters(effort)));
        // A grammar would leave no room for reasoning.
        let takes_grammar = effort.is_none() && self.preset().is_some_and(|preset| preset.name == "llamacpp");
        let grammar = grammar.filter(|_| takes_grammar);
        parameters.extend(grammar.map(|grammar| Parameter::optional("grammar", grammar.into(), &[])));
        parameters.retain(|parameter| !quirks.refused.contains(parameter));
        Sent { wire, messages, parameters, effort, reply_tokens, revision: quirks.revision }
    }

    async fn send(&self, sent: &Sent<'_>) -> Result<ReplyStream, ProviderError> {
        let http = &self.service.http;
        let url = match sent.wire {
            Wire::OpenAi => http.provider.url("chat/completions"),
            Wire::Responses => http.provider.url("responses"),
            Wire::Ollama => http.provider.server_url("api/chat"),
            Wire::Anthropic => http.provider.url("messages"),
        };
        let body = ChatBody::new(self.name(), sent, &self.quirks.lock());
        let opening = async { ReplyStream::open(Arc::clone(http), sent.wire, http.post(url, &body).await?).await };
        let time_limit = http.provider.silence_limit(false);
        tokio::time::timeout(time_limit, opening).await.map_err(|_| stalled(http, time_limit))??.begin().await
    }

    /// Halves the context after an out-of-memory error. Only Ollama knows the memory of a GPU or of a remote machine.
    fn shrink_after(&self, error: &ProviderError) -> bool {
        let tokens = self.context_size.lock().tokens;
        let can_shrink = self.service.wire == Wire::Ollama
            && error.service_message().contains("memory")
            && tokens > ollama_context::SMALLEST;
        if can_shrink {
            self.context_size.lock().tokens = (tokens / 2).max(ollama_context::SMALLEST);
        }
        can_shrink
    }
}

fn reply_limit(service: &Service, info: &ModelInfo) -> ReplyLimit {
    let provider = service.provider();
    let preset = provider.preset.or(info.served_by);
    let ceiling = match provider.max_reply_tokens {
        Some(chosen) => chosen,
        None if service.wire == Wire::Anthropic => anthropic::reply_ceiling(info.max_reply_tokens),
        // A server that the user runs cuts a reply only where they have told it to.
        None if service.wire == Wire::Ollama || preset.is_some_and(Preset::is_self_hosted) => {
            return ReplyLimit::on_request();
        }
        None => info.max_reply_tokens.map_or(USUAL_REPLY_TOKENS, |listed| listed.min(USUAL_REPLY_TOKENS)),
    };
    // Older compatible services ignore the new field.
    let prefers_new_field =
        provider.known_preset().is_some_and(|preset| matches!(preset.name, "openai" | "azure" | "groq"));
    ReplyLimit::new(prefers_new_field, ceiling)
}

fn retry_notice(error: &ProviderError, wait: Duration, retry: u32) -> Notice {
    let cause = error.to_string();
    let cause = cause.lines().next().unwrap_or_default().trim_end_matches(" Try again.");
    Notice::Retrying { cause: cause.to_owned(), wait, retry, most_retries: error.retry().most_retries() }
}

fn short_of_memory(tokens: u64) -> String {
    let advice = "Close other programs, or set a smaller context size.";
    format!("Memory is short, so the context is {tokens} tokens. {advice}")
}
