//! The MCP endpoint inside the UI's process, whose clients are approved here like the agent.

use std::sync::Arc;

use anyhow::Result;
use helve_acp::Hub;
use helve_endpoint::{DEFAULT_PORT, Endpoint, HttpServer, Serving};
use helve_gate::{Arguments, JOBS_GROUP, Observer, Outcome, ToolSpec};
use helve_session::{Call, CallEnd, Text, Tone};

use crate::update::{Update, Updates};

/// A client may make very many calls.
const KEPT_RESULT_CHARS: usize = 2000;

pub(crate) struct Mcp {
    pub(crate) port: u16,
    /// How to register a client.
    pub(crate) greeting: String,
    server: Serving,
}

impl Mcp {
    pub(crate) async fn start(hub: &Hub, port: Option<u16>, updates: Updates) -> Result<Self> {
        let host = hub.host();
        let config = host.config(&drop)?;
        let usual = config.user.mcp.port.unwrap_or(DEFAULT_PORT);
        let token = host.mcp_token(&config)?;
        let server = match port {
            Some(port) => HttpServer::bind(port).await?,
            None => HttpServer::bind_or_any(usual).await?,
        };
        let flag = if server.port() == usual { String::new() } else { format!(" --port {}", server.port()) };
        let greeting = format!(
            "Serving MCP at {}\nIts clients ask for approval here, and /mcp stop ends it. To register one, run:\n\
             helve mcp{flag} --print-config claude|cursor|vscode|codex",
            server.url()
        );
        let log = Arc::new(CallLog(updates));
        let current = host.for_mcp_clients(Arc::clone(&hub.client_approvals) as _, log, "run /mcp in Helve again");
        let endpoint = Endpoint::following(helve_tools::for_outsiders(&host.gate_without_settings()), current);
        Ok(Self { port: server.port(), greeting, server: server.spawn(endpoint, token) })
    }

    pub(crate) async fn stop(self) {
        self.server.stop().await;
    }
}

/// Shows the clients' calls in the transcript.
struct CallLog(Updates);

impl Observer for CallLog {
    fn notice(&self, message: &str) {
        let _ = self.0.send(Update::Notice(Text::new(Tone::Warning, message)));
    }

    fn finished(&self, caller: &str, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) {
        if tool.group != JOBS_GROUP {
            let _ = self.0.send(Update::ClientCall(Box::new(Call {
                tool: format!("{caller:.30}: {}", tool.name),
                kind: tool.meta.kind,
                subject: tool.subject(arguments).to_owned(),
                result: format!("{:.KEPT_RESULT_CHARS$}", outcome.output.text).into(),
                end: Some(CallEnd {
                    status: outcome.status,
                    summary: outcome.output.summary.clone(),
                    size: None,
                    is_auto_approved: outcome.is_auto_approved(),
                }),
                ..Call::default()
            })));
        }
    }
}
