//! The MCP endpoint's bearer token. Each workspace has its own, so a client cannot land in the wrong project.

use anyhow::{Context, Result, ensure};
use helve_workspace::private;

use crate::config::Config;
use crate::{Host, variable};

impl Host {
    pub fn mcp_token(&self, config: &Config) -> Result<String> {
        let configured = config
            .user
            .mcp
            .auth_token
            .clone()
            .filter(|token| !token.is_empty())
            .map(|token| ("`mcp.authToken`", token));
        if let Some((source, token)) =
            variable("HELVE_MCP_TOKEN").map(|token| ("HELVE_MCP_TOKEN", token)).or(configured)
        {
            ensure!(is_usable(&token), "{source} must be printable ASCII with no spaces. Change it, or remove it.");
            return Ok(token);
        }
        // By all of the roots, since they are what the token gives access to.
        let file = self.home.data_of(self.workspace().roots()).join("mcp-token");
        let fresh = format!("helve_{}{}\n", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple());
        let token = private::create_file(&file, fresh.as_bytes())
            .and_then(|()| std::fs::read_to_string(&file))
            .with_context(|| format!("Cannot keep the MCP token in {}. Set HELVE_MCP_TOKEN instead", file.display()))?;
        ensure!(is_usable(token.trim()), "{} holds no usable token. Delete it to get a new one.", file.display());
        Ok(token.trim().to_owned())
    }
}

fn is_usable(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())
}
