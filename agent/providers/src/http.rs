//! One provider's requests: its key and headers, and its failures as [`ProviderError`]s.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use helve_http::root_cause;
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::Serialize;
use serde_json::Value;
use url::Url;

use crate::client::insert_header;
use crate::error::MODERATION;
use crate::error_body::{self, BodyError};
use crate::retry::Retry;
use crate::wire::Wire;
use crate::{Provider, ProviderError, Secret, keys};

const ANTHROPIC_VERSION: &str = "2023-06-01";
/// For requests that run no model.
const LOOKUP_TIME: Duration = Duration::from_secs(10);
const MAX_QUOTED_CHARS: usize = 600;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// For one body or one event of a stream.
pub(crate) const MAX_JSON_BYTES: usize = 16 << 20;
/// Shorter values are not treated as secrets. Hiding a dummy key such as `x` would garble messages.
const SHORTEST_SECRET: usize = 8;

pub(crate) struct Http {
    pub(crate) provider: Provider,
    client: Client,
    key: tokio::sync::Mutex<Key>,
    /// Every key that has been sent, to keep out of messages.
    sent_keys: parking_lot::Mutex<Vec<Secret>>,
    /// If a service that has given a reply cannot be reached, it may only be restarting.
    has_replied: AtomicBool,
}

#[derive(Default)]
struct Key {
    is_fetched: bool,
    secret: Option<Secret>,
}

impl Http {
    pub(crate) async fn new(provider: Provider) -> Result<Self, ProviderError> {
        let client = crate::client::build(&provider).map_err(|problem| provider.unusable(problem))?;
        let http = Self {
            provider,
            client,
            key: tokio::sync::Mutex::default(),
            sent_keys: parking_lot::Mutex::default(),
            has_replied: AtomicBool::default(),
        };
        // Fetch the key now, so that a slow key command does not count against a request's time limit.
        http.key(false).await?;
        Ok(http)
    }

    pub(crate) async fn get(&self, url: Url) -> Result<Value, ProviderError> {
        self.json(&|| self.client.get(url.clone()).timeout(LOOKUP_TIME), true).await
    }

    /// Gets a route that the service may not have. A 401 here does not renew the key.
    pub(crate) async fn probe(&self, url: Url) -> Result<Value, ProviderError> {
        self.json(&|| self.client.get(url.clone()).timeout(LOOKUP_TIME), false).await
    }

    /// Like [`Self::probe`], for a route that takes the key in another header than the rest of the service.
    pub(crate) async fn probe_with_key_in(&self, header: &str, url: Url) -> Option<Value> {
        let mut headers = HeaderMap::new();
        insert_header(&mut headers, header, self.key(false).await.ok()??.expose()).ok()?;
        let response = self.send_with(self.client.get(url).headers(headers).timeout(LOOKUP_TIME), None).await.ok()?;
        self.parse(&read_up_to(response, MAX_JSON_BYTES).await).ok()
    }

    pub(crate) async fn look_up(&self, url: Url, body: &Value) -> Result<Value, ProviderError> {
        self.json(&|| self.client.post(url.clone()).json(body).timeout(LOOKUP_TIME), true).await
    }

    /// Returns once a successful response has begun.
    pub(crate) async fn post(&self, url: Url, body: &(impl Serialize + Sync)) -> Result<Response, ProviderError> {
        let response = self.send(&|| self.client.post(url.clone()).json(body), true).await?;
        self.has_replied.store(true, Ordering::Relaxed);
        Ok(response)
    }

    async fn json(
        &self,
        request: &(dyn Fn() -> RequestBuilder + Sync),
        may_renew_key: bool,
    ) -> Result<Value, ProviderError> {
        self.parse(&read_up_to(self.send(request, may_renew_key).await?, MAX_JSON_BYTES).await)
    }

