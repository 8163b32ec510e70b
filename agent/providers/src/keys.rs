//! Fetches a provider's key from its source.

use std::process::Stdio;
use std::time::Duration;

use helve_process::{ProcessGroup, Program};
use tokio::io::AsyncReadExt;

use crate::{KeySource, Provider, Secret, keychain};

const COMMAND_TIME: Duration = Duration::from_secs(30);
const MAX_KEY_BYTES: u64 = 64 << 10;

/// `after_401` says that the service has refused a request. The error completes a sentence about the provider.
pub(crate) async fn fetch(provider: &Provider, after_401: bool) -> Result<Option<Secret>, String> {
    match &provider.key {
        KeySource::Variable { name, is_required } => match std::env::var(name).ok().as_deref().and_then(Secret::new) {
            None if *is_required => {
                // The user may have put the key itself in `apiKeyEnv`, so show only what looks like a variable's name.
                let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
                    && name.contains('_');
                let shown = if is_name { format!(", {name:.60},") } else { String::new() };
                Err(format!("the variable that its `apiKeyEnv` names{shown} is not set. Set it."))
            }
            key => Ok(key),
        },
        KeySource::Command(program) => {
            run(program).await.map(Some).map_err(|problem| format!("its `apiKeyCommand` {problem}. Try it in a shell."))
        }
        KeySource::Given(key) => Ok(Some(key.clone())),
        KeySource::Keychain { is_expected: true } => match keychain::get_key(&provider.name).await {
            Ok(Some((_, Some(address)))) if address != provider.address() => Err(format!(
                "its stored key was given for {address}. Store one for this address with `helve keys set {}`.",
                provider.name
            )),
            Ok(stored) => Ok(stored.map(|(key, _)| key)),
            Err(error) => Err(format!("its key cannot be read. {error}")),
        },
        // No key is expected here, so a keychain error is ignored: the service's 401 is the better message.
        KeySource::Keychain { .. } if after_401 => {
            let stored = keychain::get_key(&provider.name).await.unwrap_or_default();
            Ok(stored.filter(|(_, address)| *address == Some(provider.address())).map(|(key, _)| key))
        }
        KeySource::None | KeySource::Keychain { .. } | KeySource::ForOther { .. } => Ok(None),
    }
}

/// What to do when the service refuses the key.
pub(crate) fn advice(provider: &Provider) -> String {
    match &provider.key {
        KeySource::None => {
            "Add it to `providers` in the settings, and then give it a key with `helve keys set`.".to_owned()
        }
        KeySource::Variable { name, .. } => format!("Check the key in {name}."),
        KeySource::Command(_) => "Check the key that its `apiKeyCommand` prints.".to_owned(),
        KeySource::Given(_) => "Check its key, and enter it again with \"Helve: Set API key\".".to_owned(),
        KeySource::ForOther { address } => format!(
            "Its stored key was given for {address}, so it was not sent. Store one for this address with `helve \
                 keys set {}` or the editor's \"Helve: Set API key\".",
            provider.name
        ),
        KeySource::Keychain { .. } => format!(
            "Store its key with `helve keys set {}` or the editor's \"Helve: Set API key\", or set {}.",
            provider.name,
            provider.usual_key_variable().unwrap_or("its `apiKeyEnv`")
        ),
    }
}

/// Nothing that the command prints goes into an error, since any of it may be the key.
async fn run(program: &Program) -> Result<Secret, String> {
    let mut command = program.command();
    command.stdout(Stdio::piped()).stderr(Stdio::null());
    let read = async {
        let mut group = ProcessGroup::spawn(command)?;
        let mut printed = String::new();
        if let Some(stdout) = group.0.stdout().take() {
            stdout.take(MAX_KEY_BYTES).read_to_string(&mut printed).await?;
        }
        std::io::Result::Ok((group.0.wait().await?, printed))
    };
    match tokio::time::timeout(COMMAND_TIME, read).await {
        Err(_) => Err(format!("did not finish in {} s", COMMAND_TIME.as_secs())),
        Ok(Err(error)) => Err(format!("could not be run ({error})")),
        Ok(Ok((status, _))) if !status.success() => Err(format!("failed ({status})")),
        Ok(Ok((_, printed))) => Secret::new(&printed).ok_or_else(|| "printed nothing".to_owned()),
    }
}
