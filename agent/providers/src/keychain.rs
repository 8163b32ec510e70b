//! The operating system's keychain. It may be missing, or be locked and never answer.

use std::time::Duration;

use keyring::{Entry, Error};
use serde_json::{Value, json};

use crate::Secret;

const SERVICE: &str = "helve";
const TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
#[error("The system's keychain {0}. Unlock or start it, or give the provider an `apiKeyEnv` or `apiKeyCommand`.")]
pub struct KeychainError(pub String);

pub async fn get(provider: &str) -> Result<Option<Secret>, KeychainError> {
    Ok(with_entry(provider, Entry::get_password).await?.as_deref().and_then(Secret::new))
}

pub async fn set(provider: &str, key: Secret) -> Result<(), KeychainError> {
    with_entry(provider, move |entry| entry.set_password(key.expose())).await.map(drop)
}

/// The address goes in the same entry, since every data folder of the user shares the keychain.
pub async fn set_key(provider: &str, key: &Secret, address: Option<&str>) -> Result<(), KeychainError> {
    let key = key.expose();
    let text = address.map_or_else(|| key.to_owned(), |address| json!({ "key": key, "address": address }).to_string());
    with_entry(provider, move |entry| entry.set_password(&text)).await.map(drop)
}

/// A provider's key, and its address if it was stored with one.
pub(crate) async fn get_key(provider: &str) -> Result<Option<(Secret, Option<String>)>, KeychainError> {
    Ok(get(provider).await?.map(|text| {
        let stored: Value = serde_json::from_str(text.expose()).unwrap_or_default();
        (stored["key"].as_str().and_then(Secret::new).unwrap_or(text), stored["address"].as_str().map(str::to_owned))
    }))
}

/// Returns whether there was a key.
pub async fn clear(provider: &str) -> Result<bool, KeychainError> {
    Ok(with_entry(provider, Entry::delete_credential).await?.is_some())
}

/// Works on a detached thread, so that a call that never returns holds up neither the caller nor the exit.
async fn with_entry<T: Send + 'static>(
    provider: &str,
    work: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<Option<T>, KeychainError> {
    let provider = provider.to_owned();
    let (reply, answer) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(reply.send(Entry::new(SERVICE, &provider).and_then(|entry| work(&entry)))));
    let problem = match tokio::time::timeout(TIME_LIMIT, answer).await {
        Ok(Ok(Ok(value))) => return Ok(Some(value)),
        Ok(Ok(Err(Error::NoEntry))) => return Ok(None),
        Ok(Ok(Err(Error::NoDefaultStore))) => "is not available".to_owned(),
        Ok(Ok(Err(error))) => format!("is locked or cannot be used ({error})"),
        Ok(Err(_)) | Err(_) => "does not answer, and may be locked".to_owned(),
    };
    Err(KeychainError(problem))
}
