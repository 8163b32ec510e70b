//! Where a provider's key comes from, and keeping one in the keychain.

use anyhow::{Context, Result};
use helve_providers::{KeySource, Provider, Secret, keychain};
use helve_workspace::{Program, private};

use crate::config::{Config, KeyCommand, ProviderConfig};
use crate::{Host, secret_variables, variable};

impl Host {
    pub(crate) fn key_source(&self, config: &Config, settings: &ProviderConfig, provider: &Provider) -> KeySource {
        let is_expected = self.home.key_marker(&settings.name).exists();
        if let Some(name) = settings.api_key_env.clone() {
            KeySource::Variable { name, is_required: true }
        } else if let Some(command) = &settings.api_key_command {
            let words = match command {
                KeyCommand::Shell(command) => Program::shell_words(command),
                KeyCommand::Words(words) => words.iter().map(Into::into).collect(),
            };
            // Not in the workspace, where a relative path would run the repository's program.
            KeySource::Command(Program { words, folder: self.home.config.clone(), withheld: secret_variables(config) })
        } else if let Some(key) = self.overlay.read().keys.get(&settings.name) {
            KeySource::Given(key.clone())
        } else if let Some(name) = provider.usual_key_variable().filter(|name| !is_expected && variable(name).is_some())
        {
            KeySource::Variable { name: name.to_owned(), is_required: true }
        } else {
            KeySource::Keychain { is_expected }
        }
    }

    pub async fn set_key(&self, provider: &str, key: Secret) -> Result<()> {
        keychain::set(provider, key).await?;
        let marker = self.home.key_marker(provider);
        private::create_file(&marker, b"")
            .with_context(|| format!("The key is stored, but {} cannot be created", marker.display()))
    }

    /// Returns whether there was a key.
    pub async fn clear_key(&self, provider: &str) -> Result<bool> {
        // First, so that a provider stops depending on a keychain that is gone.
        let _ = std::fs::remove_file(self.home.key_marker(provider));
        Ok(keychain::clear(provider).await?)
    }
}
