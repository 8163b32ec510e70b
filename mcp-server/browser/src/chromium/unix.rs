//! The browser's pipe on Linux and macOS.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use helve_process::ProcessGroup;
use tokio::process::Command;

pub(crate) use tokio::process::{ChildStdin as Input, ChildStdout as Output};

/// Chromium takes its pipe on descriptors 3 and 4.
const WITH_PIPE: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// Where a browser that is not on the PATH may be.
pub(super) fn usual_places() -> Vec<PathBuf> {
    ["Google Chrome", "Chromium"].map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into()).into()
}

/// `spawn` is given the words to start, and a way to prepare their command.
pub(super) fn with_pipe(
    words: Vec<OsString>,
    spawn: impl FnOnce(Vec<OsString>, fn(&mut Command)) -> io::Result<ProcessGroup>,
) -> io::Result<(ProcessGroup, Input, Output)> {
    // It refuses to start with its own sandbox as root.
    let as_root = rustix::process::geteuid().is_root().then(|| "--no-sandbox".into());
    let words = ["/bin/sh", "-c", WITH_PIPE, "sh"].map(OsString::from).into_iter().chain(words).chain(as_root);
    let mut process = spawn(words.collect(), |command| {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
    })?;
    let (input, output) = process.0.stdin().take().zip(process.0.stdout().take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((process, input, output))
}
