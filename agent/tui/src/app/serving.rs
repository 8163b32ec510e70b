//! `/mcp` and `/serve`: letting other agents and browsers in.

use anyhow::{Result, anyhow, bail};
use helve_acp::Invited;
use helve_host::config::ServeConfig;
use helve_session::Tone;

use super::App;
use crate::mcp::Mcp;

impl App {
    pub(super) async fn serve_mcp(&mut self, words: &str) -> Result<()> {
        let port = (!["", "stop"].contains(&words)).then(|| words.parse()).transpose();
        let port = port.map_err(|_| anyhow!("/mcp takes a port, or stop."))?;
        if let Some(running) = self.mcp.take_if(|_| !words.is_empty()) {
            running.stop().await;
        }
        if self.mcp.is_none() && words != "stop" {
            self.mcp = Some(Mcp::start(&self.hub, port, self.updates.clone()).await?);
        }
        self.tell(
            Tone::Info,
            self.mcp.as_ref().map_or("MCP is not being served.".to_owned(), |mcp| mcp.greeting.clone()),
        );
        Ok(())
    }

    /// Each `/serve` gives a new invitation.
    pub(super) async fn serve_browsers(&mut self, words: &str) -> Result<()> {
        let port = words.parse().ok();
        if !words.is_empty() {
            if port.is_none() && words != "stop" {
                bail!("/serve takes a port, or stop.");
            }
            self.hub.stop_serving().await;
            self.is_serving = false;
        }
        if words == "stop" {
            self.tell(Tone::Info, "Browsers are not being served.");
            return Ok(());
        }
        let Invited { invitation, warning } = self.hub.invite(ServeConfig { port, ..ServeConfig::default() }).await?;
        self.is_serving = true;
        self.chat.transcript.push_qr_code(invitation.qr_text());
        self.tell(Tone::Info, format!("{}\n{}\n/serve stop ends it.", invitation.link, invitation.instructions()));
        if let Some(warning) = warning {
            self.tell(Tone::Warning, warning);
        }
        Ok(())
    }
}
