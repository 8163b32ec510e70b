//! Logging in to a server, with a token or by OAuth.

use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::http::Uri;
use helve_gate::{Call, ServerLocation, ToolError};
use helve_http::is_loopback;
use rmcp::transport::auth::{AuthError, AuthorizationRequest, AuthorizationSession, CredentialStore};
use tokio::net::TcpListener;
use url::Url;

use crate::connection::{Connection, Listener};
use crate::credentials::{Login, LoginStore, manager_for, takes_token, with_secrets};
use crate::entry::TOKEN;
use crate::error::ServerError;
use crate::{Definition, Entry, Servers};

const SIGN_IN_TIME: Duration = Duration::from_mins(5);

#[derive(Default)]
pub struct OAuthOptions {
    /// For a service that registers no client by itself. It may be the address of a client's metadata document.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Besides those that the server asks for, and those that were granted before.
    pub scopes: Vec<String>,
    /// Of the address that the browser returns to. 0 picks one.
    pub port: u16,
}

impl Servers {
    pub async fn has_login(&self, server: &Definition) -> bool {
        LoginStore::new(&self.directory, server).read().await.is_ok_and(|login| login.is_some())
    }

    pub async fn keep_token(&self, server: &Definition, token: String) -> Result<(), String> {
        if server.entry.url.is_none() && !takes_token(&server.entry) {
            return Err(format!("{} has no place for a token. Put {TOKEN} into one of its `env` values.", server.name));
        }
        LoginStore::new(&self.directory, server).write(Some(Login::Token(token))).await
    }

    pub async fn keep_variable(&self, server: &Definition, name: &str, value: String) -> Result<(), String> {
        if !server.entry.variables().contains(name) {
            return Err(format!(
                "{} has no place for {name}. Put ${{{name}}} into one of its `env` values.",
                server.name
            ));
        }
        LoginStore::of_variable(&self.directory, server, name).write(Some(Login::Token(value))).await
    }

    /// Asks for each value that the entry needs and lacks, until the user skips one. Returns whether any was kept.
    pub(crate) async fn ask_for_secrets(&self, server: &Definition, call: &Call) -> Result<bool, ToolError> {
        let mut has_kept_any = false;
        for _ in server.entry.variables() {
            let variable = match with_secrets(&self.directory, server, &self.folder, None).await {
                Err(ServerError::NeedsVariable(name)) => Some(name),
                Err(ServerError::NeedsLogin(_)) => None,
                _ => break,
            };
            let title = format!(
                "Give the MCP server {} its {}\nIt is kept in your keychain. The model and the project never get it.",
                server.name,
                variable.as_deref().unwrap_or("token")
            );
            let Some(value) = call.ask_for_secret(title).await? else { break };
            let kept = match &variable {
                Some(name) => self.keep_variable(server, name, value).await,
                None => self.keep_token(server, value).await,
            };
            if let Err(problem) = kept {
                call.tell_user(&problem);
                break;
            }
            has_kept_any = true;
        }
        Ok(has_kept_any)
    }

    pub async fn log_out(&self, server: &Definition) -> Result<(), String> {
        for name in server.entry.variables() {
            LoginStore::of_variable(&self.directory, server, &name).write(None).await?;
        }
        LoginStore::new(&self.directory, server).write(None).await
    }

    /// `open` must show the user the address at which to sign in.
    pub async fn log_in(
        &self,
        server: &Definition,
        options: OAuthOptions,
        open: impl FnOnce(&Url),
    ) -> Result<(), String> {
        let Ok(ServerLocation::Address(url)) = self.location(server) else {
            return Err(format!("{} has no address, so it has no OAuth. Use --token.", server.name));
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await;
        let listener = listener
            .map_err(|error| format!("Port {} cannot be used: {error}. Choose another with --port.", options.port))?;
        let here = format!("http://{}", listener.local_addr().map_err(|error| error.to_string())?);
        let failed =
            |error: AuthError| format!("The login failed: {error}. If the server takes a token instead, use --token.");
        let session = self.begin(server, &url, options, format!("{here}/callback")).await.map_err(failed)?;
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
        options: OAuthOptions,
        redirect: String,
    ) -> Result<AuthorizationSession, AuthError> {
        let mut manager = manager_for(url).await?;
        let mut store = LoginStore::new(&self.directory, server);
        // The server's refusal says where to sign in, and with which scopes.
        let anonymous = Entry::at(url.as_str());
        let probing = Connection::open(&anonymous, &self.folder, None, Listener::default(), None);
        let challenge = match tokio::time::timeout(crate::server::CONNECTING_TIME, Box::pin(probing)).await {
            Ok(Err(ServerError::NeedsLogin(challenge))) => Some(challenge).filter(|challenge| !challenge.is_empty()),
            _ => None,
        };
        manager.set_metadata(manager.resolve_metadata_from_challenge(challenge.as_deref()).await?.metadata);
        let granted = store.load().await?.filter(|_| !options.scopes.is_empty()).map(|earlier| earlier.granted_scopes);
        let mut scopes =
            [manager.select_initial_scopes(&[]).await, granted.unwrap_or_default(), options.scopes].concat();
        scopes.sort();
        scopes.dedup();
        // Register here, since the session would not reveal the client secret that a refresh needs.
        let (client_id, client_secret) = if let Some(id) = options.client_id {
            (id, options.client_secret)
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
        store.client_secret = client_secret;
        manager.set_credential_store(store);
        AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)
    }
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
