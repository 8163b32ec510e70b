//! The operating system's sandbox, for commands that nobody has approved.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod seatbelt;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

use crate::process::{ProcessGroup, Program};
use crate::real_path;

/// Below the home folder. Their neighbours, such as `.cargo/bin` and `.npmrc`, hold programs or settings.
const BUILD_CACHES: &[&str] = &[
    ".cargo/registry",
    ".cargo/git",
    ".npm/_cacache",
    ".npm/_logs",
    ".cache/pip",
    ".cache/uv",
    ".cache/yarn",
    ".cache/go-build",
    ".cache/ccache",
    ".cache/sccache",
    "go/pkg/mod",
    ".gradle/caches",
    ".m2/repository",
    "Library/Caches/go-build",
    "Library/Caches/pip",
];
const HOME_SECRETS: &[&str] = &[".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", ".local/share/keyrings"];
/// Each of these leads to a service that would act outside the sandbox.
const DOORS: [&str; 4] = ["DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "TMUX", "DISPLAY"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mechanism {
    Bubblewrap(PathBuf),
    Landlock,
    Seatbelt,
}

impl Mechanism {
    /// The strongest that works here.
    pub fn best() -> Option<Self> {
        Self::bubblewrap()
            .or_else(Self::landlock)
            .or_else(|| Path::new(seatbelt::PROGRAM).exists().then_some(Self::Seatbelt))
    }

    pub fn bubblewrap() -> Option<Self> {
        static FOUND: OnceLock<Option<PathBuf>> = OnceLock::new();
        FOUND.get_or_init(bubblewrap::find).clone().map(Self::Bubblewrap)
    }

    pub fn landlock() -> Option<Self> {
        #[cfg(target_os = "linux")]
        if landlock::is_supported() {
            return Some(Self::Landlock);
        }
        None
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::Seatbelt => "Seatbelt",
        }
    }

    /// What it does not enforce, as the end of a sentence that starts with its name.
    pub fn gaps(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "does not close Unix sockets outside /run, nor hide your other files from reading",
            Self::Landlock => {
                "cannot guard protected, secret or denied paths inside the workspace, nor any file's permissions, and \
                 does not hide your other files from reading. Installing bubblewrap guards the workspace's paths"
            }
            Self::Seatbelt => "does not close the system's Mach services, nor hide your other files from reading",
        }
    }
}

/// Where two paths overlap the deeper one decides, and at the same path the later of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Outside the workspace, like all that is not listed.
    Read,
    Write,
    /// Inside the workspace, and not to be changed.
    Protected,
    /// Inside the workspace, and not to be read.
    Secret,
    /// Not to be read by any means.
    Hidden,
}

#[derive(Debug)]
pub struct Sandbox {
    pub mechanism: Mechanism,
    has_network: bool,
    /// Real paths that exist, each after those above it.
    paths: Vec<(PathBuf, Access)>,
    /// Stands in for a temp folder that Landlock cannot grant whole.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    own_temp: Option<tempfile::TempDir>,
}

impl Sandbox {
    /// Everything can be read. Only temp, the build caches and what `paths` says can be written.
    pub fn new(mechanism: Mechanism, has_network: bool, mut paths: Vec<(PathBuf, Access)>) -> io::Result<Self> {
        paths.extend([env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|temp| (temp, Access::Write)));
        if let Some(home) = env::home_dir() {
            paths.extend(BUILD_CACHES.iter().map(|cache| (home.join(cache), Access::Write)));
            paths.extend(HOME_SECRETS.iter().map(|secret| (home.join(secret), Access::Hidden)));
            paths.push((home, Access::Read));
        }
        let mut paths: Vec<_> = paths.into_iter().map(|(path, access)| (real_path(&path), access)).collect();
        paths.retain(|(path, _)| path.exists());
        paths.sort();
        paths.dedup();
        // Nothing below a hidden folder is reopened by accident.
        let hidden: Vec<PathBuf> =
            paths.iter().filter(|(_, access)| *access >= Access::Secret).map(|(path, _)| path.clone()).collect();
        paths.retain(|(path, _)| !hidden.iter().any(|above| path != above && path.starts_with(above)));

        let own_temp = (mechanism == Mechanism::Landlock)
            .then(|| tempfile::Builder::new().prefix("helve-").tempdir())
            .transpose()?;
        Ok(Self { mechanism, has_network, paths, own_temp })
    }

    pub fn has_network(&self) -> bool {
        self.has_network
    }

    /// `spawn` is given the program to start, and a temp folder for it if the usual one will not do.
    pub(crate) fn start(
        &self,
        program: &Program,
        spawn: impl FnOnce(&Program, Option<&Path>) -> io::Result<ProcessGroup> + Send,
    ) -> io::Result<ProcessGroup> {
        let mut program = program.clone();
        program.withheld.extend(DOORS.map(str::to_owned));
        let wrapper = match &self.mechanism {
            Mechanism::Bubblewrap(path) => bubblewrap::words(path, self),
            Mechanism::Seatbelt => seatbelt::words(self),
            #[cfg(target_os = "linux")]
            Mechanism::Landlock => {
                return landlock::confined(self, || {
                    spawn(&program, self.own_temp.as_ref().map(tempfile::TempDir::path))
                });
            }
            #[cfg(not(target_os = "linux"))]
            Mechanism::Landlock => return Err(io::ErrorKind::Unsupported.into()),
        };
        program.words.splice(..0, wrapper);
        spawn(&program, None)
    }
}
