//! The format of a tool test case.

use std::collections::BTreeMap;

use helve_gate::Arguments;
use schemars::JsonSchema;
use serde::Deserialize;

/// A test of Helve's tools, run by `helve tools test` in a scratch workspace through the real gate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "Helve tool test case")]
pub struct Case {
    /// For editors: where this schema is.
    #[serde(default, rename = "$schema")]
    _schema: String,
    /// What the case shows.
    #[serde(default, rename = "description")]
    _description: String,
    /// The files to start from, by relative path.
    #[serde(default)]
    pub(crate) files: BTreeMap<String, File>,
    /// With `--server`: start it again first, so that nothing is left of earlier cases. An address gets a new session.
    #[serde(default)]
    pub(crate) fresh_server: bool,
    /// The calls, made in order.
    #[schemars(length(min = 1))]
    pub(crate) calls: Vec<Step>,
    /// The files that the calls change, with null for one that must not exist. All others must stay as they were.
    #[serde(default)]
    pub(crate) expect_files: BTreeMap<String, Option<File>>,
    /// Files that `expectFiles` does not name may change too.
    #[serde(default)]
    pub(crate) any_files: bool,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a file is text, or an object with one of base64, link, or text and repeat"
)]
pub(crate) enum File {
    /// Text, saved as UTF-8.
    Text(String),
    /// Any bytes.
    Bytes { base64: String },
    /// A long file: `text`, `repeat` times over.
    Repeated { text: String, repeat: usize },
    /// A symbolic link to this target.
    Link { link: String },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Step {
    pub(crate) tool: String,
    #[serde(default)]
    pub(crate) arguments: Arguments,
    /// If the call asks for approval, it is rejected with this reason. Otherwise it is accepted.
    pub(crate) reject: Option<String>,
    /// Files that change while the call waits for approval.
    #[serde(default)]
    pub(crate) meanwhile: BTreeMap<String, File>,
    #[serde(default)]
    pub(crate) expect: Expectation,
    /// Parts of the result, each under a name, which later calls and their expectations use as `${name}`. Give a JSON
    /// pointer such as `/items/0/id`, or a regular expression for the text, whose first group is taken.
    #[serde(default)]
    pub(crate) save: BTreeMap<String, String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Expectation {
    /// Whether the call fails or is refused. A crash or a hang is never what is expected.
    #[serde(default)]
    pub(crate) error: bool,
    /// Either a refusal or success will do, but no exception that is a crash.
    #[serde(default)]
    pub(crate) may_fail: bool,
    /// Another server's `structuredContent`, or the JSON that a saved tool returns.
    pub(crate) structured: Option<serde_json::Value>,
    /// A part of the result's JSON, structured or as text. An object may have more properties, and a list more items.
    pub(crate) includes: Option<serde_json::Value>,
    /// Regular expressions that match somewhere in the result.
    #[serde(default)]
    pub(crate) matches: Vec<String>,
    /// The whole result.
    pub(crate) text: Option<String>,
    /// Texts that are in the result.
    #[serde(default)]
    pub(crate) contains: Vec<String>,
    /// Texts that are not in the result.
    #[serde(default)]
    pub(crate) excludes: Vec<String>,
    /// The unified diff that is put up for approval.
    pub(crate) diff: Option<String>,
}
