//! Permitting contact with a host.

use std::net::{IpAddr, SocketAddr};

use url::{Host, Url};

use super::Call;
use crate::policy::{host_of, is_public};
use crate::{Detail, ToolError, Verdict};

impl Call {
    /// For a browser that the user lets run. It may open this machine's own pages unless a rule says otherwise.
    pub async fn permit_opening(&self, url: &Url) -> Result<(), ToolError> {
        match self.gate.policy.contacting(url) {
            Verdict::Deny(reason) => Err(ToolError::Refused(format!("{url} may not be opened: {reason}."))),
            Verdict::Ask(reason) => {
                let detail = Detail::Fetch { url: url.to_string() };
                self.approve("Open this page".to_owned(), detail, Some(reason)).await.map(drop)
            }
            Verdict::Default | Verdict::Allow => Ok(()),
        }
    }

    /// The only addresses at which `url` may be contacted, so that a second lookup cannot lead elsewhere. There are
    /// none if its name is not known here, as it may still be to a proxy.
    pub async fn permit_contact(&self, url: &Url) -> Result<Vec<SocketAddr>, ToolError> {
        let (policy, host, port) = (&self.gate.policy, host_of(url), url.port_or_known_default().unwrap_or_default());
        let literal: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        let check_public = |is_public: bool| {
            (is_public || policy.may_be_private(url)).then_some(()).ok_or_else(|| {
                ToolError::Refused(format!(
                    "{host} is on this machine or a private network, so it was not contacted. Only the user can allow \
                     it, by naming it in `permissions.allow.network`."
                ))
            })
        };
        check_public(literal.is_none_or(is_public) && host.rsplit('.').next() != Some("localhost"))?;

        // Before the lookup, since even that tells the name's owner something.
        let fetch = || Detail::Fetch { url: url.to_string() };
        match policy.contacting(url) {
            Verdict::Deny(reason) => {
                return Err(ToolError::Refused(format!(
                    "{host} may not be contacted: {reason}. Do without it, or ask the user."
                )));
            }
            Verdict::Ask(reason) => drop(self.approve(format!("Fetch from {host}"), fetch(), Some(reason)).await?),
            Verdict::Default if !self.gate.approved_hosts.lock().contains(host) => {
                let title = format!("Fetch from {host}\nYour approval holds for this host until Helve exits.");
                self.approve(title, fetch(), None).await?;
                self.gate.approved_hosts.lock().insert(host.to_owned());
            }
            Verdict::Default | Verdict::Allow => {}
        }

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
