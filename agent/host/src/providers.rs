//! From settings and flags to the provider and model that are meant.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use helve_providers::{
    KeySource, Model, ModelChoice, ModelInfo, Notify, Provider, ProviderError, Service, discover, local_providers,
};

use crate::config::{Config, ProviderConfig, UserConfig, preset_names};
use crate::home::variable;
use crate::{AgentOptions, Host};

pub type ProviderAnswer = (Provider, Result<Vec<ModelInfo>, ProviderError>);

/// Two equal selections mean the same model, so its connection and what has been learned of it can be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// `None` means whichever local service answers.
    pub provider: Option<Provider>,
    pub model: ModelChoice,
    omits_context_warning: bool,
}

impl Selection {
    pub async fn open(&self, notify: Notify<'_>) -> Result<Model, ProviderError> {
        let mut choice = self.model.clone();
        let service = if let Some(provider) = self.provider.clone() {
            Service::connect(provider).await?
        } else {
            let (service, name) = discover(Host::local_providers(), choice.name.as_deref()).await?;
            choice.name = Some(name);
            service
        };
        let model = Model::open(service, &choice, notify).await?;
        let size = model.context_size();
        if size.is_assumed && !self.omits_context_warning {
            notify(format!(
                "The context size of {} is not known, so {} tokens are assumed. Set it with \
                 --context-size or `contextSizes`.",
                model.name(),
                size.tokens
            ));
        }
        Ok(model)
    }
}

/// Splits `PROVIDER/MODEL`. Many models' own names have a slash, so the first part counts only if it names one of the
/// user's providers, and no other has been `chosen`.
fn split_model<'a>(
    user: &UserConfig,
    model: Option<&'a str>,
    chosen: Option<&str>,
) -> (Option<&'a str>, Option<&'a str>) {
    match model.and_then(|model| model.split_once('/')) {
        Some((name, model)) if user.provider_named(name).is_some() && chosen.is_none_or(|chosen| chosen == name) => {
            (Some(name), Some(model))
        }
        _ => (None, model),
    }
}

async fn ask(provider: Provider) -> ProviderAnswer {
    (provider.clone(), async { Service::connect(provider).await?.models().await }.await)
}

impl Host {
    pub fn local_providers() -> Vec<Provider> {
        local_providers(variable("OLLAMA_HOST").as_deref())
    }

    /// Returns as soon as one local service has listed a chat model.
    pub async fn has_local_model() -> bool {
        let answers: FuturesUnordered<_> = Self::local_providers().into_iter().map(ask).collect();
        answers.any(async |(_, models)| models.iter().flatten().any(|model| model.may_be_default)).await
    }

    pub fn select(&self, config: &Config, options: &AgentOptions) -> Result<Selection> {
        let user = &config.user;
        let omits_context_warning = options.omits_context_warning;
        let choose = |name: Option<&str>| ModelChoice {
            name: name.map(str::to_owned),
            context_size: options.context_size,
            context_sizes: user.context_sizes.clone(),
            profiles: user.model_profiles.clone(),
        };
        if let Some(provider) = options.base_url.clone() {
            let key = KeySource::Variable { name: "HELVE_API_KEY".to_owned(), is_required: false };
            let model = choose(options.model.as_deref().or(user.model.as_deref()));
            return Ok(Selection { provider: Some(Provider { key, ..provider }), model, omits_context_warning });
        }
        let (flag_provider, flag_model) = split_model(user, options.model.as_deref(), options.provider.as_deref());
        let (usual_provider, usual_model) = split_model(user, user.model.as_deref(), None);
        let first = user.providers.first().map(|provider| provider.name.as_str());
        let usual_provider = usual_provider.or(user.provider.as_deref()).or(first);

        let name = options.provider.as_deref().or(flag_provider).or(usual_provider);
        let own_model = name.and_then(|name| user.provider_named(name)?.model.as_deref());
        // `model` was chosen for the usual provider, so with another it is only the last resort.
        let fallback = if name == usual_provider { usual_model.or(own_model) } else { own_model.or(usual_model) };
        let provider = name.map(|name| self.provider_named(config, name)).transpose()?;
        Ok(Selection { provider, model: choose(flag_model.or(fallback)), omits_context_warning })
    }

    /// The models of the chosen provider, or else of all that are set, or else of the local services that answer.
    pub async fn ask_providers(&self, config: &Config, options: &AgentOptions) -> Result<Vec<ProviderAnswer>> {
        let own = &config.user.providers;
        let mut providers: Vec<Provider> = if options.provider.is_some() || options.base_url.is_some() || own.is_empty()
        {
            self.select(config, options)?.provider.into_iter().collect()
        } else {
            own.iter().map(|provider| self.provider_named(config, &provider.name)).collect::<Result<_>>()?
        };
        let is_guessing = providers.is_empty();
        if is_guessing {
            providers = Self::local_providers();
        }
        let mut answers = futures::future::join_all(providers.into_iter().map(ask)).await;
        answers.retain(|(_, answer)| !is_guessing || answer.is_ok());
        Ok(answers)
    }

    /// One of the user's providers, or else a preset as it comes.
    pub fn provider_named(&self, config: &Config, name: &str) -> Result<Provider> {
        let preset = ProviderConfig { name: name.to_owned(), ..ProviderConfig::default() };
        let settings = config.user.provider_named(name).unwrap_or(&preset);
        let url = settings.url().ok_or_else(|| {
            let own: Vec<&str> = config.user.providers.iter().map(|provider| provider.name.as_str()).collect();
            let own = if own.is_empty() { String::new() } else { format!(" Yours are: {}.", own.join(", ")) };
            let file = self.home.config_file();
            if settings.preset().is_some() {
                let entry = format!(r#"{{ "name": "{name}", "baseUrl": "…" }}"#);
                return anyhow!(
                    "The preset {name} needs your own address. Add {entry} to `providers` in {}.",
                    file.display()
                );
            }
            anyhow!(
                "There is no provider \"{name}\". Add it, with its `baseUrl`, to `providers` in {}.{own} Presets: {}.",
                file.display(),
                preset_names()
            )
        })?;
        let moved_ollama = || {
            Self::local_providers().into_iter().find(|local| {
                settings.base_url.is_none() && local.name == "Ollama" && local.preset == settings.preset()
            })
        };
        let mut provider = moved_ollama().map_or_else(|| Provider::at(url), Ok)?;
        let path = |file: &Option<_>| file.clone().map(|crate::config::UserPath(path)| path);
        provider.name.clone_from(&settings.name);
        provider.preset = settings.preset().or(provider.preset);
        provider.key = self.key_source(config, settings, &provider);
        provider.key_header.clone_from(&settings.api_key_header);
        provider.headers.clone_from(&settings.headers);
        provider.ca_file = path(&settings.ca_file);
        provider.client_cert_file = path(&settings.client_cert_file);
        provider.client_key_file = path(&settings.client_key_file);
        provider.max_concurrent = settings.max_concurrent.map(Into::into);
        provider.max_reply_tokens = settings.max_reply_tokens.map(|tokens| tokens.get().into());
        provider.stall_limit = settings.stall_seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        Ok(provider)
    }
}
