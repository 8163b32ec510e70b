//! Where the server listens, and the address that it gives out.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use helve_listener::OwnAddress;
use tokio::net::TcpListener;
use url::Url;

/// A browser keeps its credential for each port, so a second workspace gets the next one and not a random one.
const USUAL_PORTS: RangeInclusive<u16> = 4930..=4949;

#[derive(Debug, Default)]
pub struct Address {
    /// By default, loopback.
    pub host: Option<String>,
    /// 0 picks a free one.
    pub port: Option<u16>,
    pub public_url: Option<String>,
}

pub(crate) struct Bound {
    pub(crate) listener: TcpListener,
    pub(crate) own: OwnAddress,
    pub(crate) url: Url,
    pub(crate) warning: Option<String>,
}

impl Address {
    pub(crate) async fn bind(&self) -> Result<Bound> {
        let public_url = self.public_url.as_deref().map(parse_public_url).transpose()?;
        let host = self.host.as_deref().map_or("127.0.0.1", |host| host.trim_matches(['[', ']']));
        let ports = self.port.map_or(USUAL_PORTS, |port| port..=port);
        let mut bound = TcpListener::bind((host, *ports.start())).await;
        for port in ports.clone().skip(1) {
            if bound.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse) {
                bound = TcpListener::bind((host, port)).await;
            }
        }
        let listener = bound.with_context(|| {
            format!(
                "Cannot listen on {host}, port {}. Choose another port, or an address of this machine",
                ports.start()
            )
        })?;
        let local = listener.local_addr()?;
        let is_loopback = local.ip().is_loopback();
        let shown = if local.ip().is_unspecified() { address_on_network() } else { local.ip() };
        let url = match &public_url {
            Some(url) => url.clone(),
            None => format!("http://{}/", SocketAddr::new(shown, local.port())).parse()?,
        };
        let is_plain_proxy =
            public_url.as_ref().is_some_and(|url| url.scheme() == "http" && !helve_http::is_loopback(url));
        let exposed = (!is_loopback).then(|| local.to_string()).or_else(|| is_plain_proxy.then(|| url.to_string()));
        let warning = exposed.map(|place| {
            format!(
                "The traffic to {place} is not encrypted. Anyone who can watch the network can take over this chat, \
                 and run commands as you. Use Tailscale Serve or SSH forwarding, unless the network itself is encrypted."
            )
        });
        let own = OwnAddress { host: (!is_loopback).then(|| host.to_owned()), public_url };
        Ok(Bound { listener, own, url, warning })
    }
}

/// It ends in a slash, since the page's own addresses are relative to it.
pub fn parse_public_url(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| url.query().is_none() && url.fragment().is_none() && url.username().is_empty();
    let url = Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url))
        .context("The public URL must be like https://desk.example.ts.net, with nothing after its path.")
}

/// Containers' bridges are mostly in 172.16.0.0/12, where a phone cannot reach them.
fn address_on_network() -> IpAddr {
    let networks = sysinfo::Networks::new_with_refreshed_list();
    let addresses =
        networks.values().flat_map(sysinfo::NetworkData::ip_networks).filter_map(|network| match network.addr {
            IpAddr::V4(address) if !address.is_loopback() && !address.is_link_local() => Some(address),
            _ => None,
        });
    let best = addresses.max_by_key(|address| (address.octets()[0] != 172, address.is_private(), *address));
    best.unwrap_or(Ipv4Addr::LOCALHOST).into()
}
