//! The MCP endpoint inside the UI's process, whose clients are approved here like the agent.

use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use futures::future::BoxFuture;
use helve_endpoint::{DEFAULT_PORT, Endpoint, HttpServer, Serving};
use helve_gate::{Approver, Arguments, Decision, JOBS_GROUP, JobHandle, Observer, Outcome, Proposal, ToolSpec};
use helve_host::Host;
use tokio::sync::oneshot;

use crate::app::{Update, Updates};
use crate::transcript::{Call, Entry, Tone};

/// A client may make very many calls.
const KEPT_RESULT_CHARS: usize = 2000;

pub(crate) struct Mcp {
    pub(crate) port: u16,
    /// How to register a client.
    pub(crate) greeting: String,
    server: Serving,
}

impl Mcp {
    pub(crate) async fn start(host: &Host, port: Option<u16>, updates: Updates) -> Result<Self> {
        let config = host.config(&drop)?;
        let (usual, token) = (config.user.mcp.port.unwrap_or(DEFAULT_PORT), host.mcp_token(&config)?);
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
        let current = host.for_mcp_clients(Arc::new(Link(updates)), "run /mcp in Helve again");
        let endpoint = Endpoint::following(helve_tools::for_outsiders(&host.gate_without_settings()), current);
        Ok(Self { port: server.port(), greeting, server: server.spawn(endpoint, token) })
    }

    pub(crate) async fn stop(self, host: &Host) {
        host.gate_without_settings().withdraw_all();
        self.server.stop().await;
    }
}

struct Link(Updates);

struct Withdrawal<'a>(&'a Updates, JobHandle);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        let _ = self.0.send(Update::Withdrawn(self.1.clone()));
    }
}

impl Approver for Link {
    fn decide(&self, proposal: Arc<Proposal>) -> BoxFuture<'_, Decision> {
        async move {
            let (_withdrawal, (reply, decision)) = (Withdrawal(&self.0, proposal.job.clone()), oneshot::channel());
            let _ = self.0.send(Update::Asked(proposal, reply));
            decision.await.unwrap_or(Decision::Unanswered)
        }
        .boxed()
    }
}

impl Observer for Link {
    fn notice(&self, message: &str) {
        let _ = self.0.send(Update::Entry(Entry::Notice(Tone::Warning, message.to_owned())));
    }

    fn finished(&self, caller: &str, tool: &ToolSpec, arguments: &Arguments, outcome: &Outcome) {
        if tool.group != JOBS_GROUP {
            let _ = self.0.send(Update::ClientsCall(Box::new(Call {
                tool: format!("{caller:.30}: {}", tool.name),
                subject: tool.subject(arguments).to_owned(),
                output: format!("{:.KEPT_RESULT_CHARS$}", outcome.output.text),
                end: Some((outcome.status, outcome.output.summary.clone())),
                is_auto_approved: outcome.is_auto_approved(),
                ..Call::default()
            })));
        }
    }
}
