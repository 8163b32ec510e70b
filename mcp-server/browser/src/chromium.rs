//! Finding and starting the browser.

#[cfg_attr(unix, path = "chromium/unix.rs")]
#[cfg_attr(windows, path = "chromium/windows.rs")]
mod platform;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use helve_gate::{Launcher, ToolError, left_to_user};
use helve_process::{ProcessGroup, find_program};
use tempfile::TempDir;

pub(crate) use self::platform::{Input, Output};

const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"];
const FLAGS: [&str; 16] = [
    "--headless",
    // A port would let any program on this machine drive it.
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--hide-scrollbars",
    "--no-first-run",
    "--no-proxy-server",
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Finds the browser to run.
pub struct Browser(Box<dyn Fn() -> Option<PathBuf> + Send + Sync>);

impl Browser {
    /// `configured` gives the user's `browserPath` as it is now.
    pub fn new(configured: impl Fn() -> Option<PathBuf> + Send + Sync + 'static) -> Self {
        Self(Box::new(configured))
    }

    pub(crate) fn find(&self) -> Result<PathBuf, ToolError> {
        let configured = self.0();
        let installed = || {
            let on_path = NAMES.into_iter().find_map(find_program);
            on_path.or_else(|| platform::usual_places().into_iter().find(|file| file.is_file()))
        };
        configured.clone().or_else(installed).filter(|file| file.is_file()).ok_or_else(|| {
            ToolError::Failed(match configured {
                Some(file) => {
                    left_to_user(format!("`browserPath` is {}, which is not there. Correct it.", file.display()))
                }
                None => left_to_user("Chromium is not on the PATH. Install it, or set `browserPath`."),
            })
        })
    }
}

/// Dropping it ends the browser and removes its profile.
pub(crate) struct Chromium {
    pub(crate) process: ProcessGroup,
    _profile: TempDir,
}

/// Input and output are named from the browser's side.
pub(crate) struct Pipe {
    pub(crate) input: Input,
    pub(crate) output: Output,
}

impl Chromium {
    /// The browser can resolve no host but `reachable`. That also stops sockets, which make no request to intercept.
    pub(crate) fn start(
        program: PathBuf,
        reachable: Option<&str>,
        launcher: &Launcher,
    ) -> std::io::Result<(Self, Pipe)> {
        let profile = tempfile::Builder::new().prefix("helve-browser-").tempdir()?;
        let exception =
            reachable.map(|host| format!(", EXCLUDE {}", host.trim_matches(['[', ']']))).unwrap_or_default();
        let mut words: Vec<OsString> = vec![program.into()];
        words.extend(FLAGS.map(OsString::from));
        words.push(format!("--host-resolver-rules=MAP * ~NOTFOUND{exception}").into());
        words.push(format!("--user-data-dir={}", profile.path().display()).into());
        let (process, input, output) = platform::with_pipe(words, |words, connect| {
            launcher.spawn(words, profile.path(), |command| {
                connect(command.stderr(Stdio::null()));
                command.envs(["TMPDIR", "XDG_CONFIG_HOME"].map(|name| (name, profile.path())));
            })
        })?;
        Ok((Self { process, _profile: profile }, Pipe { input, output }))
    }
}
