//! What a login yields. It is kept in the keychain, under the hash of the server's entry.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use helve_gate::{ServerLocation, ToolError};
use helve_http::prepare_tls;
use rmcp::transport::auth::{AuthError, AuthorizationManager, CredentialStore, OAuthClientConfig, StoredCredentials};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::entry::TOKEN;
use crate::error::ServerError;
use crate::variables::{TOKEN_NAME, Variables};
use crate::{Definition, Directory, Entry, Observer};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Login {
    Token(String),
    #[serde(rename = "oauth")]
    OAuth {
        credentials: Box<StoredCredentials>,
        client_secret: Option<String>,
    },
}

/// One server's place in the keychain.
#[derive(Clone)]
pub(crate) struct LoginStore {
    directory: Arc<dyn Directory>,
    key: String,
    pub(crate) client_secret: Option<String>,
    /// Told of each OAuth token, so that a test's report can hide it.
    observer: Option<Arc<Observer>>,
}

impl LoginStore {
    pub(crate) fn new(directory: &Arc<dyn Directory>, server: &Definition) -> Self {
        let key = format!("mcp:{}", server.entry.digest());
        Self { directory: Arc::clone(directory), key, client_secret: None, observer: None }
    }

    /// The place for the value of one of the entry's variables.
    pub(crate) fn of_variable(directory: &Arc<dyn Directory>, server: &Definition, name: &str) -> Self {
        let store = Self::new(directory, server);
        Self { key: format!("{}:{name}", store.key), ..store }
    }

    pub(crate) async fn read(&self) -> Result<Option<Login>, String> {
        Ok(self.directory.secret(&self.key).await?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    pub(crate) async fn write(&self, login: Option<Login>) -> Result<(), String> {
        self.directory.set_secret(&self.key, login.and_then(|login| serde_json::to_string(&login).ok())).await
    }
}

#[async_trait]
impl CredentialStore for LoginStore {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let login = self.read().await.map_err(AuthError::CredentialStoreError)?;
        let Some(Login::OAuth { credentials, .. }) = login else { return Ok(None) };
        self.observer.iter().for_each(|observer| observer.see_login(&credentials));
        Ok(Some(*credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.observer.iter().for_each(|observer| observer.see_login(&credentials));
        let login = Login::OAuth { credentials: Box::new(credentials), client_secret: self.client_secret.clone() };
        self.write(Some(login)).await.map_err(AuthError::CredentialStoreError)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.write(None).await.map_err(AuthError::CredentialStoreError)
    }
}

/// The entry with its variables filled in, and what gives it OAuth tokens.
pub(crate) async fn with_secrets(
    directory: &Arc<dyn Directory>,
    server: &Definition,
    folder: &Path,
    observer: Option<Arc<Observer>>,
) -> Result<(Entry, Option<AuthorizationManager>), ServerError> {
    let mut variables = variables_for(&**directory, server, folder);
    let mut entry = variables.locate(&server.entry)?;
    let store = LoginStore::new(directory, server);
    let unreadable =
        |problem: String| ServerError::Unusable(format!("its login cannot be read. {}", problem.trim_end_matches('.')));
    let (mut token, mut oauth) = (None, None);
    match store.read().await.map_err(unreadable)? {
        Some(Login::Token(stored)) => token = Some(stored),
        Some(Login::OAuth { credentials, client_secret }) => {
            let resumed = resume(
                &entry,
                credentials.client_id,
                LoginStore { client_secret, observer: observer.clone(), ..store },
            )
            .await;
            oauth = resumed.map_err(|error| ServerError::Unusable(format!("its login cannot be used: {error}")))?;
        }
        None => {}
    }
    if token.is_some() && !takes_token(&entry) {
        entry.headers.insert("Authorization".to_owned(), format!("Bearer {TOKEN}"));
    }
    variables.stored.extend(token.map(|token| (TOKEN_NAME.to_owned(), token)));
    for name in entry.variables() {
        let stored = LoginStore::of_variable(directory, server, &name).read().await.map_err(unreadable)?;
        if let Some(Login::Token(value)) = stored {
            variables.stored.insert(name, value);
        }
    }
    observer.inspect(|observer| observer.see_secrets(variables.stored.values()));
    Ok((variables.fill_in(entry)?, oauth))
}

/// With nothing from the keychain.
pub(crate) fn variables_for<'a>(directory: &dyn Directory, server: &Definition, folder: &'a Path) -> Variables<'a> {
    let withheld = if server.is_from_project { directory.withheld_variables() } else { Vec::new() };
    Variables { folder, withheld, stored: BTreeMap::new() }
}

/// Where the server is, once the variables in its program or address are filled in.
pub(crate) fn location_of(
    directory: &dyn Directory,
    server: &Definition,
    folder: &Path,
) -> Result<ServerLocation, ToolError> {
    let name = &server.name;
    let entry = variables_for(directory, server, folder).locate(&server.entry).map_err(|error| match error {
        ServerError::NeedsVariable(variable) => {
            ServerError::Unusable(format!("it needs the variable {variable:.60}, which is not set. Set it"))
        }
        other => other,
    });
    let location = entry.map_err(|error| error.explain(name))?.location();
    location.map_err(|problem| ToolError::Failed(format!("The server {name} {problem}.")))
}

pub(crate) fn takes_token(entry: &Entry) -> bool {
    entry.variables().contains(TOKEN_NAME)
}

pub(crate) async fn manager_for(url: &Url) -> Result<AuthorizationManager, AuthError> {
    prepare_tls();
    AuthorizationManager::new(url.as_str()).await
}

/// `None` if the server has since moved to another sign-in service.
async fn resume(
    entry: &Entry,
    client_id: String,
    store: LoginStore,
) -> Result<Option<AuthorizationManager>, AuthError> {
    let url = Url::parse(entry.url.as_deref().unwrap_or_default())?;
    let mut manager = manager_for(&url).await?;
    let client_secret = store.client_secret.clone();
    manager.set_credential_store(store);
    if !manager.initialize_from_store().await? {
        return Ok(None);
    } else if let Some(secret) = client_secret {
        manager.configure_client(OAuthClientConfig::new(client_id, url).with_client_secret(secret))?;
    }
    Ok(Some(manager))
}

#[cfg(test)]
mod tests {
    use futures::future::BoxFuture;
    use parking_lot::Mutex;
    use serde_json::json;

