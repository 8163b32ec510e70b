//! What every HTTP client of Helve's has in common.

use std::error::Error;
use std::io;

use reqwest::{ClientBuilder, redirect};
use url::{Host, Url};

/// A client for `url` that follows no redirect. It uses no proxy for a service that `is_local`.
pub fn client_for(url: &Url, is_local: bool) -> ClientBuilder {
    prepare_tls();
    let builder = ClientBuilder::new()
        .user_agent(concat!("helve/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none());
    // Reading the system's certificates is slow, and fails where there are none.
    let needs_tls = url.scheme() != "http" || (!is_local && has_tls_proxy());
    let builder = if needs_tls { builder } else { builder.tls_certs_only([]) };
    if is_local { builder.no_proxy() } else { builder }
}

fn has_tls_proxy() -> bool {
    let proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].map(std::env::var);
    proxies.iter().flatten().any(|proxy| Url::parse(proxy).is_ok_and(|proxy| proxy.scheme() == "https"))
}

/// Needed before a library builds a client of its own.
pub fn prepare_tls() {
    // This fails only if it has been done already.
    #[expect(deprecated, reason = "the other provider needs cmake to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Whether the host is this machine, without asking DNS.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// `error`, and then what caused it.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        // Its `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// The innermost cause. The outer ones repeat the URL, whose query may be a secret.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    format!("{:.500}", causes(error).last().unwrap_or(error).to_string())
}
