//! Where a model service is, and how to be let in.

use std::fmt;
use std::time::Duration;

use url::{Host, Url};

use crate::ProviderError;

/// A key. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// `None` if `text` is blank.
    pub fn new(text: &str) -> Option<Self> {
        Some(text.trim()).filter(|text| !text.is_empty()).map(|text| Self(text.to_owned()))
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(…)")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provider {
    /// How messages refer to it.
    pub name: String,
    pub(crate) base_url: Url,
    pub key: Option<Secret>,
}

impl Provider {
    /// A provider named after its host.
    pub fn at(base_url: &str) -> Result<Self, ProviderError> {
        let url = Url::parse(base_url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base_url = url.ok_or(ProviderError::BadUrl)?;
        let name = base_url[url::Position::BeforeHost..url::Position::AfterPort].to_owned();
        Ok(Self { name, base_url, key: None })
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The base URL without a password or query, either of which may be a secret.
    pub fn address(&self) -> String {
        format!("{}{}", self.base_url.origin().ascii_serialization(), self.path())
    }

    pub fn is_local(&self) -> bool {
        match self.base_url.host() {
            Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
            Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// How long a reply may say nothing. A model on a processor can take many minutes to load and read a prompt.
    pub(crate) fn silence_limit(&self) -> Duration {
        Duration::from_mins(if self.is_local() { 30 } else { 10 })
    }

    /// `route` below the API's root.
    pub(crate) fn url(&self, route: &str) -> Url {
        self.with_path(self.path(), route)
    }

    /// `route` below the server's root, where local servers have their own APIs beside `/v1`.
    pub(crate) fn server_url(&self, route: &str) -> Url {
        let path = self.path();
        self.with_path(path.strip_suffix("/v1").or_else(|| path.strip_suffix("/api")).unwrap_or(path), route)
    }

    /// People also paste the whole URL of the chat route.
    fn path(&self) -> &str {
        let path = self.base_url.path().trim_end_matches('/');
        path.strip_suffix("/chat/completions").unwrap_or(path)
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
        assert!(Provider::at("localhost:8080").is_err());
    }
}
