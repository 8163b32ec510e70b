//! Tokens and OAuth. What a login yields is kept in the keychain, under the hash of the server's entry.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use axum::http::Uri;
use helve_gate::ServerLocation;
use helve_http::{is_loopback, prepare_tls};
use helve_process::{expand, variable_unless_withheld};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use url::Url;

use crate::connection::{Connection, Listener};
use crate::entry::TOKEN;
use crate::trouble::Trouble;
use crate::{Definition, Directory, Entry, Servers};

const SIGN_IN_TIME: Duration = Duration::from_mins(5);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Login {
    Token(String),
    #[serde(rename = "oauth")]
    OAuth {
        credentials: Box<StoredCredentials>,
        client_secret: Option<String>,
    },
}

#[derive(Default)]
pub struct OAuthWish {
    /// For a service that registers no client by itself. It may be the address of a client's metadata document.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Besides those that the server asks for, and those that were granted before.
    pub scopes: Vec<String>,
    /// Of the address that the browser returns to. 0 picks one.
    pub port: u16,
}

/// One server's place in the keychain.
#[derive(Clone)]
struct Keeper {
    directory: Arc<dyn Directory>,
    key: String,
    client_secret: Option<String>,
}

impl Keeper {
    async fn read(&self) -> Result<Option<Login>, String> {
        Ok(self.directory.secret(&self.key).await?.and_then(|text| serde_json::from_str(&text).ok()))
    }

    async fn write(&self, login: Option<Login>) -> Result<(), String> {
        self.directory.set_secret(&self.key, login.and_then(|login| serde_json::to_string(&login).ok())).await
    }
}

#[async_trait]
impl CredentialStore for Keeper {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let login = self.read().await.map_err(AuthError::CredentialStoreError)?;
        Ok(if let Some(Login::OAuth { credentials, .. }) = login { Some(*credentials) } else { None })
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let login = Login::OAuth { credentials: Box::new(credentials), client_secret: self.client_secret.clone() };
        self.write(Some(login)).await.map_err(AuthError::CredentialStoreError)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.write(None).await.map_err(AuthError::CredentialStoreError)
    }
}

impl Servers {
    fn keeper(&self, server: &Definition) -> Keeper {
        Keeper {
            directory: Arc::clone(&self.directory),
            key: format!("mcp:{}", server.entry.digest()),
            client_secret: None,
        }
    }

    pub async fn has_login(&self, server: &Definition) -> bool {
        self.keeper(server).read().await.is_ok_and(|login| login.is_some())
    }

    pub async fn keep_token(&self, server: &Definition, token: String) -> Result<(), String> {
        if server.entry.url.is_none() && !takes_token(&server.entry) {
            return Err(format!("{} has no place for a token. Put {TOKEN} into one of its `env` values.", server.name));
        }
        self.keeper(server).write(Some(Login::Token(token))).await
    }

    pub async fn log_out(&self, server: &Definition) -> Result<(), String> {
        self.keeper(server).write(None).await
    }

    /// The entry with its variables filled in, and what gives it OAuth tokens.
    pub(crate) async fn with_secrets(
        &self,
        server: &Definition,
    ) -> Result<(Entry, Option<AuthorizationManager>), Trouble> {
        let (mut entry, keeper) = (server.entry.clone(), self.keeper(server));
        let (mut token, mut oauth) = (None, None);
        match keeper.read().await.map_err(Trouble::Refused)? {
            Some(Login::Token(stored)) => token = Some(stored),
            Some(Login::OAuth { credentials, client_secret }) => {
                let resumed = resume(&entry, credentials.client_id, Keeper { client_secret, ..keeper }).await;
                oauth = resumed.map_err(|error| Trouble::Unusable(format!("its login cannot be used: {error}")))?;
            }
            None => {}
        }
        if token.is_some() && !takes_token(&entry) {
            entry.headers.insert("Authorization".to_owned(), format!("Bearer {TOKEN}"));
        }
        let withheld = if server.is_from_project { self.directory.withheld_variables() } else { Vec::new() };
        let value_of = |name: &str| match name.trim_start_matches("env:") {
            "token" => token.clone().ok_or_else(|| Trouble::NeedsLogin(String::new())),
            name => variable_unless_withheld(name, &withheld).ok_or_else(|| {
                let problem = match std::env::var_os(name) {
                    Some(_) => "holds a model's key. A project's server is not given one",
                    None => "is not set. Set it",
                };
                Trouble::Unusable(format!("it needs the variable {name:.60}, which {problem}"))
            }),
        };
        for value in entry.env.values_mut().chain(entry.headers.values_mut()) {
            *value = expand(value, value_of)?;
        }
        Ok((entry, oauth))
    }

