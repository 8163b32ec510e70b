//! One server. It is connected when it is first needed, and stays so.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use helve_gate::{Call, Detail, Effect, Grants, Question, ServerLocation, ToolError, left_to_user};
use parking_lot::Mutex;

use crate::connection::{Connection, Listener};
use crate::credentials::{location_of, with_secrets};
use crate::error::ServerError;
use crate::{Definition, Directory, Observer};

pub(crate) const CONNECTING_TIME: Duration = Duration::from_secs(30);
/// A short `timeoutSeconds` is meant for calls, and a start takes longer.
const LEAST_CONNECTING_TIME: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 50;

pub(crate) struct Server {
    pub(crate) definition: Definition,
    directory: Arc<dyn Directory>,
    grants: Grants,
    /// Where it starts.
    folder: PathBuf,
    /// Held while it connects, so that callers share one connection.
    connecting: tokio::sync::Mutex<()>,
    connection: Mutex<Option<Arc<Connection>>>,
    listener: Listener,
    pub(crate) observer: Option<Arc<Observer>>,
}

impl Server {
    pub(crate) fn new(definition: Definition, directory: Arc<dyn Directory>, grants: Grants, folder: PathBuf) -> Self {
        let (connecting, connection, listener, observer) = Default::default();
        Self { definition, directory, grants, folder, connecting, connection, listener, observer }
    }

    /// How often it has said that its tools changed.
    pub(crate) fn changes(&self) -> usize {
        self.listener.0.load(Ordering::Relaxed)
    }

    pub(crate) fn count_change(&self) {
        self.listener.0.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) async fn connect(&self, call: &Call) -> Result<Arc<Connection>, ToolError> {
        let Definition { name, entry, .. } = &self.definition;
        if entry.is_disabled() {
            return Err(ToolError::Refused(left_to_user(format!(
                "The server {name} is disabled. Enable it in the settings."
            ))));
        }
        let location = &location_of(&*self.directory, &self.definition, &self.folder)?;
        if !self.definition.is_approved(&self.grants) {
            let title = format!("Use this project's MCP server {name}");
            let question = Question::new(title, Detail::of_server(location, entry.describe())).with_caution(format!(
                "The server {name} comes from helve.jsonc and runs outside the sandbox. \
                 An approval holds until its entry changes."
            ));
            call.permit(Effect::TrustServer { location, entry: entry.digest() }, || question).await?;
        } else if let Some(connection) = self.live_connection() {
            return call.check(Effect::Connect(location)).map(|()| connection);
        } else {
            permit_connecting(call, location).await?;
        }
        call.patiently("connecting to the server", self.open(CONNECTING_TIME)).await?
    }

    /// The caller has got permission.
    pub(crate) async fn open(&self, time_limit: Duration) -> Result<Arc<Connection>, ToolError> {
        let _connecting = self.connecting.lock().await;
        if let Some(connection) = self.live_connection() {
            return Ok(connection);
        }
        let Definition { name, entry, .. } = &self.definition;
        let opening = async {
            let (entry, oauth) =
                with_secrets(&self.directory, &self.definition, &self.folder, self.observer.clone()).await?;
            if let Some(observer) = &self.observer {
                observer.see_credentials(&entry);
            }
            Connection::open(&entry, &self.folder, oauth, self.listener.clone(), self.observer.as_ref()).await
        };
        let time_limit = entry.timeout_seconds.map_or(time_limit, |_| entry.timeout().max(LEAST_CONNECTING_TIME));
        let opened = tokio::time::timeout(time_limit, Box::pin(opening)).await;
        let connection =
            opened.unwrap_or_else(|_| Err(ServerError::Broken(format!("it did not answer in {time_limit:?}"))));
        let connection = Arc::new(connection.map_err(|failure| failure.explain(name))?);
        Ok(Arc::clone(self.connection.lock().insert(connection)))
    }

    pub(crate) async fn list_tools(&self, connection: &Connection) -> Result<Vec<rmcp::model::Tool>, ToolError> {
        let time_limit = CONNECTING_TIME.min(self.definition.entry.timeout());
        let listing = tokio::time::timeout(time_limit, connection.service.list_all_tools_with_max_pages(MAX_PAGES));
        let failure = match Box::pin(listing).await {
            Ok(Ok(listed)) => return Ok(listed.items),
            Ok(Err(error)) => connection.error_of(error).await,
            Err(_) => ServerError::Broken("it did not list its tools in time".to_owned()),
        };
        self.disconnect();
        Err(failure.explain(&self.definition.name))
    }

    pub(crate) fn disconnect(&self) {
        self.connection.lock().take();
    }

    pub(crate) fn live_connection(&self) -> Option<Arc<Connection>> {
        self.connection.lock().clone().filter(|connection| connection.is_alive())
    }
}

pub(crate) async fn permit_connecting(call: &Call, location: &ServerLocation) -> Result<(), ToolError> {
    let question = || Question::new("Connect to this MCP server", Detail::of_server(location, location.to_string()));
    call.permit(Effect::Connect(location), question).await.map(drop)
}
