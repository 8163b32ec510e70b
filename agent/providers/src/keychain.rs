//! The operating system's keychain, which may be missing, or locked and silent for ever.

use std::time::Duration;

use keyring::{Entry, Error};

use crate::Secret;

const SERVICE: &str = "helve";
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
#[error("The system's keychain {0}. Unlock or start it, or give the provider an `apiKeyEnv` or `apiKeyCommand`.")]
pub struct KeychainError(pub String);

pub async fn get(provider: &str) -> Result<Option<Secret>, KeychainError> {
    Ok(with_entry(provider, Entry::get_password).await?.as_deref().and_then(Secret::new))
}

pub async fn set(provider: &str, key: Secret) -> Result<(), KeychainError> {
    with_entry(provider, move |entry| entry.set_password(key.expose())).await.map(drop)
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
    let (provider, (reply, answer)) = (provider.to_owned(), tokio::sync::oneshot::channel());
    std::thread::spawn(move || drop(reply.send(Entry::new(SERVICE, &provider).and_then(|entry| work(&entry)))));
    let problem = match tokio::time::timeout(PATIENCE, answer).await {
        Ok(Ok(Ok(value))) => return Ok(Some(value)),
        Ok(Ok(Err(Error::NoEntry))) => return Ok(None),
        Ok(Ok(Err(Error::NoDefaultStore))) => "is not available".to_owned(),
        Ok(Ok(Err(error))) => format!("is locked or cannot be used ({error})"),
        Ok(Err(_)) | Err(_) => "does not answer, and may be locked".to_owned(),
    };
    Err(KeychainError(problem))
}
