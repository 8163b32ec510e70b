//! Where a provider's key comes from, and keeping one in the keychain.

use anyhow::{Context, Result};
use helve_process::Program;
use helve_providers::{KeySource, Provider, Secret, keychain};
use helve_workspace::private;

use crate::Host;
use crate::config::{Config, KeyCommand, ProviderConfig};
use crate::home::variable;

impl ProviderConfig {
    /// The setting that gives its key in place of the keychain, if there is one.
    pub fn key_setting(&self) -> Option<&'static str> {
        self.api_key_env.as_ref().map(|_| "apiKeyEnv").or(self.api_key_command.as_ref().map(|_| "apiKeyCommand"))
    }
}

impl Host {
    pub(crate) fn key_source(&self, config: &Config, settings: &ProviderConfig, provider: &Provider) -> KeySource {
        if let Some(name) = settings.api_key_env.clone() {
            match self.stored_key(provider) {
                // The set-up names a variable for later runs, and holds the key for this one.
                given @ KeySource::Given(_) if variable(&name).is_none() => given,
                _ => KeySource::Variable { name, is_required: true },
            }
        } else if let Some(command) = &settings.api_key_command {
            let words = match command {
                KeyCommand::Shell(command) => Program::shell_words(command),
                KeyCommand::Words(words) => words.iter().map(Into::into).collect(),
            };
            // Not in the workspace, where a relative path would run the repository's program.
            KeySource::Command(Program { words, folder: self.home.config.clone(), withheld: config.secret_variables() })
        } else {
            self.stored_key(provider)
        }
    }

    /// A key goes only to the address that it was given for, whichever provider has its name now.
    fn stored_key(&self, provider: &Provider) -> KeySource {
        let overlay = self.source.overlay.read();
        let address = provider.address();
        let in_editor = overlay.key_addresses.get(&provider.name).cloned();
        if let Some(key) =
            overlay.keys.get(&provider.name).filter(|_| in_editor.as_ref().is_none_or(|own| *own == address))
        {
            return KeySource::Given(key.clone());
        }
        let in_keychain = self.keychain_address(provider);
        if in_keychain.as_ref() == Some(&address) {
            KeySource::Keychain { is_expected: true }
        } else if let Some(name) = provider.usual_key_variable().filter(|name| variable(name).is_some()) {
            KeySource::Variable { name: name.to_owned(), is_required: true }
        } else if let Some(address) = in_keychain.or(in_editor) {
            KeySource::ForOther { address }
        } else {
            KeySource::Keychain { is_expected: false }
        }
    }

    /// A key that was stored without an address is tied to the first address that its provider is seen with.
    fn keychain_address(&self, provider: &Provider) -> Option<String> {
        let marker = self.home.key_marker(&provider.name);
        let stored = String::from_utf8_lossy(&std::fs::read(&marker).ok()?).into_owned();
        if !stored.is_empty() {
            return Some(stored);
        }
        let _ = private::replace_file(&marker, provider.address().as_bytes());
        Some(provider.address())
    }

    /// `address` is the provider's, if it has been set up yet.
    pub async fn set_key(&self, provider: &str, address: Option<String>, key: Secret) -> Result<()> {
        keychain::set_key(provider, &key, address.as_deref()).await?;
        let marker = self.home.key_marker(provider);
        private::replace_file(&marker, address.unwrap_or_default().as_bytes())
            .with_context(|| format!("The key is stored, but {} cannot be created", marker.display()))
    }

    /// For a key that the user has just typed. A server often has no keychain. The key is then held in memory, and
    /// the result is a warning that says so.
    pub async fn keep_key(&self, provider: &str, key: Secret) -> Result<Option<String>> {
        let address = self.provider_named(&self.config(&drop)?, provider)?.address();
        let stored = self.set_key(provider, Some(address.clone()), key.clone()).await;
        self.hold_key(provider, Some((key, address)));
        Ok(stored.err().map(|error| format!("The key is kept only until Helve stops. {error}")))
    }

    pub async fn forget_key(&self, provider: &str) -> Result<()> {
        self.hold_key(provider, None);
        if self.home.key_marker(provider).exists() {
            self.clear_key(provider).await?;
        }
        Ok(())
    }

    fn hold_key(&self, provider: &str, key: Option<(Secret, String)>) {
        let mut overlay = self.source.overlay.write();
        overlay.revision += 1;
        overlay.keys.remove(provider);
        overlay.key_addresses.remove(provider);
        if let Some((key, address)) = key {
            overlay.keys.insert(provider.to_owned(), key);
            overlay.key_addresses.insert(provider.to_owned(), address);
        }
    }

    /// Returns whether there was a key.
    pub async fn clear_key(&self, provider: &str) -> Result<bool> {
        // First, so that a provider stops depending on a keychain that is gone.
        let _ = std::fs::remove_file(self.home.key_marker(provider));
        Ok(keychain::clear(provider).await?)
    }
}
