//! How large a context to ask Ollama for.

use serde_json::Value;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::ollama;
use crate::http::Http;

const PREFERRED: u64 = 32_768;
/// Ollama's own default. Less would leave no room beside the prompt.
pub(crate) const SMALLEST: u64 = 4_096;

/// 32,768 or a larger size that the model has, up to the trained size, and halved while this machine lacks the memory.
/// `details` is from `/api/show`. Also says whether memory was the limit.
pub(crate) async fn choose(http: &Http, model: &str, details: &Value) -> (u64, bool) {
    let trained = trained_size(details);
    // A cloud model always runs at its full size, and takes no memory here.
    if details["remote_host"].as_str().is_some_and(|host| !host.is_empty()) || model.ends_with("cloud") {
        return (trained.unwrap_or(PREFERRED), false);
    }
    // The server's own setting shows only in the size of a model that is loaded.
    let loaded = ollama::loaded(http).await;
    let is_this =
        |one: &&Value| one["name"].as_str().is_some_and(|name| [model, &format!("{model}:latest")].contains(&name));
    let loaded_size = loaded.iter().find(is_this).and_then(|one| one["context_length"].as_u64());
    let wanted = own_size(details).max(loaded_size).unwrap_or_default().max(PREFERRED).min(trained.unwrap_or(u64::MAX));
    if !http.provider.is_local() {
        return (wanted, false);
    }
    // Count the memory that Ollama holds as free, since it would release it. Otherwise each run would shrink the size
    // and reload the model.
    let held = loaded.iter().filter_map(|model| model["size"].as_u64()).fold(0, u64::saturating_add);
    let size = available_memory().map_or(wanted, |free| fit(wanted, details, free.saturating_add(held)));
    (size, size < wanted)
}

/// The size that the model's Modelfile sets.
fn own_size(details: &Value) -> Option<u64> {
    details["parameters"].as_str()?.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok())
}

fn trained_size(details: &Value) -> Option<u64> {
    model_number(details, "context_length")
}

fn model_number(details: &Value, name: &str) -> Option<u64> {
    let info = details["model_info"].as_object()?;
    let architecture = info.get("general.architecture").and_then(Value::as_str);
    let found = match architecture {
        Some(architecture) => info.get(&format!("{architecture}.{name}")),
        None => info.iter().find(|(key, _)| key.ends_with(&format!(".{name}"))).map(|(_, value)| value),
    };
    found?.as_u64().filter(|&number| number > 0)
}

/// The cache may take half of the memory, which leaves the rest for the weights.
fn fit(mut size: u64, details: &Value, memory: u64) -> u64 {
    let per_token = cache_bytes_per_token(details).unwrap_or(0);
    while size > SMALLEST && size.saturating_mul(per_token) > memory / 2 {
        size = (size / 2).max(SMALLEST);
    }
    size
}

/// A 16-bit key and value for each layer and head. `None` for sliding-window models, which need an unknown amount less.
fn cache_bytes_per_token(details: &Value) -> Option<u64> {
    if model_number(details, "attention.sliding_window").is_some() {
        return None;
    }
    let heads = model_number(details, "attention.head_count")?;
    let width = model_number(details, "attention.key_length")
        .or_else(|| Some(model_number(details, "embedding_length")? / heads))?;
    let factors =
        [model_number(details, "block_count")?, model_number(details, "attention.head_count_kv")?, width, 2, 2];
    factors.into_iter().reduce(u64::saturating_mul)
}

fn available_memory() -> Option<u64> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()));
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(container)).filter(|&bytes| bytes > 0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_size_is_halved_until_its_cache_fits() {
        // Llama 3.1 8B: 128 KiB a token, so 4 GiB for 32,768.
        let details = json!({ "model_info": {
            "general.architecture": "llama", "llama.block_count": 32, "llama.embedding_length": 4096,
            "llama.attention.head_count": 32, "llama.attention.head_count_kv": 8,
        }});
        let sizes = [16, 8, 7, 3, 0].map(|gib: u64| fit(PREFERRED, &details, gib << 30));
        assert_eq!(sizes, [32_768, 32_768, 16_384, 8_192, 4_096]);
        assert_eq!(fit(PREFERRED, &json!({}), 0), PREFERRED);
    }
}
