//! The operating system's sandbox, for commands that nobody has approved.

mod bubblewrap;
#[cfg(target_os = "linux")]
mod landlock;
mod seatbelt;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, io};

use helve_workspace::real_path;

use crate::{PrivateNetwork, find_program, platform};

/// Caches below the home folder, each with the program that uses it. Their neighbours, such as `.cargo/bin` and
/// `.npmrc`, hold programs or settings and stay read-only.
const BUILD_CACHES: &[(&str, &str)] = &[
    (".cargo/registry", "cargo"),
    (".cargo/git", "cargo"),
    (".npm/_cacache", "npm"),
    (".npm/_logs", "npm"),
    (if cfg!(target_os = "macos") { "Library/Caches/pip" } else { ".cache/pip" }, "pip"),
    (if cfg!(target_os = "macos") { "Library/Caches/go-build" } else { ".cache/go-build" }, "go"),
    (".cache/uv", "uv"),
    (".cache/yarn", "yarn"),
    (".cache/ccache", "ccache"),
    (".cache/sccache", "sccache"),
    ("go/pkg/mod", "go"),
    (".gradle/caches", "gradle"),
    (".m2/repository", "mvn"),
];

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

    /// The network for commands that may reach only each other. Only bubblewrap can offer one.
    pub fn private_network(&self) -> Network {
        let Self::Bubblewrap(program) = self else { return Network::None };
        PrivateNetwork::get_or_start(program).map_or(Network::None, Network::Private)
    }

    pub(crate) fn is_setuid(&self) -> bool {
        matches!(self, Self::Bubblewrap(program) if platform::is_setuid(program))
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
            Self::Bubblewrap(_) => {
                "does not hide your other files, git's history, or secret files among dependencies and build output, \
                 and does not close Unix sockets outside /run"
            }
            Self::Landlock => {
                "cannot guard protected paths inside the workspace, nor any file's permissions, and does not hide \
                 your other files. While the workspace has a secret or denied path, each command asks. Installing \
                 bubblewrap guards all of these paths"
            }
            Self::Seatbelt => {
                "does not hide your other files, git's history, or secret files among dependencies and build output, \
                 and does not close the system's Mach services"
            }
        }
    }
}

/// Where two paths overlap, the deeper one wins. For the same path, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Outside the workspace. This is the default for unlisted paths.
    Read,
    Write,
    /// Inside the workspace, and not to be changed.
    Protected,
    /// Inside the workspace, and not to be read.
    Secret,
    /// Not to be read by any means.
    Hidden,
}

#[derive(Clone, Debug)]
pub enum Network {
    /// Under bubblewrap, it still has a loopback to itself.
    None,
    Private(Arc<PrivateNetwork>),
    /// This machine's.
    Whole,
}

#[derive(Debug)]
pub struct Sandbox {
    pub mechanism: Mechanism,
    pub network: Network,
    /// They are added to the program's environment.
    pub variables: Vec<(String, String)>,
    /// Real paths that exist, each after those above it.
    paths: Vec<(PathBuf, Access)>,
    /// Under Landlock, a temp folder that can be granted whole. Under bubblewrap, where the masks are.
    scratch: tempfile::TempDir,
}

impl Drop for Sandbox {
    /// The scratch folder's own clean-up cannot open this mask.
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(self.scratch.path().join(bubblewrap::FOLDER_MASK));
    }
}

impl Sandbox {
    /// Everything can be read. Only temp, the build caches and what `paths` says can be written.
    pub fn new(mechanism: Mechanism, network: Network, mut paths: Vec<(PathBuf, Access)>) -> io::Result<Self> {
        paths.extend([env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|temp| (temp, Access::Write)));
        if let Some(home) = env::home_dir() {
            for (cache, program) in BUILD_CACHES.iter().map(|(cache, program)| (home.join(cache), program)) {
                // The command could not create it, since its parent is not writable.
                if !cache.exists() && find_program(program).is_some() {
                    let _ = std::fs::create_dir_all(&cache);
                }
                paths.push((cache, Access::Write));
            }
            paths.push((home, Access::Read));
        }
        let mut paths: Vec<_> = paths.into_iter().map(|(path, access)| (real_path(&path), access)).collect();
        paths.retain(|(path, _)| path.exists());
        paths.sort();
        paths.dedup();
        // Drop entries below a hidden folder, which would make part of it visible again.
        let hidden: Vec<PathBuf> =
            paths.iter().filter(|(_, access)| *access >= Access::Secret).map(|(path, _)| path.clone()).collect();
        paths.retain(|(path, _)| !hidden.iter().any(|above| path != above && path.starts_with(above)));

        Ok(Self {
            mechanism,
            network,
            variables: Vec::new(),
            paths,
            scratch: tempfile::Builder::new().prefix("helve-").tempdir()?,
        })
    }

    fn has_network(&self) -> bool {
        matches!(self.network, Network::Whole)
    }

    /// The same, with nothing that can be written.
    pub fn read_only(mut self) -> Self {
        self.paths.retain(|(_, access)| *access >= Access::Secret);
        self
    }

    /// `spawn` gets the arguments to put before the program, and a temp folder if the usual one cannot be used.
    pub(crate) fn start<T: Send>(
        &self,
        is_supervised: bool,
        spawn: impl FnOnce(Vec<OsString>, Option<&Path>) -> io::Result<T> + Send,
    ) -> io::Result<T> {
        match &self.mechanism {
            Mechanism::Bubblewrap(path) => spawn(bubblewrap::words(path, self, is_supervised)?, None),
            Mechanism::Seatbelt => spawn(seatbelt::words(self), None),
            #[cfg(target_os = "linux")]
            Mechanism::Landlock => landlock::confined(self, || spawn(Vec::new(), Some(self.scratch.path()))),
            #[cfg(not(target_os = "linux"))]
            Mechanism::Landlock => Err(io::ErrorKind::Unsupported.into()),
        }
    }
}
