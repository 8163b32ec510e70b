//! Some work needs a process of its own, with one thread. Helve starts its own binary for it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

/// `main` calls this first. `None` if the process was not started as a helper.
pub fn run_if_helper() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let [name, setting, words @ ..] = arguments.as_slice() else { return None };
    Some(match run(name.to_str()?, setting.to_str()?, words)? {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "helve: {error}");
            ExitCode::FAILURE
        }
    })
}

#[cfg_attr(windows, expect(unused_variables, reason = "Windows needs no helper"))]
fn run(name: &str, setting: &str, words: &[OsString]) -> Option<io::Result<()>> {
    match name {
        #[cfg(unix)]
        crate::report::SUPERVISE => Some(crate::supervisor::run(setting, words)),
        #[cfg(target_os = "linux")]
        crate::network::JOIN => Some(crate::network::join(setting, words)),
        _ => None,
    }
}
