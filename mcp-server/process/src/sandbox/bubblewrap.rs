use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use super::{Access, Network, Sandbox};
use crate::find_program;

pub(super) const FOLDER_MASK: &str = "folder";
/// A device cannot be opened through a plain bind. It is also no file, so Vite and dotenv skip it, and do not crash.
const FILE_MASK: &str = "/dev/null";
const BASE: &str = "--ro-bind / / --dev /dev --proc /proc --unshare-pid --unshare-ipc --cap-drop ALL";
/// What `/run` holds besides sockets: name resolution, and the programs of NixOS.
const KEPT_IN_RUN: [&str; 4] =
    ["/run/systemd/resolve", "/run/resolvconf", "/run/NetworkManager/resolv.conf", "/run/current-system"];

/// Being installed is not enough: containers and some distributions forbid the namespaces that it needs.
pub(super) fn find() -> Option<PathBuf> {
    let system = Path::new("/usr/bin/bwrap");
    let program = if system.exists() { system.to_owned() } else { find_program("bwrap")? };
    let mut trial = Command::new(&program);
    trial.args(BASE.split(' ')).args(["--unshare-net", "/bin/sh", "-c", ":"]).env_clear();
    let status = trial.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success()).then_some(program)
}

pub(super) fn words(program: &Path, sandbox: &Sandbox, is_supervised: bool) -> io::Result<Vec<OsString>> {
    let folder_mask = folder_mask(sandbox.scratch.path())?;
    let mut words = if let Network::Private(network) = &sandbox.network { network.wrapper()? } else { Vec::new() };
    words.push(program.into());
    words.extend(BASE.split(' ').map(OsString::from));
    let mut add = |option: &str, paths: &[&Path]| {
        words.push(option.into());
        words.extend(paths.iter().map(OsString::from));
    };
    if matches!(sandbox.network, Network::None) {
        add("--unshare-net", &[]);
    }
    // A supervisor ends what is left itself, once it has seen what that is.
    if !is_supervised {
        add("--die-with-parent", &[]);
    }
    // The sockets of Docker, D-Bus and the keychain are here, and a read-only mount does not stop a connection.
    if Path::new("/run").is_dir() {
        add("--tmpfs", &[Path::new("/run")]);
        for kept in KEPT_IN_RUN.map(Path::new) {
            add("--ro-bind-try", &[kept, kept]);
        }
    }
    for (path, access) in &sandbox.paths {
        match access {
            Access::Write => add("--bind", &[path, path]),
            Access::Read if path.parent().is_none() => {}
            Access::Read | Access::Protected => add("--ro-bind", &[path, path]),
            Access::Secret | Access::Hidden => {
                add("--ro-bind", &[if path.is_dir() { &folder_mask } else { Path::new(FILE_MASK) }, path]);
            }
        }
    }
    add("--", &[]);
    Ok(words)
}

/// An empty folder that cannot be opened. If it could, `git diff` would print the masked files' content as deleted.
fn folder_mask(scratch: &Path) -> io::Result<PathBuf> {
    let folder = scratch.join(FOLDER_MASK);
    // One sandbox may start several programs.
    if !folder.exists() {
        fs::create_dir(&folder)?;
        crate::platform::remove_permissions(&folder)?;
    }
    Ok(folder)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::Mechanism;

    #[test]
    fn one_sandbox_can_start_several_programs() {
        let sandbox = Sandbox {
            mechanism: Mechanism::Landlock,
            network: Network::None,
            variables: Vec::new(),
            paths: Vec::new(),
            scratch: tempfile::tempdir().unwrap(),
        };
        let [first, second] = [(); 2].map(|()| words(Path::new("bwrap"), &sandbox, false).unwrap());
        assert_eq!(first, second);
    }
}
