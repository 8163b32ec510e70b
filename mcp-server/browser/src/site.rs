//! What a page may load: the workspace's files under the user's rules, or one loopback server. Never both.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_gate::{Call, ToolError};
use helve_workspace::{EntryKind, MIB};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use url::Url;

/// Nothing listens there: each request is answered through the browser's pipe.
const WORKSPACE_ORIGIN: &str = "http://workspace.localhost";
const INDEX: &str = "index.html";
const MAX_FILE_BYTES: u64 = 32 * MIB;
const MAX_BLOCKED_LISTED: usize = 10;

pub(crate) struct Site<'a> {
    pub(crate) url: Url,
    /// The origins that the page was not allowed to load from.
    pub(crate) blocked: BTreeSet<String>,
    /// Where a path that starts with `/` is looked for: the root, and then each folder down to the page's.
    folders: Vec<PathBuf>,
    call: &'a Call,
}

impl<'a> Site<'a> {
    pub(crate) fn of(page: &str, call: &'a Call) -> Result<Self, ToolError> {
        let (url, folders) = match Url::parse(page).ok().filter(|_| page.contains("://")) {
            Some(url) => (on_loopback(url)?, Vec::new()),
            None => in_workspace(page, call)?,
        };
        Ok(Self { url, blocked: BTreeSet::new(), folders, call })
    }

    /// The host of its server, if it has one.
    pub(crate) fn host(&self) -> Option<&str> {
        self.url.host_str().filter(|_| self.folders.is_empty())
    }

    /// The command that answers the page's request, with its parameters.
    pub(crate) fn answer(&mut self, requested: &str) -> (&'static str, Value) {
        match Url::parse(requested) {
            Ok(url) if url.origin() == self.url.origin() && self.host().is_some() => {
                ("Fetch.continueRequest", json!({}))
            }
            Ok(url) if url.origin() == self.url.origin() => (
                "Fetch.fulfillRequest",
                self.file_at(&url).unwrap_or_else(|| json!({ "responseCode": 404, "body": "" })),
            ),
            other => {
                let origin = other.ok().filter(|_| self.blocked.len() < MAX_BLOCKED_LISTED);
                self.blocked.extend(origin.map(|url| url.origin().ascii_serialization()));
                ("Fetch.failRequest", json!({ "errorReason": "BlockedByClient" }))
            }
        }
    }

    fn file_at(&self, url: &Url) -> Option<Value> {
        let path = percent_decode_str(url.path().trim_start_matches('/')).decode_utf8().ok()?;
        let path = if url.path().ends_with('/') { format!("{path}{INDEX}") } else { path.into_owned() };
        let read = |folder: &PathBuf| self.call.path_to_read_unasked(&folder.join(&path))?.read(MAX_FILE_BYTES).ok();
        let body = BASE64_STANDARD.encode(self.folders.iter().find_map(read)?);
        let media_type = mime_guess::from_path(&path).first_raw().unwrap_or("application/octet-stream");
        let headers = json!([{ "name": "Content-Type", "value": media_type }]);
        Some(json!({ "responseCode": 200, "responseHeaders": headers, "body": body }))
    }
}

/// With the workspace's files named by their paths.
pub(crate) fn shorten(text: &str) -> String {
    text.replace(&format!("{WORKSPACE_ORIGIN}/"), "")
}

fn on_loopback(url: Url) -> Result<Url, ToolError> {
    if !(helve_http::is_loopback(&url) && matches!(url.scheme(), "http" | "https")) {
        return Err(ToolError::Refused(format!(
            "{:.200} is not on this machine.\nGive a file's path in the workspace, or an address at http://localhost.",
            url.as_str()
        )));
    }
    Ok(url)
}

fn in_workspace(page: &str, call: &Call) -> Result<(Url, Vec<PathBuf>), ToolError> {
    let mut file = call.workspace().resolve(page)?;
    if file.kind()? == EntryKind::Folder {
        file = call.workspace().confine(&file.absolute().join(INDEX))?;
    }
    let file = call.path_to_read_unasked(&file.absolute()).ok_or_else(|| {
        ToolError::Refused(format!("{page} may not be read unasked, so it is not shown.\nChoose another page."))
    })?;
    file.open()?;
    let mut url = Url::parse(WORKSPACE_ORIGIN).expect("a valid address");
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.clear().extend(file.relative().iter().map(|name| name.to_string_lossy()));
    }
    let absolute = file.absolute();
    let mut folders: Vec<PathBuf> =
        absolute.ancestors().skip(1).take(file.relative().iter().count()).map(PathBuf::from).collect();
    folders.reverse();
    Ok((url, folders))
}