    async fn send(
        &self,
        request: &(dyn Fn() -> RequestBuilder + Sync),
        may_renew_key: bool,
    ) -> Result<Response, ProviderError> {
        let key = self.key(false).await?;
        let started = std::time::Instant::now();
        let sent = self.send_with(request(), key.as_ref()).await;
        let status = sent.as_ref().map_or_else(|_| "no answer".to_owned(), |response| response.status().to_string());
        log::info!("model service: {status} in {:.1?}", started.elapsed());
        let mut response = sent?;
        // A gateway's token may have expired, or the key may be in the keychain and not yet fetched.
        if response.status() == StatusCode::UNAUTHORIZED && may_renew_key {
            let renewed = self.key(true).await?;
            if renewed != key {
                response = self.send_with(request(), renewed.as_ref()).await?;
            }
        }
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response).await) }
    }

    async fn key(&self, after_401: bool) -> Result<Option<Secret>, ProviderError> {
        let mut key = self.key.lock().await;
        if after_401 || !key.is_fetched {
            let fetched = keys::fetch(&self.provider, after_401).await;
            *key = Key { is_fetched: true, secret: fetched.map_err(|problem| self.provider.unusable(problem))? };
            self.sent_keys.lock().extend(key.secret.clone());
        }
        Ok(key.secret.clone())
    }

    async fn send_with(&self, request: RequestBuilder, key: Option<&Secret>) -> Result<Response, ProviderError> {
        let headers = self.headers(key).map_err(|problem| self.provider.unusable(problem))?;
        request.headers(headers).send().await.map_err(|error| self.connection_error(&error.without_url()))
    }

    fn connection_error(&self, error: &reqwest::Error) -> ProviderError {
        let provider = self.provider.name.clone();
        let cause = root_cause(error);
        match helve_http::causes(error).find_map(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => ProviderError::Certificate { provider, cause },
            Some(rustls::Error::AlertReceived(_)) => self.provider.unusable(format!(
                "it refused the TLS connection ({cause}). If it wants a client certificate, set `clientCertFile`."
            )),
            _ => {
                let was_connected = self.has_replied.load(Ordering::Relaxed)
                    || !(error.is_connect() || error.is_timeout() || error.is_builder());
                ProviderError::Unreachable { provider, address: self.provider.address(), cause, was_connected }
            }
        }
    }

    fn headers(&self, key: Option<&Secret>) -> Result<HeaderMap, String> {
        let mut headers = HeaderMap::new();
        if self.provider.preset.is_some_and(|preset| preset.wire == Wire::Anthropic) {
            insert_header(&mut headers, "anthropic-version", ANTHROPIC_VERSION)?;
        }
        for (name, value) in &self.provider.headers {
            insert_header(&mut headers, name, value)?;
        }
        if let Some(key) = key.map(Secret::expose) {
            match self.provider.header_for_key(key) {
                name if name.eq_ignore_ascii_case("authorization") => {
                    insert_header(&mut headers, name, &format!("Bearer {key}"))?;
                }
                name => insert_header(&mut headers, name, key)?,
            }
        }
        Ok(headers)
    }

    async fn refusal(&self, response: Response) -> ProviderError {
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = tokio::time::timeout(LOOKUP_TIME, read_up_to(response, MAX_ERROR_BYTES)).await.unwrap_or_default();
        self.refused(status, &headers, &body)
    }

    fn refused(&self, status: u16, headers: &HeaderMap, body: &str) -> ProviderError {
        let message = self.quote(&error_body::describe(body));
        let retry = Retry::of(status, headers, body);
        let advice = match (status, retry) {
            (_, Retry::After(wait)) => format!("It asks you to try again in {} s.", wait.as_secs()),
            (_, Retry::Soon | Retry::Later) => "Try again later.".to_owned(),
            (300..=399, _) => {
                "Helve follows no redirect, since that could leak the key. Use the final address as the base URL."
                    .to_owned()
            }
            (403, _) if MODERATION.iter().any(|word| message.to_lowercase().contains(word)) => {
                "Reword the request, or use another model.".to_owned()
            }
            (402 | 429, _) | (_, Retry::OutOfQuota) => "Check the account's credit.".to_owned(),
            (401 | 403, _) => keys::advice(&self.provider),
            (404, _) => {
                "Check the model's name, and that the base URL is the API's root, which often ends in /v1.".to_owned()
            }
            _ => "Check the model's name, and the provider's settings.".to_owned(),
        };
        ProviderError::Refused { provider: self.provider.name.clone(), status, message, advice, retry }
    }

    /// Parses a body or an event that came with status 200. It may still hold an error.
    pub(crate) fn parse(&self, text: &str) -> Result<Value, ProviderError> {
        let json: Value = serde_json::from_str(text).map_err(|_| match text.trim_start().chars().next() {
            Some('<') => self.broken(format!("is {}", self.quote(&error_body::describe(text)))),
            _ => self
                .broken(format!("is not valid JSON. Check the base URL, or try again. It reads: {}", self.quote(text))),
        })?;
        let Some(error) = BodyError::find(&json) else { return Ok(json) };
        Err(match error.status() {
            Some(status) => self.refused(status, &HeaderMap::new(), text),
            None => {
                ProviderError::Reported { provider: self.provider.name.clone(), message: self.quote(&error.message()) }
            }
        })
    }

    pub(crate) fn broken(&self, problem: impl Into<String>) -> ProviderError {
        ProviderError::Broken { provider: self.provider.name.clone(), problem: problem.into() }
    }

    /// Clips a service's message and hides the secrets in it. Services often echo a wrong key.
    pub(crate) fn quote(&self, message: &str) -> String {
        let keys = self.sent_keys.lock();
        let query = self.provider.base_url.query().into_iter().flat_map(|query| query.split(['&', '=']));
        let others = self.provider.headers.values().flat_map(|value| value.split(' ')).chain(query);
        let secrets = keys.iter().map(Secret::expose).chain(others).filter(|value| value.len() >= SHORTEST_SECRET);
        let message = secrets.fold(message.to_owned(), |message, secret| message.replace(secret, "[hidden]"));
        helve_wording::clip(&message, MAX_QUOTED_CHARS)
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
