//! Trying a provider that the user has typed in, and saving their choices.

use anyhow::{Context, Result, ensure};
use helve_http::is_loopback;
use helve_providers::{Message, Notice, Notify, Preset, Role, Sampling, Secret};
use helve_workspace::jsonc;
use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::Url;

use crate::config::{self, CONTEXT_SIZES, Config, Overlay};
use crate::models::ProviderModels;
use crate::{AgentOptions, Host};

/// An entry of `providers`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderEntry {
    /// If it is empty, the provider is named after its host.
    #[serde(default)]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
pub struct TriedProvider {
    /// With the name and the address that it should be saved under.
    pub provider: ProviderEntry,
    #[serde(flatten)]
    pub found: ProviderModels,
}

impl Host {
    /// Lists the models of a provider that is not saved yet. People often leave out the scheme, or the `/v1`.
    pub async fn try_provider(&self, wanted: ProviderEntry, key: &str) -> Result<TriedProvider> {
        let Some(mut url) = wanted.base_url.as_deref().map(address_of).transpose()? else {
            return self.ask_about(wanted, key).await;
        };
        let at =
            |url: &Url| ProviderEntry { base_url: Some(url.as_str().trim_end_matches('/').into()), ..wanted.clone() };
        let tried = self.ask_about(at(&url), key).await?;
        let has_version =
            url.path().split("/v").skip(1).any(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
        if !tried.found.may_be_at_wrong_path() || has_version {
            return Ok(tried);
        }
        url.set_path(&format!("{}/v1", url.path().trim_end_matches('/')));
        let again = self.ask_about(at(&url), key).await?;
        Ok(if again.found.may_be_at_wrong_path() { tried } else { again })
    }

    /// A copy that knows of `provider` and its key, with nothing saved.
    pub fn trying_provider(&self, provider: &ProviderEntry, key: &str) -> Self {
        self.trying(Overlay {
            settings: Map::from_iter([("providers".to_owned(), json!([provider]))]),
            keys: Secret::new(key).map(|key| (provider.name.clone(), key)).into_iter().collect(),
            ..Overlay::default()
        })
    }

    async fn ask_about(&self, wanted: ProviderEntry, key: &str) -> Result<TriedProvider> {
        let provider = with_free_name(wanted, &self.config(&drop)?);
        let host = self.trying_provider(&provider, key);
        let config = host.config(&drop)?;
        let options = AgentOptions { provider: Some(provider.name.clone()), ..AgentOptions::default() };
        let answer = host.ask_providers(&config, &options).await?.pop().context("The provider was not asked")?;
        Ok(TriedProvider { provider, found: ProviderModels::new(&config, answer) })
    }

    /// Succeeds once `model` has begun to answer. A listed model may still be refused, as for an unpaid bill.
    pub async fn test_model(&self, provider: &ProviderEntry, key: &str, model: &str, notify: Notify<'_>) -> Result<()> {
        let host = self.trying_provider(provider, key);
        let (provider, model) = (Some(provider.name.clone()), Some(model.to_owned()));
        let options = AgentOptions { provider, model, omits_context_warning: true, ..AgentOptions::default() };
        let model = host.select(&host.config(&drop)?, &options)?.open(notify).await?;
        let tell = |notice| {
            if let Notice::Warning(warning) = notice {
                notify(warning);
            }
        };
        model.ask(&[Message::new(Role::User, "Say OK.")], Sampling::default(), &tell).await?.next().await?;
        Ok(())
    }

    /// It becomes the one to use. If the keychain cannot take its key, the result is a warning that names the variable
    /// to put it in.
    pub async fn add_provider(&self, provider: &ProviderEntry, key: &str, model: &str) -> Result<Option<String>> {
        let is_known = self.config(&drop)?.user.provider_named(&provider.name).is_some();
        config::edit(&self.home.config_file(), |settings| {
            if !is_known {
                settings.array_value_or_create("providers")?.append(jsonc::input_of(json!(provider)));
            }
            config::set(settings, "model", format!("{}/{model}", provider.name).into());
            Some(())
        })?;
        let Some(key) = Secret::new(key) else { return Ok(None) };
        if self.keep_key(&provider.name, key).await?.is_none() {
            return Ok(None);
        }
        let variable = self.key_variable_for(&provider.name)?;
        Ok(Some(format!(
            "The system's keychain is not available, so the key is kept only until Helve stops. For later runs, put it \
             in the environment variable {variable}."
        )))
    }

    /// If the provider has none yet, it is given one of its own, so that it cannot get another service's key.
    fn key_variable_for(&self, name: &str) -> Result<String> {
        let config = self.config(&drop)?;
        let named = config.user.provider_named(name).and_then(|settings| settings.api_key_env.clone());
        if let Some(variable) = named.or(self.provider_named(&config, name)?.usual_key_variable().map(str::to_owned)) {
            return Ok(variable);
        }
        let stem = name.to_ascii_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        let variable = format!("HELVE_{stem}_KEY");
        config::edit(&self.home.config_file(), |settings| {
            for entry in entries_of(settings, name) {
                config::set(&entry, "apiKeyEnv", variable.as_str().into());
            }
            Some(())
        })?;
        Ok(variable)
    }

    pub async fn remove_provider(&self, name: &str) -> Result<()> {
        let file = self.home.config_file();
        let mut was_there = false;
        config::edit(&file, |settings| {
            for entry in entries_of(settings, name) {
                was_there = true;
                entry.remove();
            }
            for key in ["provider", "model"] {
                if was_there && text_at(settings, key).is_some_and(|value| value.split('/').next() == Some(name)) {
                    config::set(settings, key, Value::Null);
                }
            }
            Some(())
        })?;
        ensure!(was_there, "{name} is not in {}. Remove it where it was set.", file.display());
        self.forget_key(name).await
    }

    /// `None` removes the setting.
    pub fn save_choice(&self, setting: &str, value: Option<&str>) -> Result<()> {
        config::edit(&self.home.config_file(), |settings| {
            config::set(settings, setting, value.into());
            Some(())
        })
    }

    pub fn save_context_size(&self, model: &str, size: u64) -> Result<()> {
        let (least, most) = (CONTEXT_SIZES.start(), CONTEXT_SIZES.end());
        ensure!(CONTEXT_SIZES.contains(&size), "Enter a whole number from {least} to {most}.");
        config::edit(&self.home.config_file(), |settings| {
            config::set(&settings.object_value_or_create("contextSizes")?, model, size.into());
            Some(())
        })
    }
}

impl ProviderModels {
    fn may_be_at_wrong_path(&self) -> bool {
        self.problem.is_some() && !self.needs_key && !self.is_unreachable
    }
}

fn entries_of(settings: &CstObject, provider: &str) -> Vec<CstObject> {
    let entries = settings.array_value("providers").as_ref().map(CstArray::elements).unwrap_or_default();
    let objects = entries.iter().filter_map(CstNode::as_object);
    objects.filter(|entry| text_at(entry, "name").as_deref() == Some(provider)).collect()
}

fn text_at(object: &CstObject, key: &str) -> Option<String> {
    object.get(key)?.value()?.as_string_lit()?.decoded_value().ok()
}

/// A key is sent unencrypted only to this machine, unless the user has written `http://`.
fn address_of(typed: &str) -> Result<Url> {
    let url = if typed.contains("://") {
        Url::parse(typed).ok()
    } else {
        Url::parse(&format!("http://{typed}"))
            .ok()
            .filter(is_loopback)
            .or_else(|| format!("https://{typed}").parse().ok())
    };
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    url.with_context(|| format!("{typed:.200} is not an address. Write it like https://gateway.example/v1."))
}

/// A new provider never takes the place of another.
fn with_free_name(mut wanted: ProviderEntry, config: &Config) -> ProviderEntry {
    let host = || Some(Url::parse(wanted.base_url.as_deref()?).ok()?.host_str()?.to_owned());
    let stem = Some(wanted.name.clone()).filter(|name| !name.is_empty()).or_else(host).unwrap_or_default();
    let is_free =
        |name: &String| config.user.provider_named(name).is_none_or(|saved| saved.base_url == wanted.base_url);
    let mut names = std::iter::once(stem.clone()).chain((2..u32::MAX).map(|number| format!("{stem}-{number}")));
    wanted.name = names.find(is_free).unwrap_or_default();
    // A preset is recognised by its name, so a renamed one needs its kind.
    if wanted.name != stem && Preset::named(&stem).is_some() {
        wanted.kind.get_or_insert(stem);
    }
    wanted
}
