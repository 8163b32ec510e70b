//! Who may ask, and what each path answers.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::Response;
use helve_listener::{OwnAddress, bearer_token, is_same_secret};
use regex::bytes::{Captures, Regex};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::failure::{Failure, json_response};
use crate::format::{Completions, Format, Messages, Responses};
use crate::models::Models;
use crate::prompt::Prompt;
use crate::stream;

const MAX_BODY_BYTES: usize = 32 << 20;
const BODY_TIME: Duration = Duration::from_mins(1);

struct Proxy {
    models: Models,
    key: Option<String>,
}

/// Serves until it is dropped. With no `key`, any program on this machine may use the service.
pub async fn serve(listener: TcpListener, models: Models, key: Option<String>) {
    helve_listener::serve(listener, Router::new().fallback(route).with_state(Arc::new(Proxy { models, key }))).await;
}

async fn route(State(proxy): State<Arc<Proxy>>, request: Request) -> Result<Response, Failure> {
    proxy.admit(request.headers())?;
    let (method, uri) = (request.method().clone(), request.uri().clone());
    match (&method, uri.path().trim_end_matches('/')) {
        (&Method::POST, "/v1/chat/completions") => proxy.chat::<Completions>(request).await,
        (&Method::POST, "/v1/responses") => proxy.chat::<Responses>(request).await,
        (&Method::POST, "/v1/messages") => proxy.chat::<Messages>(request).await,
        (&Method::POST, "/v1/messages/count_tokens") => {
            let prompt = Prompt::of(Messages::read(&body_of(request).await?)?)?;
            Ok(json_response(&json!({ "input_tokens": prompt.tokens() })))
        }
        (&Method::GET, "/v1/models") => {
            let names = proxy.models.list().await.map_err(|error| Failure::from(&error))?;
            let data: Vec<_> = names.iter().map(|name| describe_model(name)).collect();
            let page = json!({ "object": "list", "data": data, "has_more": false, "first_id": names.first(), "last_id": names.last() });
            Ok(json_response(&page))
        }
        (&Method::GET, path) if let Some(name) = path.strip_prefix("/v1/models/") => {
            Ok(json_response(&describe_model(name)))
        }
        (method, path) => {
            let served = "/v1/chat/completions, /v1/responses, /v1/messages, /v1/messages/count_tokens and /v1/models";
            Err(Failure::new(
                StatusCode::NOT_FOUND,
                format!("Helve's proxy has no {method} {path:.200}. It serves {served}."),
            ))
        }
    }
}

impl Proxy {
    fn admit(&self, headers: &HeaderMap) -> Result<(), Failure> {
        OwnAddress::default().check(headers).map_err(|problem| Failure::new(StatusCode::FORBIDDEN, problem))?;
        let mut presented =
            bearer_token(headers).into_iter().chain(headers.get("x-api-key").and_then(|key| key.to_str().ok()));
        if self.key.as_ref().is_some_and(|key| !presented.any(|given| is_same_secret(given, key))) {
            let advice = "The key is missing or wrong. `helve proxy --print-config CLIENT` shows it.";
            return Err(Failure::new(StatusCode::UNAUTHORIZED, advice));
        }
        Ok(())
    }

    async fn chat<F: Format>(&self, request: Request) -> Result<Response, Failure> {
        let body = body_of(request).await?;
        let prompt = Prompt::of(F::read(&body)?)?;
        let asked = body["model"].as_str().unwrap_or_default();
        let opened = self.models.answering(asked).await.map_err(|error| Failure::from(&error))?;
        // Some clients warn of a reply from another model than they have asked for.
        let format = F::new(&body, if asked.is_empty() { opened.model.name() } else { asked }, prompt.tokens());
        let is_streamed = body["stream"] == true;
        drop(body);
        stream::respond(format, opened, prompt, self.models.effort.clone(), is_streamed).await
    }
}

async fn body_of(request: Request) -> Result<Value, Failure> {
    let too_large =
        || Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "The request is over 32 MiB, or did not arrive whole.");
    let length = request.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if length > Some(MAX_BODY_BYTES) {
        return Err(too_large());
    }
    let bytes = tokio::time::timeout(BODY_TIME, axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES)).await;
    let bytes = bytes.ok().and_then(Result::ok).ok_or_else(too_large)?;
    let object = serde_json::from_slice(&bytes).or_else(|_| serde_json::from_slice(&without_half_characters(&bytes)));
    object.map(Value::Object).map_err(|error| Failure::invalid(format!("The request is not a JSON object: {error}.")))
}

/// JavaScript leaves one when it cuts a result inside an emoji, and the client then sends it with every request.
fn without_half_characters(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\\\").expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |found: &Captures<'_>| found.get(1).map_or(&found[0], |_| b"\\ufffd").to_vec())
}

/// With the fields of OpenAI's format and of Anthropic's.
fn describe_model(name: &str) -> Value {
    json!({
        "id": name, "object": "model", "created": 0, "owned_by": "helve",
        "type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z",
    })
}
