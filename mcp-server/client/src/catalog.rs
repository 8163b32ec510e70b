//! A few servers that Helve knows by name.

use std::borrow::Cow;

use crate::Entry;
use crate::entry::TOKEN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It is public and only answers questions, so its tools do not count as commands.
    Documentation,
    /// It acts in the user's account, after OAuth.
    Account,
    /// The same, with a token.
    TokenAccount,
    Program,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub name: &'static str,
    pub kind: Kind,
    /// Its address, or its command.
    pub place: Cow<'static, str>,
    pub summary: &'static str,
}

const fn listing(name: &'static str, kind: Kind, place: &'static str, summary: &'static str) -> Listing {
    Listing { name, kind, place: Cow::Borrowed(place), summary }
}

pub const CATALOG: [Listing; 9] = [
    listing("context7", Kind::Documentation, "https://mcp.context7.com/mcp", "Documentation and examples of libraries"),
    listing(
        "deepwiki",
        Kind::Documentation,
        "https://mcp.deepwiki.com/mcp",
        "Documentation of public GitHub repositories",
    ),
    listing(
        "microsoft-learn",
        Kind::Documentation,
        "https://learn.microsoft.com/api/mcp",
        "Documentation of Microsoft, Azure and .NET",
    ),
    listing(
        "cloudflare-docs",
        Kind::Documentation,
        "https://docs.mcp.cloudflare.com/mcp",
        "Documentation of Cloudflare",
    ),
    listing(
        "github",
        Kind::TokenAccount,
        "https://api.githubcopilot.com/mcp/",
        "Issues, pull requests and code in your GitHub account",
    ),
    listing("linear", Kind::Account, "https://mcp.linear.app/mcp", "Issues and projects in your Linear account"),
    listing("sentry", Kind::Account, "https://mcp.sentry.dev/mcp", "Errors and traces in your Sentry account"),
    listing(
        "filesystem",
        Kind::Program,
        "npx -y @modelcontextprotocol/server-filesystem@2026.8.31 .",
        "The reference server for files and folders",
    ),
    listing(
        "everything",
        Kind::Program,
        "npx -y @modelcontextprotocol/server-everything@2026.8.31",
        "The reference server for testing MCP clients",
    ),
];

impl Listing {
    pub fn entry(&self) -> Entry {
        match self.kind {
            Kind::Program => Entry::running(self.place.split(' ')),
            Kind::TokenAccount => Entry {
                headers: [("Authorization".to_owned(), format!("Bearer {TOKEN}"))].into(),
                ..Entry::at(&self.place)
            },
            Kind::Documentation | Kind::Account => Entry::at(&self.place),
        }
    }

    pub(crate) fn matches(&self, query: &str) -> bool {
        let text = format!("{} {}", self.name, self.summary).to_lowercase();
        let is_telling = |word: &&str| !["a", "for", "mcp", "of", "server", "the"].contains(word);
        let query = query.to_lowercase().replace("docs", "documentation");
        let mut words = query.split_whitespace().filter(is_telling).peekable();
        words.peek().is_none() || words.any(|word| text.contains(word))
    }
}
