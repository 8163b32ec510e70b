//! Asking git a question, without running anything that a repository's settings name.

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::find_program;

/// With these, git fetches nothing and writes no index.
pub const QUIET_GIT: [(&str, &str); 3] =
    [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")];

/// Its output, or `None` if it fails. Use only subcommands that read no working file, as that would run filters.
pub fn ask_git(folder: &Path, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Option<Vec<u8>> {
    let mut command = Command::new(find_program("git")?);
    command.current_dir(folder).envs(QUIET_GIT).args(["-c", "core.fsmonitor="]).args(arguments);
    let mut git = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let mut stdin = git.stdin.take()?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        git.wait_with_output()
    });
    output.ok().filter(|output| output.status.success()).map(|output| output.stdout)
}
