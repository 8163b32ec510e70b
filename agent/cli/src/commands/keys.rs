use anyhow::{Context, Result};
use helve_host::Host;
use helve_host::config::ProviderConfig;
use helve_providers::Secret;

use crate::exit::Exit;
use crate::{input, terminal};

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// Store a provider's key, read from stdin, in the system's keychain
    Set {
        /// The provider's name
        name: String,
    },
    /// Remove a provider's key from the keychain
    Clear {
        /// The provider's name
        name: String,
    },
}

pub(crate) async fn run(host: &Host, action: Action) -> Result<Exit> {
    let done = match action {
        Action::Set { name } => {
            let config = host.config(&terminal::warn);
            let provider = config.as_ref().ok().map(|config| host.provider_named(config, &name));
            if let Some(Err(unknown)) = &provider {
                terminal::warn(format!(
                    "{unknown}\nThe key is stored anyway, and is used once the provider is set up."
                ));
            }
            let settings =
                config.iter().flat_map(|config| &config.user.providers).find(|provider| provider.name == name);
            if let Some(setting) = settings.and_then(ProviderConfig::key_setting) {
                terminal::warn(format!(
                    "{name} takes its key from `{setting}`. Remove that setting to use the stored key."
                ));
            }
            let typed = input::read_secret(format!("Key for {}: ", helve_gate::printable(&name))).await?;
            host.set_key(
                &name,
                provider.and_then(Result::ok).map(|provider| provider.address()),
                Secret::new(&typed).context("The key is empty. To remove a key, use `helve keys clear`.")?,
            )
            .await?;
            format!("Stored the key for {name}.")
        }
        Action::Clear { name } if host.clear_key(&name).await? => format!("Removed the key for {name}."),
        Action::Clear { name } => format!("There was no key for {name}."),
    };
    terminal::print(&helve_gate::printable(&done))?;
    Ok(Exit::Success)
}
