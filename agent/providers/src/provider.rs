//! A model service's address, credentials and limits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use helve_process::Program;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Url;

use crate::wire::Wire;
use crate::{Preset, ProviderError, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provider {
    /// How messages and the keychain refer to it.
    pub name: String,
    pub base_url: Url,
    /// With none, it is OpenAI-compatible unless it proves to be Ollama.
    pub preset: Option<&'static Preset>,
    pub key: KeySource,
    pub key_header: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub ca_file: Option<PathBuf>,
    pub client_cert_file: Option<PathBuf>,
    pub client_key_file: Option<PathBuf>,
    pub max_concurrent: Option<u16>,
    pub max_reply_tokens: Option<u64>,
    pub stall_limit: Option<Duration>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum KeySource {
    #[default]
    None,
    /// An environment variable. It may be unset unless `is_required`.
    Variable {
        name: String,
        is_required: bool,
    },
    Command(Program),
    /// Handed over by the editor, from its secret storage.
    Given(Secret),
    /// The keychain entry under the provider's name. Unless `is_expected`, it is read only after a 401.
    Keychain {
        is_expected: bool,
    },
    /// There is a key under the provider's name, but it was given for this other address.
    ForOther {
        address: String,
    },
}

impl Provider {
    /// A provider named after its host.
    pub fn at(base_url: &str) -> Result<Self, ProviderError> {
        let url = Url::parse(base_url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base_url = url.ok_or(ProviderError::BadUrl)?;
        Ok(Self {
            name: base_url[url::Position::BeforeHost..url::Position::AfterPort].to_owned(),
            preset: Preset::hosting(&base_url),
            base_url,
            key: KeySource::None,
            key_header: None,
            headers: BTreeMap::new(),
            ca_file: None,
            client_cert_file: None,
            client_key_file: None,
            max_concurrent: None,
            max_reply_tokens: None,
            stall_limit: None,
        })
    }

    /// The conventional variable for this host's key. A gateway of the same `kind` on another host does not get it.
    pub fn usual_key_variable(&self) -> Option<&'static str> {
        Preset::hosting(&self.base_url)?.key_variable
    }

    /// The preset, unless it is `openai` on another host. People use that name for any compatible service.
    pub(crate) fn known_preset(&self) -> Option<&'static Preset> {
        self.preset.filter(|preset| preset.name != "openai" || self.usual_key_variable().is_some())
    }

    pub(crate) fn header_for_key(&self, key: &str) -> &str {
        match (&self.key_header, self.preset.map(|preset| preset.name)) {
            (Some(name), _) => name,
            (None, Some("anthropic")) => "x-api-key",
            // An Entra token is a JWT, and goes where a bearer token does.
            (None, Some("azure")) if !key.starts_with("eyJ") => "api-key",
            _ => "authorization",
        }
    }

    /// A local server slows down, or runs out of memory, under more than one request.
    pub fn requests_at_once(&self) -> u16 {
        let runs_on_own_hardware = self.is_local() || self.preset.is_some_and(|preset| preset.name == "ollama");
        self.max_concurrent.unwrap_or(if runs_on_own_hardware { 1 } else { 8 }).max(1)
    }

    /// Limits concurrent requests to this provider across the whole process.
    pub(crate) fn request_slots(&self) -> Arc<Semaphore> {
        static ALL: Mutex<BTreeMap<(String, u16), Arc<Semaphore>>> = Mutex::new(BTreeMap::new());
        let limit = self.requests_at_once();
        Arc::clone(ALL.lock().entry((self.address(), limit)).or_insert_with(|| Arc::new(Semaphore::new(limit.into()))))
    }

    pub(crate) fn unusable(&self, problem: String) -> ProviderError {
        ProviderError::Setup { provider: self.name.clone(), problem }
    }

    /// The base URL without a password or query, either of which may be a secret.
    pub fn address(&self) -> String {
        format!("{}{}", self.base_url.origin().ascii_serialization(), self.path())
    }

    pub fn is_local(&self) -> bool {
        let host = self.base_url.host_str().unwrap_or_default();
        helve_http::is_loopback(&self.base_url) || host.ends_with(".localhost") || host == "0.0.0.0"
    }

    /// How long to wait for more output. A model on a CPU can take many minutes to load and read a prompt.
    pub(crate) fn silence_limit(&self, has_begun: bool) -> Duration {
        let minutes = match (self.is_local(), has_begun) {
            (true, false) => 30,
            (true, true) | (false, false) => 10,
            (false, true) => 3,
        };
        self.stall_limit.unwrap_or(Duration::from_mins(minutes))
    }

    /// `route` below the API's root.
    pub(crate) fn url(&self, route: &str) -> Url {
        // Anthropic's own clients take a base URL without the version.
        let lacks_version =
            self.preset.is_some_and(|preset| preset.wire == Wire::Anthropic) && !self.path().ends_with("/v1");
        self.with_path(&format!("{}{}", self.path(), if lacks_version { "/v1" } else { "" }), route)
    }

    /// `route` below the server's root, where local servers have their own APIs beside `/v1`.
    pub(crate) fn server_url(&self, route: &str) -> Url {
        let path = self.path();
        self.with_path(path.strip_suffix("/v1").or_else(|| path.strip_suffix("/api")).unwrap_or(path), route)
    }

    /// People also paste the whole URL of the chat route.
    fn path(&self) -> &str {
        let path = self.base_url.path().trim_end_matches('/');
        path.strip_suffix("/chat/completions").or_else(|| path.strip_suffix("/responses")).unwrap_or(path)
    }

    fn with_path(&self, base: &str, route: &str) -> Url {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{base}/{route}"));
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_keep_the_query_and_messages_do_not() {
        for given in ["https://u:pw@gw.test/ai/v1/?k=1", "https://u:pw@gw.test/ai/v1/chat/completions?k=1"] {
            let provider = Provider::at(given).unwrap();
            assert_eq!(provider.url("models").as_str(), "https://u:pw@gw.test/ai/v1/models?k=1");
            assert_eq!(provider.server_url("api/tags").path(), "/ai/api/tags");
            assert_eq!((provider.name.as_str(), provider.address().as_str()), ("gw.test", "https://gw.test/ai/v1"));
        }
        let anthropic =
            Provider { preset: Preset::named("anthropic"), ..Provider::at("https://gw.test/claude").unwrap() };
        assert_eq!(anthropic.url("messages").path(), "/claude/v1/messages");
        assert!(Provider::at("localhost:8080").is_err());
    }
}
