//! Finding and starting the browser.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use helve_gate::{Launcher, ToolError};
use helve_workspace::{ProcessGroup, find_program};
use tempfile::TempDir;

const NAMES: [&str; 6] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"];
const ON_MACOS: [&str; 2] = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
];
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
/// Chromium takes its pipe on descriptors 3 and 4.
const WITH_PIPE: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// The user's `browserPath`.
pub struct BrowserPath(pub Option<PathBuf>);

impl BrowserPath {
    pub fn find(&self) -> Result<PathBuf, ToolError> {
        if cfg!(windows) {
            return Err(ToolError::Failed("screenshot_page does not work on Windows. Run Helve in WSL.".to_owned()));
        }
        let installed = || {
            let on_path = NAMES.into_iter().find_map(find_program);
            on_path.or_else(|| ON_MACOS.into_iter().map(PathBuf::from).find(|file| file.is_file()))
        };
        self.0.clone().or_else(installed).filter(|file| file.is_file()).ok_or_else(|| {
            ToolError::Failed(match &self.0 {
                Some(file) => {
                    format!("`browserPath` is {}, which is not there. The user can correct it.", file.display())
                }
                None => "Chromium is not on the PATH. The user can install it, or set `browserPath`.".to_owned(),
            })
        })
    }
}

/// Dropping it ends the browser and removes its profile.
pub(crate) struct Chromium {
    pub(crate) process: ProcessGroup,
    _profile: TempDir,
}

impl Chromium {
    /// It can look up no host but `reachable`, which also holds for sockets that no request is made for.
    pub(crate) fn start(program: PathBuf, reachable: Option<&str>, launcher: &Launcher) -> std::io::Result<Self> {
        let profile = tempfile::Builder::new().prefix("helve-browser-").tempdir()?;
        let exception =
            reachable.map(|host| format!(", EXCLUDE {}", host.trim_matches(['[', ']']))).unwrap_or_default();
        let mut words: Vec<OsString> =
            vec!["/bin/sh".into(), "-c".into(), WITH_PIPE.into(), "sh".into(), program.into()];
        words.extend(FLAGS.map(OsString::from));
        words.push(format!("--host-resolver-rules=MAP * ~NOTFOUND{exception}").into());
        words.push(format!("--user-data-dir={}", profile.path().display()).into());
        // It refuses to start with its own sandbox as root.
        #[cfg(unix)]
        words.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        let process = launcher.spawn(words, profile.path(), |command| {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
            command.envs(["TMPDIR", "XDG_CONFIG_HOME"].map(|name| (name, profile.path())));
        })?;
        Ok(Self { process, _profile: profile })
    }
}
