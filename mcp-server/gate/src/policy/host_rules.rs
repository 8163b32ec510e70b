//! Which hosts may be contacted.

use std::net::{IpAddr, Ipv4Addr};

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

/// A host, with or without a port. `*.example.com` is every host below that one, and `*` is any.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct HostRule {
    /// With a wildcard, how the host must end.
    host: String,
    port: Option<u16>,
    is_wildcard: bool,
}

impl TryFrom<String> for HostRule {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        if text == "*" {
            return Ok(Self { host: String::new(), port: None, is_wildcard: true });
        }
        let below = text.strip_prefix("*.");
        let written = below.unwrap_or(text);
        let url =
            Url::parse(&format!("http://{written}")).ok().filter(|_| !written.contains(['/', '*', '@', '?', '#']));
        let url = url.ok_or("a rule is a host, such as docs.rs, *.python.org or localhost:8080")?;
        let port = written.rsplit_once(':').and_then(|(_, port)| port.parse().ok());
        let dot = if below.is_some() { "." } else { "" };
        Ok(Self { host: format!("{dot}{}", host_of(&url)), port, is_wildcard: below.is_some() })
    }
}

impl std::fmt::Display for HostRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*" } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl HostRule {
    pub(crate) fn covers(&self, url: &Url) -> bool {
        let is_host = if self.is_wildcard { host_of(url).ends_with(&self.host) } else { host_of(url) == self.host };
        is_host && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }

    pub(crate) fn names(&self, url: &Url) -> bool {
        !self.is_wildcard && self.covers(url)
    }
}

/// Without a final dot, which names the same host.
pub(crate) fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Whether it is on the internet, and not on this machine or its own network.
pub(crate) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let is_reserved =
                matches!(v4.octets(), [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]);
            !(is_reserved || v4.is_private() || v4.is_loopback() || v4.is_link_local())
        }
        // Two kinds of address carry an IPv4 one: NAT64 and 6to4.
        IpAddr::V6(v6) => match v6.octets() {
            [0, 0x64, 0xff, 0x9b, 0, 0, .., a, b, c, d] | [0x20, 0x02, a, b, c, d, ..] => {
                is_public(Ipv4Addr::new(a, b, c, d).into())
            }
            [first, ..] => first >> 5 == 1,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_whole_labels_and_only_its_port() {
        let covers = |rule: &str, url: &str| HostRule::try_from(rule.to_owned()).unwrap().covers(&url.parse().unwrap());
        assert!(covers("Docs.example", "https://docs.EXAMPLE./a") && covers("*.example", "http://a.b.example:81"));
        assert!(
            covers("a.example:80", "http://a.example") && covers("[::1]", "http://[0::1]:9") && covers("*", "http://a")
        );
        assert!(!covers("a.example", "http://ba.example") && !covers("*.a.example", "http://ba.example"));
        assert!(!covers("a.example:80", "https://a.example") && !covers("a.example", "http://a.example@b.example"));
        assert!(
            ["", "https://a.example", "a*.example"].iter().all(|rule| HostRule::try_from(rule.to_string()).is_err())
        );
    }

    #[test]
    fn only_the_internet_is_public() {
        let own = "127.9.0.1 0.0.0.0 10.1.1.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 255.255.255.255 :: ::1 \
            fe80::1 fd00::1 ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
        for address in own.split(' ') {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["203.0.114.7", "100.128.0.1", "2a00::1", "64:ff9b::cb00:7207"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
