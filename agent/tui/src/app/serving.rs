//! `/mcp` and `/serve`: letting other agents and browsers in.

use anyhow::{Result, anyhow, bail};
use helve_acp::Invited;
use helve_host::config::ServeConfig;
use helve_session::Tone;

use super::App;

impl App {
    pub(super) async fn serve_mcp(&mut self, words: &str) -> Result<()> {
        let port = (!["", "stop"].contains(&words)).then(|| words.parse()).transpose();
        let port = port.map_err(|_| anyhow!("/mcp takes a port, or stop."))?;
        if words == "stop" {
            self.hub.stop_mcp().await;
            self.tell(Tone::Info, "MCP is not being served.");
            return Ok(());
        }
        let (url, unusual_port) = self.hub.start_mcp(port).await?;
        let flag = unusual_port.map(|port| format!(" --port {port}")).unwrap_or_default();
        let greeting = format!(
            "Serving MCP at {url}\nIts clients ask for approval here, and /mcp stop ends it. To register one, run:\n\
             helve mcp{flag} --print-config claude|cursor|vscode|codex"
        );
        self.tell(Tone::Info, greeting);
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
