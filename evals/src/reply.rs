use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

/// Short enough to split every tag.
const CHUNK_CHARS: usize = 5;

/// The answer to one chat request.
pub struct Reply {
    content: Content,
    headers: Vec<(&'static str, String)>,
    finish_reason: Option<&'static str>,
    usage: Option<(u64, u64)>,
    stalls: bool,
    pub(crate) on_request: Option<Box<dyn FnOnce() + Send>>,
}

enum Content {
    /// Streamed in the format of the route that was asked.
    Text(String),
    Raw(StatusCode, String),
    /// Events, each after this pause.
    Paced(Vec<String>, Duration),
}

impl<T: Into<String>> From<T> for Reply {
    fn from(text: T) -> Self {
        Self::text(text)
    }
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        let content = Content::Text(text.into());
        Self { content, headers: Vec::new(), finish_reason: Some("stop"), usage: None, stalls: false, on_request: None }
    }

    pub fn raw(status: u16, body: impl Into<String>) -> Self {
        Self {
            content: Content::Raw(StatusCode::from_u16(status).expect("a status code"), body.into()),
            ..Self::text("")
        }
    }

    /// Server-sent events with exactly this data.
    pub fn events(events: &[Value]) -> Self {
        Self::raw(200, events.iter().map(event).collect::<String>())
    }

    pub fn paced_events(events: &[Value], pause: Duration) -> Self {
        Self { content: Content::Paced(events.iter().map(event).collect(), pause), ..Self::text("") }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// With `None`, the stream just ends.
    pub fn finish_reason(self, finish_reason: Option<&'static str>) -> Self {
        Self { finish_reason, ..self }
    }

    pub fn usage(self, prompt_tokens: u64, reply_tokens: u64) -> Self {
        Self { usage: Some((prompt_tokens, reply_tokens)), ..self }
    }

    /// After its text, the stream stays open and silent.
    pub fn then_stall(self) -> Self {
        Self { stalls: true, finish_reason: None, ..self }
    }

    /// Runs `action` when the request arrives, as the user might act while a model thinks.
    pub fn on_request(self, action: impl FnOnce() + Send + 'static) -> Self {
        Self { on_request: Some(Box::new(action)), ..self }
    }

    pub(crate) fn respond(self, path: &str) -> Response {
        let (status, parts) = match &self.content {
            Content::Raw(status, body) => (*status, vec![body.clone()]),
            Content::Paced(events, _) => (StatusCode::OK, events.clone()),
            Content::Text(text) if path.ends_with("/api/chat") => (StatusCode::OK, self.as_ollama(text)),
            Content::Text(text) => (StatusCode::OK, self.as_openai(text)),
        };
        let rest = if self.stalls { stream::pending().boxed() } else { stream::empty().boxed() };
        let pause = if let Content::Paced(_, pause) = self.content { Some(pause) } else { None };
        let parts = stream::iter(parts).then(move |part| async move {
            if let Some(pause) = pause {
                tokio::time::sleep(pause).await;
            }
            part
        });
        let mut response = Response::new(Body::from_stream(parts.chain(rest).map(Ok::<_, Infallible>)));
        *response.status_mut() = status;
        for (name, value) in self.headers {
            response
                .headers_mut()
                .insert(HeaderName::from_static(name), HeaderValue::try_from(value).expect("a header"));
        }
        response
    }

    fn as_openai(&self, text: &str) -> Vec<String> {
        let mut events: Vec<Value> =
            chunks(text).map(|chunk| json!({ "choices": [{ "delta": { "content": chunk } }] })).collect();
        events
            .extend(self.finish_reason.map(|reason| json!({ "choices": [{ "delta": {}, "finish_reason": reason }] })));
        events.extend(self.usage.map(|(prompt, reply)| {
            json!({ "choices": [], "usage": { "prompt_tokens": prompt, "completion_tokens": reply } })
        }));
        events.iter().map(event).chain(self.finish_reason.map(|_| "data: [DONE]\n\n".to_owned())).collect()
    }

    fn as_ollama(&self, text: &str) -> Vec<String> {
        let (prompt, reply) = self.usage.unzip();
        let end =
            |reason| json!({ "done": true, "done_reason": reason, "prompt_eval_count": prompt, "eval_count": reply });
        let lines = chunks(text).map(|chunk| json!({ "message": { "content": chunk }, "done": false }));
        lines.chain(self.finish_reason.map(end)).map(|line| format!("{line}\n")).collect()
    }
}

fn event(data: &Value) -> String {
    format!("data: {data}\n\n")
}

fn chunks(text: &str) -> impl Iterator<Item = String> {
    let mut characters = text.chars();
    std::iter::from_fn(move || {
        Some(characters.by_ref().take(CHUNK_CHARS).collect::<String>()).filter(|chunk| !chunk.is_empty())
    })
}
