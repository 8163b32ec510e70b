//! What to paste into each client.

use std::str::FromStr;

use serde_json::{Value, json};

const VARIABLE: &str = "HELVE_PROXY_TOKEN";
const MAX_OUTPUT_TOKENS: u64 = 32_000;

#[derive(Clone, Copy, Debug)]
pub enum Client {
    Codex,
    Opencode,
    Claude,
    Cline,
}

impl FromStr for Client {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "codex" => Ok(Self::Codex),
            "opencode" => Ok(Self::Opencode),
            "claude" => Ok(Self::Claude),
            "cline" => Ok(Self::Cline),
            _ => Err("choose codex, opencode, claude or cline"),
        }
    }
}

pub struct ClientConfig {
    /// It ends in `/v1`.
    pub root: String,
    pub key: String,
    pub model: String,
    /// A client that is not told assumes a large window, and compacts too late.
    pub context_size: u64,
}

impl ClientConfig {
    /// The text, and what to do with it. A file that may be committed names only the key's variable.
    pub fn for_client(&self, client: Client) -> (String, String) {
        let Self { root, key, model, context_size } = self;
        let and_export = |place: &str| format!("{place}, and start it with the key set:\n{}", export(VARIABLE, key));
        match client {
            Client::Codex => (
                format!(
                    "model = {}\nmodel_provider = \"helve\"\nmodel_context_window = {context_size}\n\n\
                     [model_providers.helve]\nname = \"Helve\"\nbase_url = \"{root}\"\nenv_key = \"{VARIABLE}\"\n\
                     wire_api = \"responses\"",
                    Value::from(model.as_str())
                ),
                and_export("Put this into ~/.codex/config.toml, with its first three lines above any table"),
            ),
            Client::Opencode => {
                let limit = json!({ "context": context_size, "output": MAX_OUTPUT_TOKENS.min(context_size / 4) });
                let provider = json!({
                    "npm": "@ai-sdk/openai-compatible",
                    "name": "Helve",
                    "options": { "baseURL": root, "apiKey": format!("{{env:{VARIABLE}}}") },
                    "models": { model: { "limit": limit } },
                });
                let config = json!({ "model": format!("helve/{model}"), "provider": { "helve": provider } });
                (format!("{config:#}"), and_export("Put this into opencode.json"))
            }
            Client::Claude => {
                let variables = [
                    ("ANTHROPIC_BASE_URL", root.trim_end_matches("/v1")),
                    ("ANTHROPIC_AUTH_TOKEN", key),
                    ("ANTHROPIC_MODEL", model),
                    ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", &context_size.to_string()),
                    ("CLAUDE_CODE_ATTRIBUTION_HEADER", "0"),
                    // A list of tools that grows in mid-chat would spoil the service's prompt cache.
                    ("ENABLE_TOOL_SEARCH", "false"),
                ];
                (
                    variables.map(|(name, value)| export(name, value)).join("\n"),
                    "Run these in the shell that starts `claude`.".to_owned(),
                )
            }
            Client::Cline => (
                format!(
                    "API Provider: OpenAI Compatible\nBase URL: {root}\nAPI Key: {key}\nModel ID: {model}\n\
                     Context Window Size: {context_size}"
                ),
                "Enter these in Cline's settings.".to_owned(),
            ),
        }
    }
}

fn export(name: &str, value: &str) -> String {
    format!("export {name}={}", shlex::try_quote(value).unwrap_or_default())
}
