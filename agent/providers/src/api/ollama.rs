//! Ollama's own API. Its `/v1` cannot set the context size, and silently drops what does not fit.

use std::time::Duration;

use serde_json::{Value, json};

use crate::frame::{Content, Frame, Usage};
use crate::http::Http;
use crate::wire::Parameter;
use crate::{ModelInfo, ProviderError};

const RECOGNITION_TIME: Duration = Duration::from_secs(3);

/// Fails only if nothing can be reached there at all.
pub(crate) async fn is_ollama(http: &Http) -> Result<bool, ProviderError> {
    let ask = async {
        match http.probe(http.provider.server_url("api/version")).await {
            // Other programs have a version at that path too.
            Ok(answer) if answer["version"].is_string() => {
                Ok(http.get(http.provider.server_url("api/tags")).await.is_ok_and(|tags| tags.get("models").is_some()))
            }
            Err(
                error @ (ProviderError::Unreachable { was_connected: false, .. } | ProviderError::Certificate { .. }),
            ) => Err(error),
            _ => Ok(false),
        }
    };
    tokio::time::timeout(RECOGNITION_TIME, ask).await.unwrap_or(Ok(false))
}

pub(crate) fn parameters(
    context_size: u64,
    reply_tokens: Option<u64>,
    temperature: Option<Value>,
    top_p: Option<f64>,
) -> Vec<Parameter> {
    let mut options = json!({ "num_ctx": context_size });
    if let Some(tokens) = reply_tokens {
        options["num_predict"] = tokens.into();
    }
    if let Some(share) = top_p {
        options["top_p"] = share.into();
    }
    if let Some(temperature) = temperature {
        // The default penalty discourages copying text exactly, which most calls must do.
        options["temperature"] = temperature;
        options["repeat_penalty"] = 1.into();
    }
    let fields = [("options", options), ("truncate", false.into()), ("shift", false.into())];
    fields.map(|(name, value)| Parameter::required(name, value)).into()
}

/// Loaded models come first, since they answer soonest.
pub(crate) async fn models(http: &Http) -> Result<Vec<ModelInfo>, ProviderError> {
    let tags = http.get(http.provider.server_url("api/tags")).await?;
    let loaded = loaded(http).await;
    let describe = |entry: &Value| {
        let mut model = ModelInfo::named(entry["name"].as_str()?);
        let is_encoder = entry["details"]["family"].as_str().is_some_and(|family| family.contains("bert"));
        // A cloud model would send the user's code off the machine without their having chosen that.
        let is_remote = entry["remote_host"].as_str().is_some_and(|host| !host.is_empty());
        model.may_be_default &= !is_encoder && !is_remote;
        Some(model)
    };
    let mut models: Vec<ModelInfo> = tags["models"].as_array().into_iter().flatten().filter_map(describe).collect();
    models.sort_by_key(|model| !loaded.iter().any(|entry| entry["name"] == model.name));
    Ok(models)
}

pub(crate) async fn loaded(http: &Http) -> Vec<Value> {
    let answer = http.get(http.provider.server_url("api/ps")).await.unwrap_or_default();
    answer["models"].as_array().cloned().unwrap_or_default()
}

pub(crate) async fn show(http: &Http, model: &str) -> Result<Value, ProviderError> {
    http.look_up(http.provider.server_url("api/show"), &json!({ "model": model })).await.map_err(|error| match error {
        ProviderError::Refused { provider, status: 404, .. } => ProviderError::Setup {
            provider,
            problem: format!(
                "it has no model \"{model}\". `ollama list` shows its models, and `ollama pull` gets one."
            ),
        },
        other => other,
    })
}

/// Adds the details from the answer of [`show`].
pub(crate) fn describe(named: ModelInfo, details: &Value) -> ModelInfo {
    ModelInfo {
        takes_images: can(details, "vision"),
        reasons: details["capabilities"].is_array() && can(details, "thinking"),
        parameter_count: details["model_info"]["general.parameter_count"].as_u64(),
        ..named
    }
}

/// `details` is the answer of [`show`]. Older versions list no capabilities.
pub(crate) fn can(details: &Value, wanted: &str) -> bool {
    details["capabilities"].as_array().is_none_or(|abilities| abilities.iter().any(|ability| ability == wanted))
}

pub(super) fn decode(line: &Value) -> Frame {
    let is_last = line["done"] == true;
    let counts = line["prompt_eval_count"].as_u64().zip(line["eval_count"].as_u64());
    Frame {
        delta: Content::of(&line["message"]),
        finish_reason: is_last.then(|| line["done_reason"].as_str().unwrap_or("stop").to_owned()),
        usage: counts.map(|(prompt_tokens, reply_tokens)| Usage { prompt_tokens, reply_tokens }),
        is_last,
        ..Frame::default()
    }
}
