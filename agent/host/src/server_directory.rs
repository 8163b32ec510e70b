//! What the settings and the keychain say of other MCP servers.

use futures::FutureExt;
use futures::future::BoxFuture;
use helve_client::{Definition, Directory};
use helve_providers::{Secret, keychain};
use helve_workspace::private;

use crate::config::{Config, ConfigSource};

pub(crate) struct ServerDirectory {
    pub(crate) source: ConfigSource,
    /// If present, these replace the settings' servers.
    pub(crate) brought: Option<Vec<Definition>>,
}

impl Directory for ServerDirectory {
    fn definitions(&self) -> Vec<Definition> {
        if let Some(brought) = &self.brought {
            return brought.clone();
        }
        let Config { user, projects, .. } = self.source.current();
        let own = user.mcp_servers.into_iter().map(|(name, entry)| Definition::new(&name, entry, false));
        let of_projects = projects.into_iter().flat_map(|project| project.mcp_servers);
        own.chain(of_projects.map(|(name, entry)| Definition::new(&name, entry, true))).collect()
    }

    fn registry(&self) -> Option<String> {
        self.source.current().user.mcp_registry.filter(|address| !address.trim().is_empty())
    }

    fn withheld_variables(&self) -> Vec<String> {
        self.source.current().secret_variables()
    }

    fn secret<'a>(&'a self, key: &'a str) -> BoxFuture<'a, Result<Option<String>, String>> {
        async move {
            if !self.source.home.key_marker(key).exists() {
                return Ok(None);
            }
            Ok(keychain::get(key).await.map_err(|error| unusable(&error))?.map(|secret| secret.expose().to_owned()))
        }
        .boxed()
    }

    fn set_secret<'a>(&'a self, key: &'a str, secret: Option<String>) -> BoxFuture<'a, Result<(), String>> {
        async move {
            let marker = self.source.home.key_marker(key);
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
