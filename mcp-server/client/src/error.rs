//! What can go wrong with a server, and the message for each.

use std::error::Error;

use helve_gate::{ToolError, left_to_user};
use helve_http::{causes, root_cause};
use rmcp::service::ClientInitializeError;
use rmcp::transport::auth::WWWAuthenticateParams;
use rmcp::transport::streamable_http_client::{AuthRequiredError, InsufficientScopeError, StreamableHttpError};
use url::Url;

/// A longer message from a server is an error.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub(crate) enum ServerError {
    /// Its entry cannot be acted on, so it was never reached.
    Unusable(String),
    /// With the server's `WWW-Authenticate`.
    NeedsLogin(String),
    NeedsVariable(String),
    /// It answered, with an error.
    Refused(String),
    /// It has died or makes no sense.
    Broken(String),
}

impl ServerError {
    pub(crate) fn of_transport(error: &(dyn Error + 'static)) -> Self {
        challenge_in(error).map_or_else(|| Self::Broken(transport_cause(error)), Self::NeedsLogin)
    }

    pub(crate) fn cause_of(error: &ClientInitializeError) -> String {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => Self::cause_of(fallback),
            ClientInitializeError::ConnectionClosed(_) => "it ended before it had answered".to_owned(),
            ClientInitializeError::TransportError { error, .. } => transport_cause(&*error.error),
            other => root_cause(other),
        }
    }

    pub(crate) fn explain(self, server: &str) -> ToolError {
        match self {
            Self::Unusable(problem) => ToolError::Failed(format!("The server {server} cannot be used: {problem}.")),
            Self::NeedsLogin(challenge) => {
                let scope = missing_scope(&challenge).map(|scope| format!(" --scope {scope:.300}")).unwrap_or_default();
                ToolError::Refused(left_to_user(format!(
                    "The server {server} wants a login. Run `helve servers login {server}{scope}`, with --token if it \
                     takes one."
                )))
            }
            Self::NeedsVariable(name) => ToolError::Refused(left_to_user(format!(
                "The server {server} needs the variable {name:.60}, which is not set. Set it, or store its value with \
                 `helve servers login {server} --env {name:.60}`."
            ))),
            Self::Refused(problem) => ToolError::Failed(format!("The server {server} gave an error: {problem}.")),
            Self::Broken(problem) => {
                // What it printed ends in a line of its own.
                let stop = if problem.ends_with('\n') { "" } else { ". " };
                ToolError::Broke(format!(
                    "The server {server} failed: {problem}{stop}Check its command or address, and try again."
                ))
            }
        }
    }
}

/// rmcp's error does not give the HTTP client's as its source.
fn transport_cause(error: &(dyn Error + 'static)) -> String {
    match causes(error).find_map(|cause| cause.downcast_ref::<StreamableHttpError<reqwest::Error>>()) {
        Some(StreamableHttpError::Client(of_client)) => root_cause(of_client),
        _ => root_cause(error),
    }
}

fn challenge_in(error: &(dyn Error + 'static)) -> Option<String> {
    causes(error).find_map(|cause| {
        let missing = cause.downcast_ref::<AuthRequiredError>().map(|error| &error.www_authenticate_header);
        missing.or(cause.downcast_ref::<InsufficientScopeError>().map(|error| &error.www_authenticate_header)).cloned()
    })
}

/// Quoted for a shell.
fn missing_scope(challenge: &str) -> Option<String> {
    let parameters = WWWAuthenticateParams::parse(challenge, &Url::parse("http://localhost").ok()?);
    let scope = parameters.scope.as_deref().filter(|_| parameters.is_insufficient_scope())?;
    Some(shlex::try_quote(scope).ok()?.into_owned())
}
