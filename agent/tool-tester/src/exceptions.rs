//! The exceptions of a server on stdio. Most SDKs send only an exception's message, and log nothing.
//!
//! So Node and Python are started with a hook, which appends a line of JSON to a file for each exception, before the
//! result is sent. An empty line says that the hook runs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use parking_lot::Mutex;
use serde::Deserialize;
use tempfile::TempDir;

const NODE_HOOK: &str = "node.cjs";
const HOOKS: [(&str, &str); 2] =
    [(NODE_HOOK, include_str!("hooks/node.cjs")), ("sitecustomize.py", include_str!("hooks/sitecustomize.py"))];
const RECORDS: &str = "exceptions.jsonl";

#[derive(Deserialize)]
pub(crate) struct Exception {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    pub(crate) traceback: String,
    /// If it comes from a `throw` or `raise`: its function's code up to there.
    pub(crate) before: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    /// The SDK's own class for refusals, or a rejected value that the tool catches.
    Refusal,
    /// A mistake in the code, such as reading a field of nothing, or a `throw` that every call reaches.
    Fault,
    /// The language has rejected a value, which the tool may have left to it on purpose.
    Value,
    Other,
}

pub(crate) struct Exceptions {
    folder: TempDir,
    records: Mutex<File>,
}

impl Exceptions {
    pub(crate) fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, text) in HOOKS.into_iter().chain([(RECORDS, "")]) {
            fs::write(folder.path().join(name), text)?;
        }
        Ok(Self { records: File::open(folder.path().join(RECORDS))?.into(), folder })
    }

    /// What adds the hooks to a server's variables.
    pub(crate) fn installer(&self) -> impl Fn(&mut BTreeMap<String, OsString>) + use<> {
        let folder = self.folder.path().to_owned();
        move |variables| install(&folder, variables)
    }

    /// Those since this was last asked. `None` if no hook runs.
    pub(crate) fn take(&self) -> Option<Vec<Exception>> {
        let (mut file, mut text) = (self.records.lock(), String::new());
        file.read_to_string(&mut text).ok()?;
        let is_hooked = file.metadata().is_ok_and(|file| file.len() > 0);
        is_hooked.then(|| text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}

fn install(folder: &Path, variables: &mut BTreeMap<String, OsString>) {
    // Node reads a quoted word of its options as JSON would.
    let hook = serde_json::json!(folder.join(NODE_HOOK).to_string_lossy());
    variables.entry("NODE_OPTIONS".into()).or_default().push(format!(" --require {hook}"));
    let own = variables.remove("PYTHONPATH");
    let folders = std::iter::once(folder.to_owned()).chain(own.iter().flat_map(std::env::split_paths));
    variables.extend(std::env::join_paths(folders).ok().or(own.clone()).map(|paths| ("PYTHONPATH".into(), paths)));
    // Or what it prints to stdout would show only when it ends.
    variables.insert("PYTHONUNBUFFERED".into(), "1".into());
    variables.insert("HELVE_EXCEPTIONS".into(), folder.join(RECORDS).into());
}