    /// `open` must show the user the address at which to sign in.
    pub async fn log_in(&self, server: &Definition, wish: OAuthWish, open: impl FnOnce(&Url)) -> Result<(), String> {
        let Ok(ServerLocation::Address(url)) = server.entry.location() else {
            return Err(format!("{} has no address, so it has no OAuth. Use --token.", server.name));
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wish.port)).await;
        let listener = listener
            .map_err(|error| format!("Port {} cannot be used: {error}. Choose another with --port.", wish.port))?;
        let here = format!("http://{}", listener.local_addr().map_err(|error| error.to_string())?);
        let failed =
            |error: AuthError| format!("The login failed: {error}. If the server takes a token instead, use --token.");
        let session = self.begin(server, &url, wish, format!("{here}/callback")).await.map_err(failed)?;
        let address = Url::parse(session.get_authorization_url()).ok();
        open(
            &address
                .filter(|address| address.scheme() == "https" || (address.scheme() == "http" && is_loopback(address)))
                .ok_or("The server's sign-in page is not an https address, so it was not opened.")?,
        );
        let returned = tokio::time::timeout(SIGN_IN_TIME, await_return(listener)).await;
        let path = returned.ok().flatten().ok_or("Nobody signed in within five minutes. Run the command again.")?;
        session.handle_callback_url(&format!("{here}{path}")).await.map(drop).map_err(failed)
    }

    async fn begin(
        &self,
        server: &Definition,
        url: &Url,
        wish: OAuthWish,
        redirect: String,
    ) -> Result<AuthorizationSession, AuthError> {
        let (mut manager, keeper) = (manager_for(url).await?, self.keeper(server));
        // Its refusal says where to sign in, and for what.
        let anonymous = Entry::at(url.as_str());
        let probing = Connection::open(&anonymous, &self.folder, None, Listener::default());
        let challenge = match tokio::time::timeout(crate::servers::CONNECTING_TIME, Box::pin(probing)).await {
            Ok(Err(Trouble::NeedsLogin(challenge))) => Some(challenge).filter(|challenge| !challenge.is_empty()),
            _ => None,
        };
        manager.set_metadata(manager.resolve_metadata_from_challenge(challenge.as_deref()).await?.metadata);
        let granted = keeper.load().await?.filter(|_| !wish.scopes.is_empty()).map(|earlier| earlier.granted_scopes);
        let mut scopes = [manager.select_initial_scopes(&[]).await, granted.unwrap_or_default(), wish.scopes].concat();
        scopes.sort();
        scopes.dedup();
        // Registered here and not by the session, which would not tell the secret that a refresh needs.
        let (client_id, client_secret) = if let Some(id) = wish.client_id {
            (id, wish.client_secret)
        } else {
            let client = manager
                .register_client("Helve", &redirect, &scopes.iter().map(String::as_str).collect::<Vec<_>>())
                .await?;
            (client.client_id, client.client_secret)
        };
        let mut request = AuthorizationRequest::new(redirect)
            .with_initial_scope_selection()
            .with_scopes(scopes)
            .with_preregistered_client(client_id);
        request.client_secret.clone_from(&client_secret);
        manager.set_credential_store(Keeper { client_secret, ..keeper });
        AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)
    }
}

fn takes_token(entry: &Entry) -> bool {
    entry.env.values().chain(entry.headers.values()).any(|value| value.contains(TOKEN))
}

async fn manager_for(url: &Url) -> Result<AuthorizationManager, AuthError> {
    prepare_tls();
    AuthorizationManager::new(url.as_str()).await
}

/// `None` if the server has since moved to another sign-in service.
async fn resume(entry: &Entry, client_id: String, keeper: Keeper) -> Result<Option<AuthorizationManager>, AuthError> {
    let url = Url::parse(entry.url.as_deref().unwrap_or_default())?;
    let (mut manager, client_secret) = (manager_for(&url).await?, keeper.client_secret.clone());
    manager.set_credential_store(keeper);
    if !manager.initialize_from_store().await? {
        return Ok(None);
    } else if let Some(secret) = client_secret {
        manager.configure_client(OAuthClientConfig::new(client_id, url).with_client_secret(secret))?;
    }
    Ok(Some(manager))
}

/// The path and query that the browser comes back with.
async fn await_return(listener: TcpListener) -> Option<String> {
    let (sender, mut returned) = tokio::sync::mpsc::channel(1);
    let greet = async move |uri: Uri| {
        let _ = sender.try_send(uri.to_string());
        "You can close this page, and go back to Helve."
    };
    let serving =
        tokio::spawn(axum::serve(listener, Router::new().route("/callback", axum::routing::get(greet))).into_future());
    let path = returned.recv().await;
    // Its connections are tasks of their own, so the page is still sent.
    serving.abort();
    path
}
