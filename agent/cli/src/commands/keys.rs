use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use helve_host::Host;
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
            let provider = host.config(&terminal::warn).map(|config| host.provider_named(&config, &name));
            if let Ok(Err(unknown)) = &provider {
                terminal::warn(format!("{unknown}\nThe key is stored for when you have."));
            }
            let prompt = format!("Key for {}: ", helve_gate::printable(&name));
            let typed =
                if io::stdin().is_terminal() { rpassword::prompt_password(prompt)? } else { input::read_stdin()? };
            host.set_key(
                &name,
                provider.flatten().ok().map(|provider| provider.address()),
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
