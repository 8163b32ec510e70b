//! The MCP Registry's API. Anyone can publish there, so nothing in it is trusted.

use std::time::Duration;

use futures::StreamExt;
use helve_http::root_cause;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::Entry;
use crate::connection::http_client;
use crate::entry::TOKEN;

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

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Published {
    pub(crate) name: String,
    pub(crate) description: String,
    remotes: Vec<Remote>,
    packages: Vec<Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remote {
    #[serde(rename = "type")]
    transport: String,
    url: String,
    headers: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    registry_type: String,
    identifier: String,
    version: Option<String>,
    transport: Value,
    #[serde(rename = "packageArguments")]
    arguments: Vec<Input>,
    environment_variables: Vec<Input>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Input {
    #[serde(rename = "type")]
    kind: String,
    name: String,
    value: Option<String>,
    default: Option<String>,
    is_required: bool,
    is_secret: bool,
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

impl Published {
    /// `io.github.someone/weather` is `weather`, and `com.example/mcp` is `example`.
    pub(crate) fn short_name(&self) -> &str {
        let (publisher, own) = self.name.rsplit_once('/').unwrap_or(("", &self.name));
        if ["mcp", "mcp-server", "server"].contains(&own) { publisher.rsplit('.').next().unwrap_or(own) } else { own }
    }

    /// An address comes first, as it runs nothing here. `arguments` replace those of a package.
    pub(crate) fn entry(&self, arguments: &[String]) -> Result<Entry, String> {
        let remote =
            self.remotes.iter().find(|remote| remote.transport == "streamable-http" && !remote.url.contains('{'));
        if let Some(Remote { url, headers, .. }) = remote.filter(|_| arguments.is_empty()) {
            let value_of = |header: &Input| match header.fixed() {
                Some(value) => value.to_owned(),
                None if header.name.eq_ignore_ascii_case("authorization") => format!("Bearer {TOKEN}"),
                None => TOKEN.to_owned(),
            };
            let headers = headers
                .iter()
                .filter(|header| header.is_required)
                .map(|header| (header.name.clone(), value_of(header)));
            return Ok(Entry { headers: headers.collect(), ..Entry::at(url) });
        }
        let runnable = self.packages.iter().find_map(|package| Some((package, package.launcher()?)));
        let (package, launcher) =
            runnable.ok_or("It has neither a Streamable HTTP address nor an npm, PyPI or OCI package on stdio.")?;
        let arguments = if arguments.is_empty() { package.own_arguments()? } else { arguments.to_vec() };
        let only_secret = package.needed_variables().filter(|variable| variable.is_secret).count() == 1;
        let value_of = |variable: &Input| match variable.fixed() {
            Some(value) => value.to_owned(),
            None if variable.is_secret && only_secret => TOKEN.to_owned(),
            None => format!("${{{}}}", variable.name),
        };
        let env = package.needed_variables().map(|variable| (variable.name.clone(), value_of(variable))).collect();
        Ok(Entry { env, ..Entry::running(launcher.into_iter().chain(arguments)) })
    }
}

impl Package {
    fn launcher(&self) -> Option<Vec<String>> {
        let is_on_stdio = self.transport["type"].as_str().is_none_or(|transport| transport == "stdio");
        let pinned = |mark: &str| {
            self.identifier.clone()
                + &self.version.as_ref().map(|version| format!("{mark}{version}")).unwrap_or_default()
        };
        let (start, package): (Vec<&str>, String) = match self.registry_type.as_str() {
            _ if !is_on_stdio || self.identifier.is_empty() || self.identifier.starts_with('-') => return None,
            "npm" => (vec!["npx", "-y"], pinned("@")),
            "pypi" => (vec!["uvx"], pinned("==")),
            "oci" => {
                let variables = self.needed_variables().flat_map(|variable| ["-e", &variable.name]);
                (["docker", "run", "-i", "--rm"].into_iter().chain(variables).collect(), self.identifier.clone())
            }
            _ => return None,
        };
        Some(start.into_iter().map(str::to_owned).chain([package]).collect())
    }

    fn needed_variables(&self) -> impl Iterator<Item = &Input> {
        self.environment_variables.iter().filter(|variable| variable.is_required)
    }

    fn own_arguments(&self) -> Result<Vec<String>, String> {
        let mut words = Vec::new();
        for argument in self.arguments.iter().filter(|argument| argument.is_required || argument.value.is_some()) {
            let value = argument
                .fixed()
                .ok_or("It needs arguments that only you can know. See its documentation, and give them.")?;
            words.extend(
                (argument.kind == "named").then(|| argument.name.clone()).into_iter().chain([value.to_owned()]),
            );
        }
        Ok(words)
    }
}

impl Input {
    /// `None` if the value has a placeholder to fill in.
    fn fixed(&self) -> Option<&str> {
        self.value.as_deref().or(self.default.as_deref()).filter(|value| !value.contains('{'))
    }
}
