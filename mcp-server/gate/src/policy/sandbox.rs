use std::path::PathBuf;

use helve_process::Mechanism;
use schemars::JsonSchema;
use serde::Deserialize;

use super::HostRule;

/// The sandbox of commands that run without being approved.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// `auto` takes the strongest sandbox that works here, `landlock` prefers Landlock, and `off` uses none.
    pub mode: SandboxMode,
    /// Lets sandboxed commands use the network.
    pub network: bool,
    /// Hosts that sandboxed commands may reach without `network`, such as `example.org` or `*.example.org`. It needs
    /// bubblewrap, and programs that honour `HTTPS_PROXY`.
    pub hosts: Vec<HostRule>,
    /// More folders that sandboxed commands may write in, each absolute or starting with `~/`.
    pub writable: Vec<PathBuf>,
    /// Variables that commands which run unasked get although they hold credentials, such as `DATABASE_URL`.
    pub variables: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SandboxMode {
    /// The strongest that works on this machine, if any does.
    #[default]
    Auto,
    /// Landlock, even where bubblewrap works.
    Landlock,
    Off,
}

impl SandboxSettings {
    /// The first use runs a trial, which takes some milliseconds.
    pub fn mechanism(&self) -> Option<Mechanism> {
        match self.mode {
            SandboxMode::Auto => Mechanism::best(),
            SandboxMode::Landlock => Mechanism::landlock().or_else(Mechanism::best),
            SandboxMode::Off => None,
        }
    }

    /// Says plainly what is in use, and what it does not enforce.
    pub fn describe(&self) -> String {
        match (self.mechanism(), self.mode) {
            (Some(mechanism), _) => format!("The sandbox is {}, which {}.", mechanism.name(), mechanism.gaps()),
            (None, SandboxMode::Off) => "There is no sandbox, as `sandbox.mode` is off: allowed commands can \
             do all that you can."
                .into(),
            (None, _) => "There is no sandbox on this machine: allowed commands can do all that you can, so they ask \
             while there is a secret or denied file to reach. On Linux, install bubblewrap."
                .into(),
        }
    }
}
