use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::InspectReader;

use crate::{Endpoint, EndpointError};

type Streams = (Box<dyn AsyncRead + Send + Unpin>, Box<dyn AsyncWrite + Send + Unpin>);

/// Serves one client on this process's stdin and stdout, until it closes them.
pub async fn serve_stdio(endpoint: Endpoint) -> Result<(), EndpointError> {
    let gate = endpoint.gate().clone();
    let ((input, output), closed) = (standard_streams(), endpoint.input_closed.clone());
    let input = InspectReader::new(crate::unreadable::replace_in(input), move |read| {
        if read.is_empty() {
            closed.cancel();
        }
    });
    let service = match endpoint.serve((input, output)).await {
        Ok(service) => service,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => return Err(EndpointError::Connection(error.to_string())),
    };
    let ended = service.waiting().await;
    gate.cancel_jobs();
    ended.map(drop).map_err(|error| EndpointError::Connection(error.to_string()))
}

fn standard_streams() -> Streams {
    // A client in Node.js gives sockets in place of pipes, and rmcp would pass each message through another thread.
    #[cfg(unix)]
    if let (Ok(input), Ok(output)) = (socket(std::io::stdin()), socket(std::io::stdout()))
        && let (Ok(input), Ok(output)) = (polled(input), polled(output))
    {
        return (Box::new(input), Box::new(output));
    }
    let (input, output) = rmcp::transport::io::stdio_pipes();
    (Box::new(input), Box::new(output))
}

#[cfg(unix)]
fn socket(stream: impl std::os::fd::AsFd) -> std::io::Result<std::os::unix::net::UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned()?);
    // Only a socket has an address.
    socket.local_addr().map(|_| socket)
}

#[cfg(unix)]
fn polled(socket: std::os::unix::net::UnixStream) -> std::io::Result<tokio::net::UnixStream> {
    socket.set_nonblocking(true)?;
    tokio::net::UnixStream::from_std(socket)
}
