//! A server as the settings give it.

use std::collections::BTreeMap;
use std::time::Duration;

use helve_gate::{BUILT_IN_GROUPS, Grant, Grants, ServerLocation};
use helve_workspace::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

/// In `env` or `headers`, it stands for the token in the keychain.
pub(crate) const TOKEN: &str = "${token}";
const MAX_NAME_CHARS: usize = 40;

/// An MCP server: a `command` or a `url`. In any of its texts, `${NAME}` is a variable of Helve's environment, and
/// `${workspaceFolder}` is the workspace. `${token}` is what `helve servers login --token` has stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "McpServer")]
pub struct Entry {
    /// The program, which talks on stdio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// The folder that it starts in. By default, the workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Besides a few harmless ones, it gets only these variables.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// Its Streamable HTTP endpoint.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Other agents' settings have it. Helve goes by `command` or `url`.
    #[serde(rename = "type", skip_serializing)]
    pub transport: Option<String>,
    /// It is never started or contacted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    /// `false` is the same as `disabled`.
    #[serde(skip_serializing)]
    pub enabled: Option<bool>,
    /// How long one call may take. By default, 60.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<std::num::NonZeroU32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// As it stands in its tools' names.
    pub name: String,
    pub entry: Entry,
    /// A repository's entry needs the user's approval.
    pub is_from_project: bool,
}

impl Entry {
    pub fn at(url: &str) -> Self {
        Self { url: Some(url.to_owned()), ..Self::default() }
    }

    pub fn running(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut words = words.into_iter().map(Into::into);
        Self { command: words.next(), args: words.collect(), ..Self::default() }
    }

    /// An `env` that passes these variables on, and so holds no value.
    pub fn passing(names: Vec<String>) -> BTreeMap<String, String> {
        names.into_iter().map(|name| (name.clone(), format!("${{{name}}}"))).collect()
    }

    pub fn is_disabled(&self) -> bool {
        self.disabled || self.enabled == Some(false)
    }

    /// The error is the end of a sentence.
    pub(crate) fn location(&self) -> Result<ServerLocation, &'static str> {
        match (&self.command, &self.url) {
            _ if self.transport.as_deref() == Some("sse") => {
                Err("uses the old SSE transport. Give its Streamable HTTP address, which often ends in /mcp")
            }
            (Some(command), None) if !command.trim().is_empty() => {
                let line = shlex::try_join(std::iter::once(command).chain(&self.args).map(String::as_str));
                line.map(ServerLocation::Command).map_err(|_| "has a NUL in its command")
            }
            (None, Some(url)) => {
                let is_plain = |url: &Url| {
                    matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
                };
                Url::parse(url)
                    .ok()
                    .filter(is_plain)
                    .map(ServerLocation::Address)
                    .ok_or("needs an http or https `url`, with no login in it")
            }
            _ => Err("needs either a `command` or a `url`"),
        }
    }

    /// All that decides what is run or contacted.
    pub fn describe(&self) -> String {
        let variables = self.env.iter().map(|(name, value)| format!("{name}={value:?} "));
        let headers = self.headers.iter().map(|(name, value)| format!("\n{name}: {value}"));
        let folder = self.cwd.iter().map(|folder| format!("cd {folder:?} && "));
        match (self.location(), &self.url) {
            (Ok(ServerLocation::Command(line)), _) => folder.chain(variables).chain([line]).collect(),
            (_, Some(url)) if url.contains("${") => [url.clone()].into_iter().chain(headers).collect(),
            (Ok(ServerLocation::Address(url)), _) => [url.to_string()].into_iter().chain(headers).collect(),
            (Err(problem), _) => format!("it {problem}"),
        }
    }

    /// Without what may be a secret: variables, headers and a query.
    pub fn place(&self) -> String {
        if let Ok(ServerLocation::Address(url)) = self.location() {
            return url.origin().ascii_serialization() + url.path();
        }
        let url = self.url.as_deref().and_then(|url| url.split('?').next()).map(str::to_owned);
        Self { env: BTreeMap::new(), headers: BTreeMap::new(), url, ..self.clone() }.describe()
    }

    /// An approval and a stored token are tied to this, so neither passes to an entry that has been changed.
    pub(crate) fn digest(&self) -> Digest {
        let mut bytes =
            serde_json::to_vec(&(&self.command, &self.args, &self.env, &self.url, &self.headers)).unwrap_or_default();
        bytes.extend(self.cwd.iter().flat_map(|folder| folder.bytes()));
        Digest::of(bytes)
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.map_or(60, |seconds| seconds.get().into()))
    }
}

impl Definition {
    pub fn new(name: &str, entry: Entry, is_from_project: bool) -> Self {
        let words = name.split(|c: char| !(c.is_ascii_alphanumeric() || c == '-')).filter(|word| !word.is_empty());
        let name = format!("{:.MAX_NAME_CHARS$}", words.collect::<Vec<_>>().join("_")).trim_end_matches('_').to_owned();
        Self {
            name: if name.starts_with(char::is_alphabetic) { name } else { format!("mcp{name}") },
            entry,
            is_from_project,
        }
    }

    pub(crate) fn is_approved(&self, grants: &Grants) -> bool {
        !self.is_from_project || grants.has(&Grant::Server(self.entry.digest()))
    }

    pub(crate) fn group(&self) -> String {
        if BUILT_IN_GROUPS.contains(&self.name.as_str()) { format!("{}-server", self.name) } else { self.name.clone() }
    }

    pub fn tool_name(&self, own_name: &str) -> String {
        format!("{}__{}", self.name, own_name.replace(|c: char| !(c.is_ascii_alphanumeric() || c == '-'), "_"))
    }
}
