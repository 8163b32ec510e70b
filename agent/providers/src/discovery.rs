//! Finding a model service on this machine, for when the user has set none.

use std::time::Duration;

use crate::{Preset, Provider, ProviderError, Service};

const ANSWER_TIME: Duration = Duration::from_secs(5);

/// The usual addresses, all on loopback. `ollama_host` is the value of `OLLAMA_HOST`, which moves Ollama's.
pub fn local_providers(ollama_host: Option<&str>) -> Vec<Provider> {
    let ollama = ollama_host
        .map(str::trim)
        .filter(|host| !host.is_empty())
        .map_or_else(|| "127.0.0.1".to_owned(), str::to_owned);
    let others = [("LM Studio", 1234), ("llama.cpp", 8080), ("llama.cpp", 9931)];
    std::iter::once(("Ollama", ollama_url(&ollama)))
        .chain(others.map(|(name, port)| (name, format!("http://127.0.0.1:{port}/v1"))))
        .filter_map(|(name, url)| {
            Some(Provider { name: name.to_owned(), preset: Preset::named(name), ..Provider::at(&url).ok()? })
        })
        .filter(Provider::is_local)
        .collect()
}

/// Parses `OLLAMA_HOST` as Ollama does: the scheme, the host and the port are all optional.
fn ollama_url(host: &str) -> String {
    let host = host.replace("0.0.0.0", "127.0.0.1");
    match host.rsplit_once(':') {
        _ if host.contains("://") => host,
        Some(("", port)) => format!("http://127.0.0.1:{port}"),
        Some((_, port)) if !port.ends_with(']') => format!("http://{host}"),
        _ => format!("http://{host}:11434"),
    }
}

/// The first of `candidates` that has the `wanted` model, or else any chat model, with that model's name.
pub async fn discover(candidates: Vec<Provider>, wanted: Option<&str>) -> Result<(Service, String), ProviderError> {
    let mut first_error = None;
    for provider in candidates {
        let probe = async {
            let service = Service::connect(provider).await.ok()?;
            Some((service.models().await.ok()?, service))
        };
        let Ok(Some((models, service))) = tokio::time::timeout(ANSWER_TIME, probe).await else { continue };
        let found = match wanted {
            Some(wanted)
                if models
                    .iter()
                    .any(|model| model.name.strip_suffix(":latest") == Some(wanted) || model.name == wanted) =>
            {
                Ok(wanted.to_owned())
            }
            Some(wanted) => {
                let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
                Err(ProviderError::Setup {
                    provider: service.provider().name.clone(),
                    problem: format!(
                        "it has no model \"{wanted}\". Name one of its own with --model: {}.",
                        names.join(", ")
                    ),
                })
            }
            None => service.default_model(models).await.map(|model| model.name),
        };
        match found {
            Ok(name) => return Ok((service, name)),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    Err(first_error.unwrap_or(ProviderError::NoneFound))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_ever_tried() {
        let first = |host| local_providers(host)[0].address();
        assert_eq!(first(None), "http://127.0.0.1:11434");
        assert_eq!(first(Some("0.0.0.0")), "http://127.0.0.1:11434");
        assert_eq!(first(Some(":7")), "http://127.0.0.1:7");
        assert_eq!(first(Some("[::1]")), "http://[::1]:11434");
        assert_eq!(first(Some("http://localhost:7/")), "http://localhost:7");
        assert_eq!(first(Some("gpu.example:11434")), "http://127.0.0.1:1234/v1");
    }
}
