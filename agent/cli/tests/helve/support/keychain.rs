//! A real keychain, on a bus of its own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{Project, Running};

/// Debian's gnome-keyring on a session bus of its own, which ends when its stdin closes.
pub(crate) fn start_secret_service(project: &Project) -> (Running, String) {
    let script = "printf password | gnome-keyring-daemon --unlock --components=secrets >/dev/null; echo $DBUS_SESSION_BUS_ADDRESS; read _";
    project.write("../user/run/.keep", "");
    let mut command = Command::new("dbus-run-session");
    command
        .args(["--", "sh", "-c", script])
        .env_clear()
        .envs(project.environment())
        .env("XDG_RUNTIME_DIR", project.path("../user/run"));
    let mut session =
        Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let address = BufReader::new(session.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (session, address)
}
