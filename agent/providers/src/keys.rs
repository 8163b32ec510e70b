//! Where a provider's key comes from. It is fetched when first needed, and kept only in memory.

use std::fmt;
use std::process::Stdio;
use std::time::Duration;

use helve_process::{ProcessGroup, Program};
use tokio::io::AsyncReadExt;

use crate::{Provider, keychain};

const COMMAND_TIME: Duration = Duration::from_secs(30);
const MAX_KEY_BYTES: u64 = 64 << 10;

/// A key. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// `None` if `text` is blank.
    pub fn new(text: &str) -> Option<Self> {
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self(text.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum KeySource {
    #[default]
    None,
    /// The variable may be unset, unless it is `is_required`.
    Variable {
        name: String,
        is_required: bool,
    },
    Command(Program),
    /// Handed over by the editor, from its secret storage.
    Given(Secret),
    /// The entry under the provider's name. Unless one `is_expected`, it is sought only once the service demands a key.
    Keychain {
        is_expected: bool,
    },
    /// There is a key under the provider's name, but it was given for this other address.
    ForOther {
        address: String,
    },
}

impl KeySource {
    /// The error is the end of a sentence about the provider.
    pub(crate) async fn fetch(&self, provider: &Provider, is_demanded: bool) -> Result<Option<Secret>, String> {
        match self {
            Self::Variable { name, is_required } => match std::env::var(name).ok().as_deref().and_then(Secret::new) {
                None if *is_required => {
                    // The key itself may have been put there by mistake.
                    let is_name = name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
                        && name.contains('_');
                    let shown = if is_name { format!(", {name:.60},") } else { String::new() };
                    Err(format!("the variable that its `apiKeyEnv` names{shown} is not set. Set it."))
                }
                key => Ok(key),
            },
            Self::Command(program) => run(program)
                .await
                .map(Some)
                .map_err(|problem| format!("its `apiKeyCommand` {problem}. Try it in a shell.")),
            Self::Given(key) => Ok(Some(key.clone())),
            Self::Keychain { is_expected: true } => match keychain::get_key(&provider.name).await {
                Ok(Some((_, Some(address)))) if address != provider.address() => Err(format!(
                    "its stored key was given for {address}. Store one for this address with `helve keys set {}`.",
                    provider.name
                )),
                Ok(stored) => Ok(stored.map(|(key, _)| key)),
                Err(error) => Err(format!("its key cannot be read. {error}")),
            },
            // With no sign of a key there, the service's own refusal is the better message.
            Self::Keychain { .. } if is_demanded => {
                let stored = keychain::get_key(&provider.name).await.unwrap_or_default();
                Ok(stored.filter(|(_, address)| *address == Some(provider.address())).map(|(key, _)| key))
            }
            Self::None | Self::Keychain { .. } | Self::ForOther { .. } => Ok(None),
        }
    }

    /// What to do when the service refuses the key.
    pub(crate) fn advice(&self, provider: &Provider) -> String {
        match self {
            Self::None => {
                "Add it to `providers` in the settings, and then give it a key with `helve keys set`.".to_owned()
            }
            Self::Variable { name, .. } => format!("Check the key in {name}."),
            Self::Command(_) => "Check the key that its `apiKeyCommand` prints.".to_owned(),
            Self::Given(_) => "Check its key, and enter it again with \"Helve: Set API key\".".to_owned(),
            Self::ForOther { address } => format!(
                "Its stored key was given for {address}, so it was not sent. Store one for this address with `helve \
                 keys set {}` or the editor's \"Helve: Set API key\".",
                provider.name
            ),
            Self::Keychain { .. } => format!(
                "Store its key with `helve keys set {}` or the editor's \"Helve: Set API key\", or set {}.",
                provider.name,
                provider.usual_key_variable().unwrap_or("its `apiKeyEnv`")
            ),
        }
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
