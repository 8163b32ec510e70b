//! The tools under test: Helve's, or one MCP server's.

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Error, Result, bail};
use helve_client::{Definition, Entry};
use helve_gate::{Gate, Registry, ToolSpec};
use helve_host::Host;
use helve_tools::for_outsiders;
use tokio_util::sync::CancellationToken;

pub struct Target {
    pub gate: Gate,
    pub(crate) server: Option<Definition>,
    pub(crate) warn: fn(String),
}

impl Target {
    /// Listing and testing work even while the settings are broken.
    pub fn helve(host: &Host, needs_settings: bool, warn: fn(String)) -> Result<Self> {
        let config = if needs_settings { host.config(&warn)? } else { host.config(&drop).unwrap_or_default() };
        Ok(Self { gate: for_outsiders(&host.gate_under(&config)), server: None, warn })
    }

    pub fn server(
        host: &Host,
        name_or_url: &str,
        timeout_seconds: Option<NonZeroU32>,
        warn: fn(String),
    ) -> Result<Self> {
        let policy = host.gate_under(&host.config(&warn)?).policy().clone();
        let mut server = if name_or_url.contains("://") {
            let url = url::Url::parse(name_or_url).ok();
            let name = url.as_ref().and_then(url::Url::domain).unwrap_or("under-test");
            Definition::new(name, Entry::at(name_or_url), false)
        } else {
            host.servers.named(name_or_url).map_err(Error::msg)?
        };
        if server.entry.is_disabled() {
            bail!("{} is disabled. Enable it in the settings first.", server.name);
        } else if !host.servers.is_approved(&server) {
            bail!(
                "{0} is {1}\nApprove that first, with `helve servers add {0}`.",
                server.name,
                server.entry.describe()
            );
        }
        server.entry.timeout_seconds = timeout_seconds.or(server.entry.timeout_seconds);
        let tools = Registry::default().with_source(Arc::new(host.servers.testing(server.clone())));
        let gate = Gate::new(host.workspace().clone(), tools).with_policy(policy);
        Ok(Self { gate, server: Some(server), warn })
    }

    pub async fn tools(&self, cancel: &CancellationToken) -> Result<Vec<ToolSpec>> {
        let (tools, problems) = self.gate.list(cancel).await;
        if let (Some(_), Some(problem)) = (&self.server, problems.first()) {
            bail!("{problem}");
        }
        problems.into_iter().for_each(self.warn);
        Ok(tools.iter().map(|tool| tool.spec.clone()).collect())
    }

    /// The gate's name for a tool that the user has named.
    pub fn full_name(&self, name: &str) -> String {
        self.server.as_ref().map_or_else(|| name.to_owned(), |server| server.tool_name(self.own_name(name)))
    }

    /// The name without its server's prefix.
    pub fn own_name<'a>(&self, name: &'a str) -> &'a str {
        self.server.as_ref().and_then(|server| name.strip_prefix(&server.tool_name(""))).unwrap_or(name)
    }
}
