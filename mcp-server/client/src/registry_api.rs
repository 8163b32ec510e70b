//! The MCP Registry's API. Anyone can publish there, so nothing in it is trusted.

use std::time::Duration;

use futures::StreamExt;
use helve_http::root_cause;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::connection::http_client;
use crate::published::Published;

pub(crate) const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_RESULTS: usize = 20;
const MAX_PAGES: usize = 5;

#[derive(Deserialize)]
struct Page {
    servers: Vec<Value>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Row {
    server: Published,
    #[serde(default, rename = "_meta")]
    meta: Value,
}

impl Row {
    fn if_active(self) -> Option<Published> {
        self.meta["io.modelcontextprotocol.registry/official"]["status"]
            .as_str()
            .is_none_or(|status| status == "active")
            .then_some(self.server)
    }
}

/// The registry only matches substrings of names, so it is sent the query's longest word.
pub(crate) async fn search(registry: &Url, query: &str) -> Result<Vec<Published>, String> {
    let words =
        query.split_whitespace().filter(|word| !["mcp", "server"].iter().any(|usual| word.eq_ignore_ascii_case(usual)));
    let word = words.rev().max_by_key(|word| word.len()).unwrap_or_default();
    let mut found = Vec::new();
    let mut cursor = None::<String>;
    for _ in 0..MAX_PAGES {
        let mut url = route(registry, &[]);
        let wishes = [("search", word), ("version", "latest"), ("limit", "30")];
        url.query_pairs_mut().extend_pairs(wishes).extend_pairs(cursor.as_deref().map(|cursor| ("cursor", cursor)));
        let Page { servers, metadata } = get(url).await?;
        // One odd row must not hide the others.
        found.extend(servers.into_iter().filter_map(|row| serde_json::from_value::<Row>(row).ok()?.if_active()));
        cursor = metadata["nextCursor"].as_str().filter(|next| !next.is_empty()).map(str::to_owned);
        if cursor.is_none() || found.len() >= MAX_RESULTS {
            break;
        }
    }
    found.truncate(MAX_RESULTS);
    Ok(found)
}

pub(crate) async fn latest(registry: &Url, name: &str) -> Result<Published, String> {
    let row: Row = get(route(registry, &[name, "versions", "latest"])).await?;
    row.if_active().ok_or_else(|| format!("{name} has been deprecated or deleted in the registry. Choose another."))
}

fn route(registry: &Url, below: &[&str]) -> Url {
    let mut url = registry.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(["v0.1", "servers"]).extend(below);
    }
    url
}

async fn get<T: DeserializeOwned>(url: Url) -> Result<T, String> {
    let origin = url.origin().ascii_serialization();
    let failed = |problem: String| {
        format!("The registry at {origin} gave no answer: {problem}. Check the name, or `mcpRegistry`.")
    };
    let sent = http_client(&url)?.get(url).timeout(TIME_LIMIT).send().await;
    let response = sent.map_err(|error| failed(root_cause(&error)))?;
    if !response.status().is_success() {
        return Err(failed(response.status().to_string()));
    }
    let mut body = Vec::new();
    let mut chunks = response.bytes_stream();
    while let Some(chunk) = chunks.next().await {
        body.extend(chunk.map_err(|error| failed(root_cause(&error)))?);
        if body.len() > MAX_REPLY_BYTES {
            return Err(failed("its reply is over 8 MiB".to_owned()));
        }
    }
    serde_json::from_slice(&body).map_err(|error| failed(error.to_string()))
}
