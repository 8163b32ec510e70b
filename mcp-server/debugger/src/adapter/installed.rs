//! Finding the debuggers on this machine, and saying how to get the others.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use helve_process::find_program;
use serde_json::json;

use crate::python::own_python;

pub(super) const GET_DEBUGPY: &str = "Install debugpy with: python3 -m pip install debugpy";
pub(super) const GET_LLDB: &str = "Install lldb-dap with: apt install lldb (on macOS: xcode-select --install)";
pub(super) const GET_DELVE: &str = "Install Delve with: go install github.com/go-delve/delve/cmd/dlv@latest";
pub(super) const GET_NODE: &str = "Install Node.js with: apt install nodejs (on macOS: brew install node)";

pub(super) fn pythons(project: Option<&Path>) -> Vec<PathBuf> {
    project.and_then(own_python).into_iter().chain(["python3", "python"].into_iter().filter_map(find_program)).collect()
}

pub(super) fn delve() -> Option<PathBuf> {
    find_program("dlv").or_else(|| Some(std::env::home_dir()?.join("go/bin/dlv")).filter(|delve| delve.is_file()))
}

/// Debian and Ubuntu put the version in its name, and macOS keeps it off the PATH.
pub(super) fn lldb() -> Option<PathBuf> {
    let versions =
        (14..=30).rev().flat_map(|version| [format!("lldb-dap-{version}"), format!("lldb-vscode-{version}")]);
    let apple = Path::new("/Library/Developer/CommandLineTools/usr/bin/lldb-dap");
    let found = std::iter::once("lldb-dap".to_owned()).chain(versions).find_map(|name| find_program(&name));
    found.or_else(|| apple.is_file().then(|| apple.to_owned()))
}

/// The LLDB commands that make `String` and `Vec` readable. `rustc` runs outside the project, whose files could choose
/// the toolchain.
pub(super) fn rust_formatters() -> Option<[String; 2]> {
    let mut rustc = Command::new(find_program("rustc")?);
    let printed = rustc.args(["--print", "sysroot"]).current_dir("/").stdin(Stdio::null()).output().ok()?;
    let folder = Path::new(String::from_utf8(printed.stdout).ok()?.trim()).join("lib/rustlib/etc");
    let [script, commands] = ["lldb_lookup.py", "lldb_commands"].map(|name| json!(folder.join(name).to_string_lossy()));
    folder.is_dir().then(|| [format!("command script import {script}"), format!("command source -s 1 {commands}")])
}

/// For each language, its debugger or how to get one.
pub fn survey() -> [(&'static str, Result<PathBuf, &'static str>); 4] {
    let has_debugpy = |python: &PathBuf| {
        let import = Command::new(python).args(["-c", "import debugpy"]).current_dir("/").output();
        import.is_ok_and(|output| output.status.success())
    };
    let python = pythons(None).into_iter().find(has_debugpy).or_else(|| find_program("debugpy-adapter"));
    [
        ("Python", python.ok_or(GET_DEBUGPY)),
        ("C, C++ and Rust", lldb().ok_or(GET_LLDB)),
        ("Go", delve().ok_or(GET_DELVE)),
        ("JavaScript", find_program("node").ok_or(GET_NODE)),
    ]
}
