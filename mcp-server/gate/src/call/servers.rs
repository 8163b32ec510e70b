//! Permitting the use of other MCP servers. No sandbox holds one, and nothing that it says of itself counts.

use std::sync::atomic::Ordering;

use url::Url;

use super::Call;
use crate::{Detail, ToolError, Verdict};

/// Where a server is.
#[derive(Clone, Debug)]
pub enum ServerLocation {
    /// The command that starts it.
    Command(String),
    Address(Url),
}

/// A question about a server that no flag can answer.
pub struct ServerQuestion {
    pub title: String,
    /// All that decides what is run or contacted.
    pub shown: String,
    pub caution: String,
}

impl Call {
    /// Holds the user's rules against starting or contacting a server, and asks if `question` or a rule calls for it.
    pub async fn permit_server(
        &self,
        location: &ServerLocation,
        question: Option<ServerQuestion>,
    ) -> Result<(), ToolError> {
        self.check_server(location)?;
        let (verdict, place) = self.judge_server(location);
        let ServerQuestion { title, shown, caution } = match (verdict, question) {
            (_, Some(question)) => question,
            (Verdict::Ask(reason), None) => ServerQuestion {
                title: "Connect to this MCP server".to_owned(),
                shown: place,
                caution: reason.to_owned(),
            },
            (_, None) => return Ok(()),
        };
        let detail = match location {
            ServerLocation::Command(_) => Detail::Command { command: shown },
            ServerLocation::Address(_) => Detail::Fetch { url: shown },
        };
        self.approve(title, detail, Some(&caution)).await.map(drop)
    }

    /// Refuses a server that the user's rules deny, and asks nothing.
    pub fn check_server(&self, location: &ServerLocation) -> Result<(), ToolError> {
        match self.judge_server(location) {
            (Verdict::Deny(reason), place) => Err(denied(&format!("The server at {place}"), reason)),
            _ => Ok(()),
        }
    }

    fn judge_server(&self, location: &ServerLocation) -> (Verdict, String) {
        let place = match location {
            ServerLocation::Command(command) => command.clone(),
            ServerLocation::Address(url) => url.origin().ascii_serialization(),
        };
        (self.gate.policy.reaching(location), place)
    }

    /// Refuses a server's tool that the user's rules deny, before the server is started for it.
    pub fn check_remote_call(&self, tool: &str, only_reads: bool) -> Result<(), ToolError> {
        if let Verdict::Deny(reason) = self.gate.policy.calling(tool, only_reads) {
            Err(denied(tool, reason))
        } else {
            Ok(())
        }
    }

    /// A server's tool counts as a command, unless Helve knows that it `only_reads` or the user has a rule for it.
    pub async fn permit_remote_call(&self, tool: &str, arguments: String, only_reads: bool) -> Result<(), ToolError> {
        let ask = |caution| {
            let detail = Detail::Command { command: format!("{tool} {arguments}") };
            self.approve("Call this tool of another MCP server".to_owned(), detail, caution)
        };
        match self.gate.policy.calling(tool, only_reads) {
            Verdict::Deny(reason) => return Err(denied(tool, reason)),
            Verdict::Ask(reason) => drop(ask(Some(reason)).await?),
            Verdict::Default if !self.caller.allowed.commands => drop(ask(None).await?),
            Verdict::Default | Verdict::Allow => {}
        }
        self.has_run_command.fetch_or(!only_reads, Ordering::Relaxed);
        Ok(())
    }
}

fn denied(what: &str, reason: &str) -> ToolError {
    ToolError::Refused(format!("{what} may not be used: {reason}. Do without it, or ask the user."))
}
