//! Permitting contact with a host.

use std::net::{IpAddr, SocketAddr};

use url::{Host, Url};

use super::Call;
use crate::policy::{host_of, is_public};
use crate::{Detail, Effect, Question, ToolError};

impl Call {
    /// Gets permission for `url`, and returns the only addresses to use, since a second lookup could lead elsewhere.
    /// The list is empty if the name cannot be resolved here. A proxy may still know it.
    pub async fn addresses_to_fetch(&self, url: &Url) -> Result<Vec<SocketAddr>, ToolError> {
        let host = host_of(url);
        let port = url.port_or_known_default().unwrap_or_default();
        let literal: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        let check_public = |is_public: bool| {
            (is_public || self.context.policy.may_be_private(url)).then_some(()).ok_or_else(|| {
                ToolError::Refused(crate::left_to_user(format!(
                    "{host} is on this machine or a private network, so it was not contacted. To allow it, name it in \
                     `permissions.allow.network`."
                )))
            })
        };
        check_public(literal.is_none_or(is_public) && host.rsplit('.').next() != Some("localhost"))?;

        // Before the lookup, since even that tells the name's owner something.
        let question = || Question::new(format!("Fetch from {host}"), Detail::Fetch { url: url.to_string() });
        self.permit(Effect::Fetch(url), question).await?;

        let addresses: Vec<SocketAddr> = if let Some(address) = literal {
            vec![(address, port).into()]
        } else {
            let found = self.patiently("looking up the host", tokio::net::lookup_host((host, port))).await?;
            found.into_iter().flatten().collect()
        };
        check_public(addresses.iter().all(|address| is_public(address.ip())))?;
        Ok(addresses)
    }
}
