//! The way out of the sandbox's private network: an HTTP proxy that reaches only the hosts in `sandbox.hosts`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use helve_process::PrivateNetwork;
use hyper_util::client::proxy::matcher::Matcher;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::{Position, Url};

use crate::policy::{host_of, is_public};
use crate::{Policy, Verdict};

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_CONNECTIONS: usize = 256;
const MAX_REFUSALS_NAMED: usize = 5;

/// One command's. Dropping it closes its connections.
pub(super) struct Proxy {
    address: SocketAddr,
    refused: Arc<Mutex<BTreeSet<String>>>,
    _serving: AbortOnDropHandle<()>,
}

struct Gateway {
    policy: Policy,
    /// The proxy that Helve itself must use, if any.
    upstream: Matcher,
    refused: Arc<Mutex<BTreeSet<String>>>,
}

impl Proxy {
    pub(super) fn start(network: &PrivateNetwork, policy: &Policy) -> io::Result<Self> {
        let listener = network.listen()?;
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        let address = listener.local_addr()?;
        let refused = Arc::default();
        let gateway = Arc::new(Gateway {
            policy: policy.clone(),
            upstream: Matcher::from_system(),
            refused: Arc::clone(&refused),
        });
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let gateway = Arc::clone(&gateway);
                connections.spawn(async move { gateway.serve(BufReader::new(client)).await });
                while connections.len() >= MAX_CONNECTIONS {
                    connections.join_next().await;
                }
            }
        });
        Ok(Self { address, refused, _serving: AbortOnDropHandle::new(serving) })
    }

    /// They make the usual programs use it.
    pub(super) fn variables(&self) -> Vec<(String, String)> {
        let url = format!("http://{}", self.address);
        let names = [("http_proxy", &*url), ("https_proxy", &url), ("all_proxy", &url)];
        let names = names.into_iter().chain([("no_proxy", "localhost,127.0.0.1,::1"), ("node_use_env_proxy", "1")]);
        names
            .flat_map(|(name, value)| [name.to_owned(), name.to_uppercase()].map(|name| (name, value.into())))
            .collect()
    }

    pub(super) fn refused(&self) -> Vec<String> {
        self.refused.lock().iter().cloned().collect()
    }
}

impl Gateway {
    /// A connection carries one request, so that no later one goes out unchecked.
    async fn serve(&self, mut client: BufReader<TcpStream>) -> io::Result<()> {
        let mut head = Vec::new();
        let mut limited = (&mut client).take(MAX_HEAD_BYTES);
        while !head.ends_with(b"\r\n\r\n") && limited.read_until(b'\n', &mut head).await? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(&head).map_err(io::Error::other)?;
        let (method, target) = request.method.zip(request.path).ok_or(io::ErrorKind::InvalidData)?;
        let is_tunnel = method == "CONNECT";
        let url = if is_tunnel { format!("https://{target}") } else { target.to_owned() };
        let url = Url::parse(&url).map_err(io::Error::other)?;
        let (mut server, upstream_headers) = match self.connect(&url).await {
            Ok(connected) => connected,
            Err((status, reason)) => {
                let length = reason.len() + 1;
                let response =
                    format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{reason}\n");
                return client.write_all(response.as_bytes()).await;
            }
        };
        let authority = &url[Position::BeforeHost..Position::AfterPort];
        if is_tunnel {
            let target = format!("{}:{}", host_of(&url), url.port_or_known_default().unwrap_or_default());
            match upstream_headers {
                Some(more) => {
                    server
                        .write_all(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{more}\r\n").as_bytes())
                        .await?;
                }
                None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?,
            }
            return tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop);
        }

        let target = if upstream_headers.is_some() { url.as_str() } else { &url[Position::BeforePath..] };
        let more = upstream_headers.unwrap_or_default();
        let mut head = format!("{method} {target} HTTP/1.1\r\nHost: {authority}\r\nConnection: close\r\n{more}");
        let mut body_length = 0;
        for header in request.headers.iter() {
            let value = String::from_utf8_lossy(header.value);
            match header.name.to_lowercase().as_str() {
                "transfer-encoding" => return client.write_all(b"HTTP/1.1 411 Length Required\r\n\r\n").await,
                "content-length" => body_length = value.trim().parse().map_err(io::Error::other)?,
                "host" | "connection" | "keep-alive" | "proxy-connection" | "proxy-authorization" => {}
                _ => drop(write!(head, "{}: {value}\r\n", header.name)),
            }
        }
        server.write_all(format!("{head}Content-Length: {body_length}\r\n\r\n").as_bytes()).await?;
        tokio::io::copy(&mut (&mut client).take(body_length), &mut server).await?;
        tokio::io::copy(&mut server, &mut client).await.map(drop)
    }

    /// If the connection leads to another proxy, also returns the headers for that. The error is an HTTP status and why.
    async fn connect(&self, url: &Url) -> Result<(TcpStream, Option<String>), (&'static str, String)> {
        let host = host_of(url);
        let rules = &self.policy.sandbox.hosts;
        let refuse = || {
            let mut refused = self.refused.lock();
            if refused.len() < MAX_REFUSALS_NAMED {
                refused.insert(format!("{host:.100}"));
            }
            ("403 Blocked by the sandbox", format!("Helve's sandbox does not let commands reach {host}."))
        };
        if !rules.iter().any(|rule| rule.covers(url)) || self.policy.contacting(url) > Verdict::Default {
            return Err(refuse());
        }
        let failed = |error: io::Error| ("502 Bad Gateway", format!("{host} cannot be reached: {error}."));
        if let Some(upstream) = url.as_str().parse().ok().and_then(|uri| self.upstream.intercept(&uri)) {
            let address = (upstream.uri().host().unwrap_or_default(), upstream.uri().port_u16().unwrap_or(80));
            let login = upstream.basic_auth().and_then(|login| login.to_str().ok());
            let headers = login.map(|login| format!("Proxy-Authorization: {login}\r\n")).unwrap_or_default();
            return Ok((TcpStream::connect(address).await.map_err(failed)?, Some(headers)));
        }
        let name = (host.trim_matches(['[', ']']), url.port_or_known_default().unwrap_or_default());
        let addresses: Vec<SocketAddr> = tokio::net::lookup_host(name).await.map_err(failed)?.collect();
        // As with `fetch_url`, a wildcard does not lead into a private network.
        if !rules.iter().any(|rule| rule.names(url)) && !addresses.iter().all(|address| is_public(address.ip())) {
            return Err(refuse());
        }
        Ok((TcpStream::connect(&addresses[..]).await.map_err(failed)?, None))
    }
}
