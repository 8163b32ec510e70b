//! What went wrong, in terms that each client's own recovery knows.

use std::time::Duration;

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use helve_providers::ProviderError;
use serde_json::{Value, json};

const OUT_OF_QUOTA: &str = "insufficient_quota";
const OVERFLOW: &str = "context_length_exceeded";

#[derive(Debug)]
pub(crate) struct Failure {
    status: StatusCode,
    code: Option<&'static str>,
    message: String,
    retry: Retry,
}

#[derive(Debug)]
enum Retry {
    AsUsual,
    After(Duration),
    Never,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, code: None, message: message.into(), retry: Retry::AsUsual }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub(crate) fn unsupported(field: &str, advice: &str) -> Self {
        Self {
            code: Some("unsupported_parameter"),
            ..Self::invalid(format!("Helve's proxy cannot honour `{field}`. {advice}"))
        }
    }

    /// The model has been asked several times already.
    pub(crate) fn of_model(message: String) -> Self {
        Self { retry: Retry::Never, ..Self::new(StatusCode::BAD_GATEWAY, message) }
    }

    /// Clients make room only for exactly this status, code and wording. `sent` is an estimate.
    pub(crate) fn of_request(error: &ProviderError, sent: u64, window: u64) -> Self {
        if !error.is_overflow() && !error.is_too_large() {
            return error.into();
        }
        let most = error.named_window().unwrap_or(window.min(sent - sent / 4));
        let message = format!("prompt is too long: {} tokens > {most} maximum", sent.max(most + 1));
        Self { code: Some(OVERFLOW), ..Self::invalid(message) }
    }

    pub(crate) fn unknown_role(role: &str) -> Self {
        Self::invalid(format!("A message has the role \"{role:.40}\", which is not known."))
    }

    pub(crate) fn is_overflow(&self) -> bool {
        self.code == Some(OVERFLOW)
    }

    /// It has the fields of OpenAI's errors and of Anthropic's.
    pub(crate) fn details(&self) -> Value {
        let (kind, code) = match self.status.as_u16() {
            _ if self.code == Some(OUT_OF_QUOTA) => ("billing_error", OUT_OF_QUOTA),
            401 => ("authentication_error", "invalid_api_key"),
            402 => ("billing_error", OUT_OF_QUOTA),
            403 => ("permission_error", "forbidden"),
            404 => ("not_found_error", "not_found"),
            413 => ("request_too_large", "request_too_large"),
            429 => ("rate_limit_error", "rate_limit_exceeded"),
            503 | 529 => ("overloaded_error", "server_is_overloaded"),
            500.. => ("api_error", "server_error"),
            _ => ("invalid_request_error", "invalid_request"),
        };
        json!({ "type": kind, "code": self.code.unwrap_or(code), "message": self.message, "param": null })
    }

    pub(crate) fn body(&self) -> Value {
        json!({ "type": "error", "error": self.details() })
    }
}

/// A provider's messages hold no key.
impl From<&ProviderError> for Failure {
    fn from(error: &ProviderError) -> Self {
        let status = match error {
            ProviderError::Refused { status: status @ 400.., .. } => StatusCode::from_u16(*status).ok(),
            ProviderError::Declined { .. } => Some(StatusCode::BAD_REQUEST),
            _ => None,
        };
        let retry =
            error.retry_after().map_or(if error.is_final() { Retry::Never } else { Retry::AsUsual }, Retry::After);
        let code = error.is_out_of_quota().then_some(OUT_OF_QUOTA);
        Self { code, retry, ..Self::new(status.unwrap_or(StatusCode::BAD_GATEWAY), error.to_string()) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, json_response(&self.body())).into_response();
        let headers = response.headers_mut();
        match self.retry {
            Retry::AsUsual => None,
            Retry::After(wait) => {
                headers.insert(header::RETRY_AFTER, (wait.as_secs() + u64::from(wait.subsec_nanos() > 0)).into())
            }
            Retry::Never => headers.insert("x-should-retry", HeaderValue::from_static("false")),
        };
        response
    }
}

pub(crate) fn json_response(body: &Value) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
