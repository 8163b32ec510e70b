use std::net::SocketAddr;
use std::time::Duration;

use helve_gate::{Call, Evidence, Hints, Meta, Output, Tool, ToolError, ToolKind, WEB_GROUP};
use helve_wording::count;
use helve_workspace::MIB;
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::{Response, Url};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::web_page::WebPage;

const MAX_BYTES: u64 = 2 * MIB;
const MAX_REDIRECTS: usize = 5;
const MAX_LINE_BYTES: usize = 1000;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_SHOWN_BYTES: usize = 40_000;
/// The part of the caller's room that is kept for the note on how to read on.
const NOTE_BYTES: usize = 200;

/// Get a web page as text.
///
/// Only text is fetched, up to 2 MiB, and HTML becomes plain text. The user approves each host, also one that a
/// redirect leads to. Loopback and private addresses need a rule of the user's that names them.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct FetchUrl {
    /// An http or https address.
    #[schemars(length(min = 1, max = 4000))]
    url: String,
    /// The first line to return, counting from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
}

impl Tool for FetchUrl {
    const NAME: &str = "fetch_url";
    const GROUP: &str = WEB_GROUP;
    const HINTS: Hints = Hints { open_world: true, ..Hints::READS };
    const META: Meta = Meta {
        granted_by: &["fetch", "web", "webfetch"],
        for_small_models: true,
        evidence: Evidence::Inspection,
        ..Meta::new(ToolKind::Fetch, "Fetch")
    };

    async fn run(self, call: &Call, (): &()) -> Result<Output, ToolError> {
        let mut url = web_address(Url::parse(self.url.trim()).ok())?;
        for _ in 0..=MAX_REDIRECTS {
            let addresses = call.addresses_to_fetch(&url).await?;
            let response = call.patiently("fetching", request(&url, &addresses)).await?.map_err(failed(&url))?;
            let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
            if let Some(location) = location.filter(|_| response.status().is_redirection()) {
                url = web_address(url.join(location).ok())?;
                continue;
            }
            let page = call.patiently("fetching", download(&url, response)).await??;
            let room = call.result_room().min(MAX_SHOWN_BYTES).saturating_sub(NOTE_BYTES).max(NOTE_BYTES);
            return call.blocking(move || part_of(&page.into_text()?, self.start_line.unwrap_or(1), room)).await;
        }
        Err(ToolError::Failed(format!("{} redirects more than {MAX_REDIRECTS} times.\nTry another address.", self.url)))
    }
}

fn web_address(url: Option<Url>) -> Result<Url, ToolError> {
    let is_plain =
        |url: &Url| matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    url.filter(is_plain).ok_or_else(|| {
        ToolError::Failed(
            "Only an address that starts with https:// or http://, and holds no login, can be fetched.".into(),
        )
    })
}

async fn request(url: &Url, addresses: &[SocketAddr]) -> reqwest::Result<Response> {
    let is_local = addresses.iter().any(|address| address.ip().is_loopback());
    let client = helve_http::client_for(url, is_local)
        .timeout(TIME_LIMIT)
        .resolve_to_addrs(url.host_str().unwrap_or_default(), addresses);
    client.build()?.get(url.clone()).header(ACCEPT, "text/markdown, text/plain, text/html, */*;q=0.5").send().await
}

async fn download(url: &Url, mut response: Response) -> Result<WebPage, ToolError> {
    if !response.status().is_success() {
        return Err(ToolError::Failed(format!("{url} answered {}. Check the address.", response.status())));
    }
    let too_large = || ToolError::Failed(format!("{url} is over 2 MiB, too large to fetch. Find a smaller page."));
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let mut page = WebPage::of_type(kind.unwrap_or_default())?;
    if response.content_length().is_some_and(|length| length > MAX_BYTES) {
        return Err(too_large());
    }
    while let Some(chunk) = response.chunk().await.map_err(failed(url))? {
        page.bytes.extend(chunk);
        if page.bytes.len() as u64 > MAX_BYTES {
            return Err(too_large());
        }
    }
    Ok(page)
}

fn failed(url: &Url) -> impl Fn(reqwest::Error) -> ToolError {
    move |error| {
        let cause = helve_http::root_cause(&error);
        ToolError::Failed(format!("{url} could not be fetched: {cause}.\nCheck the address, or do without it."))
    }
}

fn part_of(text: &str, start_line: usize, room: usize) -> Result<Output, ToolError> {
    // A long line counts as several, so that all of it can be reached.
    let mut lines = Vec::new();
    for mut line in text.lines() {
        while line.len() > MAX_LINE_BYTES {
            let (start, rest) = line.split_at(line.floor_char_boundary(MAX_LINE_BYTES));
            lines.push(start);
            line = rest;
        }
        lines.push(line);
    }
    let Some(wanted) = lines.get(start_line - 1..).filter(|wanted| !wanted.is_empty()) else {
        let advice =
            if lines.is_empty() { "It may need JavaScript, so try another." } else { "Give a smaller start_line." };
        return Err(ToolError::Failed(format!(
            "The page has {} of text.\n{advice}",
            count(lines.len(), "line", "lines")
        )));
    };
    let mut used = 0;
    let fits = |line: &&&str| {
        used += line.len() + 1;
        used <= room
    };
    let shown = wanted.iter().take_while(fits).count().max(1);
    let mut text = wanted[..shown].join("\n");
    if shown < wanted.len() {
        let left = count(wanted.len() - shown, "more line", "more lines");
        let next = start_line + shown;
        text = format!("{text}\n[{left}: call fetch_url with start_line {next} to read on.]");
    }
    Ok(Output::new(text, count(shown, "line", "lines")))
}
