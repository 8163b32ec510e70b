//! Commands that linger, and whether they have ended.

use std::process::Command;

use serde_json::json;

use super::{Project, eventually};

/// Starts a grandchild in a session of its own. It holds a lock for as long as it lives, which shows from any namespace
/// whether it does.
pub(crate) const LINGER: &str =
    "(setsid flock lock sh -c 'touch started; sleep 600' &); until [ -e started ]; do sleep 0.05; done";

pub(crate) fn has_ended(project: &Project) -> bool {
    project.has("started")
        && eventually(|| {
            Command::new("flock").arg("-n").arg(project.path("lock")).arg("true").status().unwrap().success()
        })
}

pub(crate) fn with_and_without_sandbox() -> [Project; 2] {
    ["auto", "off"]
        .map(|mode| Project::new(&[("../home/config.jsonc", &json!({ "sandbox": { "mode": mode } }).to_string())]))
}
