//! What a server that is under test does beside answering.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use helve_gate::Tokens;
use helve_process::{Clipped, MIN_SECRET_BYTES, is_secret};
use parking_lot::Mutex;
use rmcp::transport::auth::StoredCredentials;
use serde_json::{Value, json};

use crate::Entry;
use crate::error::MAX_MESSAGE_BYTES;

const KEPT_LOG_BYTES: usize = 6000;
const MAX_STRAY_LINES: usize = 5;

/// Changes the variables that a server starts with.
type Prepare = dyn Fn(&mut BTreeMap<String, OsString>) + Send + Sync;

pub struct Observer {
    pub(crate) prepare: Box<Prepare>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    tools: Vec<(String, Value)>,
    log: Clipped,
    /// What has come of the line that is being written to stdout.
    line: Vec<u8>,
    stray_lines: Vec<String>,
    is_declared: bool,
    secrets: BTreeSet<String>,
}

impl Observer {
    pub fn new(prepare: impl Fn(&mut BTreeMap<String, OsString>) + Send + Sync + 'static) -> Self {
        let seen = Seen { log: Clipped::keeping(KEPT_LOG_BYTES), ..Seen::default() };
        Self { prepare: Box::new(prepare), seen: seen.into() }
    }

    /// Each as the server lists it, with its name in the registry.
    pub fn tools(&self) -> Vec<(String, Value)> {
        self.seen.lock().tools.clone()
    }

    /// What it has written to stderr since this was last asked.
    pub fn take_log(&self) -> String {
        std::mem::replace(&mut self.seen.lock().log, Clipped::keeping(KEPT_LOG_BYTES)).into_text()
    }

    /// The first lines on its stdout that were no messages.
    pub fn stray_lines(&self) -> Vec<String> {
        self.seen.lock().stray_lines.clone()
    }

    /// Whether the latest result said of itself that it is a deliberate refusal.
    pub fn take_declaration(&self) -> bool {
        std::mem::take(&mut self.seen.lock().is_declared)
    }

    /// Hides the credentials that the server was given.
    pub fn hide_secrets(&self, text: &mut String) {
        self.seen.lock().secrets.iter().cloned().collect::<Tokens>().hide(text);
    }

    /// `entry` has its variables filled in.
    pub(crate) fn see_credentials(&self, entry: &Entry) {
        let variables = entry.env.iter().map(|(name, value)| (name, value.as_str()));
        // A server would repeat a token without its `Bearer`.
        let headers = entry.headers.iter().filter_map(|(name, value)| Some((name, value.rsplit(' ').next()?)));
        let secrets = variables.chain(headers).filter(|(name, value)| is_secret(name, value));
        self.seen.lock().secrets.extend(secrets.map(|(_, value)| value.to_owned()));
    }

    /// For what comes from the keychain, wherever the entry puts it.
    pub(crate) fn see_secrets<'a>(&self, values: impl Iterator<Item = &'a String>) {
        self.seen.lock().secrets.extend(values.filter(|value| value.len() >= MIN_SECRET_BYTES).cloned());
    }

    /// A login has a new token after each refresh, and the server has seen them all.
    pub(crate) fn see_login(&self, login: &StoredCredentials) {
        let response = json!(login.token_response);
        self.seen.lock().secrets.extend(response["access_token"].as_str().map(str::to_owned));
    }

    pub(crate) fn see_tools(&self, tools: Vec<(String, Value)>) {
        self.seen.lock().tools = tools;
    }

    pub(crate) fn see_result(&self, result: &rmcp::model::CallToolResult) {
        let mark = result.meta.as_ref().and_then(|meta| meta.get(helve_gate::REFUSAL_MARK));
        self.seen.lock().is_declared = mark == Some(&Value::Bool(true));
    }

    pub(crate) fn see_stderr(&self, bytes: &[u8]) {
        self.seen.lock().log.push(bytes);
    }

    /// No bytes mean that stdout has ended.
    pub(crate) fn see_stdout(&self, bytes: &[u8]) {
        let seen = &mut *self.seen.lock();
        for part in if bytes.is_empty() { b"\n" } else { bytes }.split_inclusive(|byte| *byte == b'\n') {
            if seen.line.len() <= MAX_MESSAGE_BYTES {
                seen.line.extend_from_slice(part);
            }
            if !part.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut seen.line);
            let is_message = serde_json::from_slice::<Value>(&line).is_ok_and(|json| json.get("jsonrpc").is_some());
            if is_message || line.len() > MAX_MESSAGE_BYTES || seen.stray_lines.len() == MAX_STRAY_LINES {
                continue;
            }
            let text = format!("{:.200}", String::from_utf8_lossy(&line).trim());
            if !text.is_empty() && !seen.stray_lines.contains(&text) {
                seen.stray_lines.push(text);
            }
        }
    }
}
