//! Builds an HTTP client for each provider, so that its certificates apply to no other.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use helve_http::root_cause;
use helve_workspace::{MIB, TextFile};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, Identity};

use crate::Provider;

const CONNECT_TIME: Duration = Duration::from_secs(10);

/// The error is the end of a sentence about the provider.
pub(crate) fn build(provider: &Provider) -> Result<Client, String> {
    let mut builder = helve_http::client_for(&provider.base_url, provider.is_local()).connect_timeout(CONNECT_TIME);
    if let Some(file) = &provider.ca_file {
        let certificates = Certificate::from_pem_bundle(read_pem("caFile", file)?.as_bytes()).unwrap_or_default();
        if certificates.is_empty() {
            return Err(format!(
                "its `caFile`, {}, holds no PEM certificate. Export the CA in PEM (base-64) form.",
                file.display()
            ));
        }
        builder = builder.tls_certs_merge(certificates);
    }
    if let Some(file) = &provider.client_cert_file {
        let key = provider.client_key_file.as_deref().map(|key| read_pem("clientKeyFile", key)).transpose()?;
        let pem = format!("{}\n{}", read_pem("clientCertFile", file)?, key.unwrap_or_default());
        let problem = "`clientCertFile` and `clientKeyFile` must hold a PEM certificate and its unencrypted key.";
        builder = builder.identity(Identity::from_pem(pem.as_bytes()).map_err(|_| problem)?);
    }
    builder.build().map_err(|error| format!("{}. Check its certificate files, and the system's.", root_cause(&error)))
}

fn read_pem(setting: &str, file: &Path) -> Result<String, String> {
    let failed = |problem: String| format!("its `{setting}`, {}, {problem}. Correct the path.", file.display());
    if !file.is_file() {
        return Err(failed("is not a file".to_owned()));
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file).and_then(|file| file.take(4 * MIB).read_to_end(&mut bytes));
    read.map_err(|error| failed(format!("cannot be read: {error}")))?;
    Ok(TextFile::decode(&bytes).map(|file| file.text).unwrap_or_default())
}

pub(crate) fn insert_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let bad_name = |_| format!("{name:?} cannot be a header's name. Correct it in the settings.");
    let bad_value = |_| {
        format!("the key or value for its {name} header holds a line break or another control character. Set it again.")
    };
    let name = HeaderName::try_from(name).map_err(bad_name)?;
    let mut value = HeaderValue::try_from(value).map_err(bad_value)?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}
