//! A registration for one project, in each client's own format.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use shlex::QuoteError;

use crate::url_for;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "McpClient")]
pub enum Client {
    Claude,
    Cursor,
    Vscode,
    Codex,
}

pub enum Transport {
    Http { port: u16, token: Option<String> },
    Stdio { command: String, arguments: Vec<String> },
}

impl Client {
    pub fn registration(self, transport: &Transport) -> Result<String, QuoteError> {
        Ok(match self {
            Self::Claude => claude_command(transport)?,
            Self::Cursor => format!("{:#}", json!({ "mcpServers": { "helve": entry(transport, true) } })),
            Self::Vscode => format!("{:#}", json!({ "servers": { "helve": entry(transport, true) } })),
            Self::Codex => codex_table(transport),
        })
    }

    pub fn instructions(self, transport: &Transport) -> String {
        let file = match self {
            Self::Claude => {
                return "Run this in the project's folder. It registers Helve for you, in this project only.".into();
            }
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
        };
        let has_token = matches!(transport, Transport::Http { token: Some(_), .. });
        let warning = if has_token { " It holds a secret, so keep that file out of version control." } else { "" };
        format!("Add this to {file} in the project.{warning}")
    }
}

fn entry(transport: &Transport, names_type: bool) -> Map<String, Value> {
    let (kind, fields) = match transport {
        Transport::Http { port, token } => {
            let headers =
                token.as_ref().map(|token| ("headers", json!({ "Authorization": format!("Bearer {token}") })));
            ("http", [Some(("url", url_for(*port).into())), headers])
        }
        Transport::Stdio { command, arguments } => {
            ("stdio", [Some(("command", json!(command))), Some(("args", json!(arguments)))])
        }
    };
    let kind = names_type.then(|| ("type", kind.into()));
    kind.into_iter().chain(fields.into_iter().flatten()).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn claude_command(transport: &Transport) -> Result<String, QuoteError> {
    let mut words: Vec<String> = ["claude", "mcp", "add", "--scope", "local", "--transport"].map(str::to_owned).into();
    match transport {
        Transport::Http { port, token } => {
            words.extend(["http".to_owned(), "helve".to_owned(), url_for(*port)]);
            words.extend(
                token.iter().flat_map(|token| ["--header".to_owned(), format!("Authorization: Bearer {token}")]),
            );
        }
        Transport::Stdio { command, arguments } => {
            words.extend(["stdio", "helve", "--", command].map(str::to_owned));
            words.extend_from_slice(arguments);
        }
    }
    shlex::try_join(words.iter().map(String::as_str))
}

/// JSON's strings, and its lists of them, are valid TOML too.
fn codex_table(transport: &Transport) -> String {
    let lines = entry(transport, false).into_iter().map(|(key, value)| match value.get("Authorization") {
        Some(authorization) => format!("http_headers = {{ Authorization = {authorization} }}"),
        None => format!("{key} = {value}"),
    });
    format!("[mcp_servers.helve]\n{}", lines.collect::<Vec<_>>().join("\n"))
}
