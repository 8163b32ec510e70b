//! What the settings and the keychain say of other MCP servers.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_client::{Definition, Directory};
use helve_providers::{Secret, keychain};
use helve_workspace::{Workspace, private};
use parking_lot::RwLock;

use crate::config::{Config, Overlay};
use crate::{Home, Host};

/// Not the host itself, whose gate holds this.
pub(crate) struct ServerDirectory {
    pub(crate) home: Home,
    pub(crate) workspace: Workspace,
    pub(crate) overlay: Arc<RwLock<Overlay>>,
    /// If present, these stand in place of the settings' servers.
    pub(crate) brought: Option<Vec<Definition>>,
}

impl Host {
    /// Adds the servers that an editor brings for one session. Of two with one name, the settings' one counts, unless it
    /// is a project's and not approved.
    pub fn with_servers(mut self, mut brought: Vec<Definition>) -> Self {
        if brought.is_empty() {
            return self;
        }
        let mut configured = self.servers.definitions();
        configured.retain(|server| self.servers.is_approved(server));
        brought.retain(|server| configured.iter().all(|other| other.name != server.name));
        let (home, workspace, overlay) = (self.home.clone(), self.workspace().clone(), Arc::clone(&self.overlay));
        let directory = ServerDirectory { home, workspace, overlay, brought: Some(brought) };
        let servers = self.servers.with_directory(Arc::new(directory));
        self.gate = self.gate.preferring(servers);
        self
    }
}

impl ServerDirectory {
    /// Broken settings are reported where they are first needed.
    fn config(&self) -> Config {
        Config::read(&self.home, &self.workspace, &self.overlay.read(), &drop).unwrap_or_default()
    }
}

impl Directory for ServerDirectory {
    fn definitions(&self) -> Vec<Definition> {
        if let Some(brought) = &self.brought {
            return brought.clone();
        }
        let Config { user, projects, .. } = self.config();
        let own = user.mcp_servers.into_iter().map(|(name, entry)| Definition::new(&name, entry, false));
        let of_projects = projects.into_iter().flat_map(|project| project.mcp_servers);
        own.chain(of_projects.map(|(name, entry)| Definition::new(&name, entry, true))).collect()
    }

    fn registry(&self) -> Option<String> {
        self.config().user.mcp_registry.filter(|address| !address.trim().is_empty())
    }

    fn withheld_variables(&self) -> Vec<String> {
        crate::secret_variables(&self.config())
    }

    fn secret<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, String>> {
        async move {
            if !self.home.key_marker(key).exists() {
                return Ok(None);
            }
            Ok(keychain::get(key).await.map_err(|error| unusable(&error))?.map(|secret| secret.expose().to_owned()))
        }
        .boxed()
    }

    fn set_secret<'a>(&'a self, key: &'a str, secret: Option<String>) -> BoxFuture<'a, Result<(), String>> {
        async move {
            let marker = self.home.key_marker(key);
            match secret.as_deref().and_then(Secret::new) {
                Some(secret) => {
                    keychain::set(key, secret).await.map_err(|error| unusable(&error))?;
                    private::create_file(&marker, b"")
                        .map_err(|error| format!("{} cannot be created: {error}.", marker.display()))
                }
                None if std::fs::remove_file(marker).is_ok() => {
                    keychain::clear(key).await.map(drop).map_err(|error| unusable(&error))
                }
                None => Ok(()),
            }
        }
        .boxed()
    }
}

fn unusable(error: &keychain::KeychainError) -> String {
    format!(
        "The system's keychain {}. Unlock or start it, or name a variable as ${{NAME}} in the server's entry.",
        error.0
    )
}
