//! One provider's HTTP client: its key, its time-outs, and its failures as [`ProviderError`]s.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Client, RequestBuilder, Response, redirect};
use serde::Serialize;
use serde_json::Value;
use url::Url;

use crate::error::{clip, describe_body, error_in, root_cause};
use crate::{Provider, ProviderError};

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// For requests that run no model.
const LOOKUP_TIME: Duration = Duration::from_secs(10);
const MAX_ERROR_BYTES: usize = 64 << 10;
/// For one body or one event of a stream.
pub(crate) const MAX_JSON_BYTES: usize = 16 << 20;

pub(crate) struct Http {
    pub(crate) provider: Provider,
    client: Client,
}

impl Http {
    pub(crate) fn new(provider: Provider) -> Result<Self, ProviderError> {
        // This fails only if it has been done already.
        #[expect(deprecated, reason = "the other provider needs cmake to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = Client::builder()
            .user_agent(concat!("helve/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIME);
        if provider.is_local() {
            builder = builder.no_proxy();
            // Reading the system's certificates is slow, and fails where there are none.
            if provider.base_url.scheme() == "http" {
                builder = builder.tls_certs_only([]);
            }
        }
        match builder.build() {
            Ok(client) => Ok(Self { provider, client }),
            Err(error) => Err(ProviderError::Setup { provider: provider.name, problem: root_cause(&error) }),
        }
    }

    pub(crate) async fn get(&self, url: Url) -> Result<Value, ProviderError> {
        self.json(self.client.get(url).timeout(LOOKUP_TIME)).await
    }

    pub(crate) async fn look_up(&self, url: Url, body: &Value) -> Result<Value, ProviderError> {
        self.json(self.client.post(url).json(body).timeout(LOOKUP_TIME)).await
    }

    /// Returns once a successful response has begun.
    pub(crate) async fn post(&self, url: Url, body: &impl Serialize) -> Result<Response, ProviderError> {
        self.send(self.client.post(url).json(body)).await
    }

    async fn json(&self, request: RequestBuilder) -> Result<Value, ProviderError> {
        let body = read_up_to(self.send(request).await?, MAX_JSON_BYTES).await;
        self.parse(&body)
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Response, ProviderError> {
        if let Some(key) = &self.provider.key {
            let mut value =
                HeaderValue::from_str(&format!("Bearer {}", key.expose())).map_err(|_| ProviderError::Setup {
                    provider: self.provider.name.clone(),
                    problem: "its key holds a line break or another control character. Set the key again.".to_owned(),
                })?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        let response = request.send().await.map_err(|error| ProviderError::Unreachable {
            provider: self.provider.name.clone(),
            address: self.provider.address(),
            cause: root_cause(&error.without_url()),
        })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = tokio::time::timeout(LOOKUP_TIME, read_up_to(response, MAX_ERROR_BYTES)).await.unwrap_or_default();
        let message = self.quote(&describe_body(&body));
        Err(ProviderError::Refused { provider: self.provider.name.clone(), status: status.as_u16(), message })
    }

    /// Reads a body or an event that came with status 200, which may hold an error all the same.
    pub(crate) fn parse(&self, text: &str) -> Result<Value, ProviderError> {
        let json: Value = serde_json::from_str(text).map_err(|_| match text.trim_start().chars().next() {
            Some('<') => self.broken(format!("is {}", self.quote(&describe_body(text)))),
            _ => self
                .broken(format!("is not valid JSON. Check the base URL, or try again. It reads: {}", self.quote(text))),
        })?;
        match error_in(&json) {
            Some(message) => {
                Err(ProviderError::Reported { provider: self.provider.name.clone(), message: self.quote(&message) })
            }
            None => Ok(json),
        }
    }

    pub(crate) fn broken(&self, problem: impl Into<String>) -> ProviderError {
        ProviderError::Broken { provider: self.provider.name.clone(), problem: problem.into() }
    }

    /// Services repeat a wrong key in their complaint about it.
    fn quote(&self, message: &str) -> String {
        match &self.provider.key {
            Some(key) => clip(&message.replace(key.expose(), "[key]")),
            None => clip(message),
        }
    }
}

async fn read_up_to(mut response: Response, limit: usize) -> String {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}
