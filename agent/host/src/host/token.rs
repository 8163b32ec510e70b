//! The tokens of Helve's servers. Each workspace has its own for MCP, so a client cannot land in the wrong project.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use helve_gate::{Tokens, fresh_token};
use helve_workspace::private;

use super::Host;
use crate::config::{Config, OWN_TOKENS};
use crate::home::variable;

/// Hiding a shorter one would garble ordinary text.
const SHORTEST_HIDDEN: usize = 8;
const LONGEST_WORD: usize = 19;

impl Host {
    /// The tokens and keys that Helve knows without asking the keychain.
    pub(crate) fn tokens(&self, config: &Config) -> Tokens {
        let given: Vec<String> = self.source.overlay.read().keys.values().map(|key| key.expose().to_owned()).collect();
        let keys = config.secret_variables().into_iter().filter_map(|name| variable(&name)).chain(given);
        // Placeholder keys for local servers, such as `lm-studio`, are no secrets.
        let keys = keys.filter(|key| key.len() > LONGEST_WORD || key.contains(|c: char| c.is_ascii_digit()));
        let own = OWN_TOKENS.into_iter().filter_map(variable).chain(config.user.mcp.auth_token.clone());
        own.chain(keys).filter(|token| token.len() >= SHORTEST_HIDDEN).collect()
    }

    pub fn mcp_token(&self, config: &Config) -> Result<String> {
        let configured = config
            .user
            .mcp
            .auth_token
            .clone()
            .filter(|token| !token.is_empty())
            .map(|token| ("`mcp.authToken`", token));
        // The token gives access to all roots, so it depends on all of them.
        token_from("HELVE_MCP_TOKEN", configured, &self.home.data_of(self.workspace().roots()).join("mcp-token"))
    }

    /// It is the user's and not a workspace's, since the proxy touches no file.
    pub fn proxy_token(&self) -> Result<String> {
        token_from("HELVE_PROXY_TOKEN", None, &self.home.data.join("proxy-token"))
    }
}

/// From the variable `name`, or else from the `configured` setting, or else one that is made once and kept in `file`.
fn token_from(name: &str, configured: Option<(&str, String)>, file: &Path) -> Result<String> {
    if let Some((source, token)) = variable(name).map(|token| (name, token)).or(configured) {
        ensure!(is_usable(&token), "{source} must be printable ASCII with no spaces. Change it, or remove it.");
        return Ok(token);
    }
    let fresh = fresh_token() + "\n";
    let token = private::create_file(file, fresh.as_bytes())
        .and_then(|()| std::fs::read_to_string(file))
        .with_context(|| format!("Cannot keep the token in {}. Set {name} instead", file.display()))?;
    ensure!(is_usable(token.trim()), "{} holds no usable token. Delete it to get a new one.", file.display());
    Ok(token.trim().to_owned())
}

fn is_usable(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())
}