    use super::*;

    #[derive(Default)]
    struct OneSecret(Mutex<Option<String>>);

    impl Directory for OneSecret {
        fn definitions(&self) -> Vec<Definition> {
            Vec::new()
        }

        fn registry(&self) -> Option<String> {
            None
        }

        fn withheld_variables(&self) -> Vec<String> {
            Vec::new()
        }

        fn secret<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<Option<String>, String>> {
            Box::pin(async { Ok(self.0.lock().clone()) })
        }

        fn set_secret<'a>(&'a self, _: &'a str, secret: Option<String>) -> BoxFuture<'a, Result<(), String>> {
            *self.0.lock() = secret;
            Box::pin(async { Ok(()) })
        }
    }

    #[tokio::test]
    async fn a_report_hides_the_stored_token_and_each_refreshed_one() {
        let login = |token: &str| {
            let response = json!({ "access_token": token, "token_type": "bearer" });
            serde_json::from_value(json!({ "client_id": "c", "token_response": response })).unwrap()
        };
        let server = Definition { name: "s".into(), entry: Entry::at("http://127.0.0.1/mcp"), is_from_project: false };
        let unwatched = LoginStore::new(&(Arc::new(OneSecret::default()) as _), &server);
        unwatched.save(login("stored-token")).await.unwrap();

        let observer = Arc::new(Observer::new(|_| {}));
        let store = LoginStore { observer: Some(Arc::clone(&observer)), ..unwatched };
        store.load().await.unwrap();
        store.save(login("fresh-token")).await.unwrap();
        let mut report = "stored-token and fresh-token failed".to_owned();
        observer.hide_secrets(&mut report);
        assert!(report.ends_with(" failed") && !report.contains("-token"), "{report}");
    }
}
