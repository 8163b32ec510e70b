//! The `Host` and `Origin` checks. The first stops DNS rebinding, and the second another site's page.

use axum::http::{HeaderMap, HeaderName, header};
use url::{Host, Url};

/// The names by which a server may be reached. By default, those of loopback.
#[derive(Clone, Debug, Default)]
pub struct OwnAddress {
    /// It listens beyond loopback, at this name or address.
    pub host: Option<String>,
    /// Its address behind a proxy.
    pub public_url: Option<Url>,
}

impl OwnAddress {
    /// The port in `Host` is not compared with the server's, since a tunnel may change it. That in `Origin` must be the
    /// same as in `Host`, so a page from another port is foreign. A request with no `Origin` is not from another page.
    pub fn check(&self, headers: &HeaderMap) -> Result<(), &'static str> {
        let text = |name: HeaderName| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let host = text(header::HOST);
        let asked = Url::parse(&format!("http://{host}")).ok().filter(|_| !host.contains(['@', '/', '?', '#']));
        let asked = asked.filter(|url| self.is_own(url)).ok_or("The Host header is not an address of this server.")?;
        let public = self.public_url.as_ref();
        // Behind HTTPS, a plain page under the same name is another's.
        let direct = Some(&asked).filter(|asked| !is_domain_of(public, asked));
        let mut origins = direct.into_iter().chain(public).map(|url| url.origin().ascii_serialization());
        if headers.contains_key(header::ORIGIN) && !origins.any(|own| own == text(header::ORIGIN)) {
            return Err("The request comes from a page of another origin.");
        }
        Ok(())
    }

    /// Nobody can rebind a numeric address, so beyond loopback any of them will do.
    fn is_own(&self, url: &Url) -> bool {
        let is_direct = match url.host() {
            Some(Host::Domain(name)) => {
                name == "localhost" || self.host.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
            }
            Some(Host::Ipv4(address)) => address.is_loopback() || self.host.is_some(),
            Some(Host::Ipv6(address)) => address.is_loopback() || self.host.is_some(),
            None => false,
        };
        is_direct || self.public_url.as_ref().is_some_and(|public| public.host() == url.host())
    }
}

fn is_domain_of(public: Option<&Url>, asked: &Url) -> bool {
    asked.domain().is_some_and(|name| name != "localhost" && public.and_then(Url::domain) == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_names_and_pages_pass() {
        let loopback = OwnAddress::default();
        let lan = OwnAddress { host: Some("0.0.0.0".into()), ..OwnAddress::default() };
        let proxied = OwnAddress { public_url: "https://desk.example/helve/".parse().ok(), ..OwnAddress::default() };
        for (own, host, origin, passes) in [
            (&loopback, "127.0.0.1:4930", None, true),
            (&loopback, "localhost:9000", Some("http://localhost:9000"), true),
            (&loopback, "[::1]:4930", Some("http://[::1]:4930"), true),
            (&loopback, "localhost:4930", Some("http://localhost:3000"), false),
            (&loopback, "localhost:4930", Some("null"), false),
            (&loopback, "localhost:4930", Some(""), false),
            (&loopback, "evil.example:4930", Some("http://evil.example:4930"), false),
            (&loopback, "localhost.evil.example", None, false),
            (&loopback, "evil.example@localhost", None, false),
            (&loopback, "192.0.2.7:4930", None, false),
            (&loopback, "", None, false),
            (&lan, "192.0.2.7:4930", Some("http://192.0.2.7:4930"), true),
            (&lan, "evil.example:4930", None, false),
            (&proxied, "desk.example", Some("https://desk.example"), true),
            (&proxied, "127.0.0.1:4930", Some("https://desk.example"), true),
            (&proxied, "127.0.0.1:4930", Some("http://127.0.0.1:4930"), true),
            (&proxied, "desk.example", Some("http://desk.example"), false),
            (&proxied, "desk.example", Some("https://desk.example:8443"), false),
        ] {
            let pairs = [(header::HOST, Some(host)), (header::ORIGIN, origin)].into_iter();
            let headers = pairs.filter_map(|(name, value)| Some((name, value?.parse().unwrap()))).collect();
            assert_eq!(own.check(&headers).is_ok(), passes, "{host} from {origin:?}");
        }
    }
}
