use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::{Endpoint, EndpointError};

/// Serves one client on this process's stdin and stdout, until it closes them.
pub async fn serve_stdio(endpoint: Endpoint) -> Result<(), EndpointError> {
    let gate = endpoint.gate().clone();
    let service = match endpoint.serve(rmcp::transport::io::stdio_pipes()).await {
        Ok(service) => service,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(EndpointError::Connection(error.to_string())),
    };
    let ended = service.waiting().await;
    gate.withdraw_all();
    ended.map(drop).map_err(|error| EndpointError::Connection(error.to_string()))
}
