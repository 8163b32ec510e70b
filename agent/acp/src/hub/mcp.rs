//! The MCP endpoint inside a process that has windows, whose clients' changes open the same diff as the agent's.

use std::sync::Arc;

use anyhow::{Context, Result};
use helve_endpoint::{DEFAULT_PORT, Endpoint, EndpointError, HttpServer, Serving, Transport};
use helve_gate::{Caller, Timeouts};
use helve_host::Host;
use helve_session::Approvals;
use helve_tools::for_outsiders;
use tokio::sync::Mutex;

use super::windows::Windows;
use crate::handover;
use crate::protocol::{McpAddress, McpState, Nothing, Ports, Register, Registration, StartMcp};

pub(crate) struct Mcp {
    host: Host,
    windows: Arc<Windows>,
    approvals: Arc<Approvals>,
    running: Mutex<Option<Running>>,
}

struct Running {
    address: McpAddress,
    server: Serving,
}

impl Mcp {
    pub(super) fn new(host: Host, windows: Arc<Windows>, approvals: Arc<Approvals>) -> Self {
        Self { host, windows, approvals, running: Mutex::default() }
    }

    pub(crate) async fn start(&self, StartMcp { last, is_automatic }: StartMcp) -> Result<McpState> {
        if is_automatic && !self.host.config(&drop)?.user.mcp.auto_start {
            return Ok(McpState { endpoint: None });
        }
        Ok(McpState { endpoint: Some(self.serve(None, last).await?) })
    }

    /// A running endpoint is kept, unless a `port` is given, or its port or its token has changed in the settings.
    pub(super) async fn serve(&self, port: Option<u16>, last: Option<Ports>) -> Result<McpAddress> {
        let config = self.host.config(&drop)?;
        let mut running = self.running.lock().await;
        let wanted = config.user.mcp.port.unwrap_or(DEFAULT_PORT);
        let token = self.host.mcp_token(&config)?;
        if let Some(Running { address, .. }) = &*running
            && port.is_none()
            && (address.ports.wanted, &address.token) == (wanted, &token)
        {
            return Ok(address.clone());
        }
        shut_down(running.take()).await;
        // Clients are registered with the last port used, so it comes first even if the wanted one is free again.
        let remembered = last.filter(|last| last.wanted == wanted).map(|last| last.used);
        let server = match port {
            Some(port) => HttpServer::bind(port).await?,
            None => bind(remembered, wanted).await?,
        };
        let address =
            McpAddress { url: server.url(), token: token.clone(), ports: Ports { wanted, used: server.port() } };
        let server = server.spawn(self.endpoint(), token);
        *running = Some(Running { address: address.clone(), server });
        Ok(address)
    }

    /// `None` also while the endpoint is starting or stopping.
    pub(super) fn port(&self) -> Option<u16> {
        self.running.try_lock().ok()?.as_ref().map(|running| running.address.ports.used)
    }

    pub(crate) async fn url(&self) -> Option<String> {
        self.running.lock().await.as_ref().map(|running| running.address.url.clone())
    }

    pub(crate) async fn stop(&self) -> Nothing {
        shut_down(self.running.lock().await.take()).await;
        Nothing {}
    }

    pub(crate) async fn registration(&self, Register { client }: &Register) -> Result<Registration> {
        let running = self.running.lock().await;
        let address = &running.as_ref().context("The MCP endpoint is not running. Start it first.")?.address;
        let transport = Transport::Http { port: address.ports.used, token: Some(address.token.clone()) };
        Ok(Registration { text: client.registration(&transport)?, instructions: client.instructions(&transport) })
    }

    fn endpoint(&self) -> Endpoint {
        let current = self.host.for_mcp_clients(Caller {
            approver: Some(Arc::clone(&self.approvals) as _),
            observer: Some(Arc::clone(&self.windows) as _),
            how_to_be_asked: "open this workspace in Helve again",
            timeouts: Some(Timeouts::default()),
            ..Caller::default()
        });
        Endpoint::following(for_outsiders(&self.host.gate_without_settings()), current)
    }
}

async fn shut_down(running: Option<Running>) {
    if let Some(Running { server, .. }) = running {
        server.stop().await;
    }
}

async fn bind(remembered: Option<u16>, wanted: u16) -> Result<HttpServer, EndpointError> {
    if let Some(port) = remembered
        && let Ok(server) = handover::wait_for(|| HttpServer::bind(port), |_| true).await
    {
        return Ok(server);
    }
    HttpServer::bind_or_any(wanted).await
}
