//! The browser's pipe on Windows. The Unix module says what each name is for.

use std::ffi::OsString;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use helve_process::ProcessGroup;
use tokio::process::Command;
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

pub(crate) use tokio::fs::{File as Input, File as Output};

pub(super) fn usual_places() -> Vec<PathBuf> {
    let folders = ["ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA"].map(std::env::var_os);
    let in_each = |program| folders.iter().flatten().map(move |folder| Path::new(folder).join(program));
    [r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe"]
        .into_iter()
        .flat_map(in_each)
        .collect()
}

pub(super) fn with_pipe(
    mut words: Vec<OsString>,
    spawn: impl FnOnce(Vec<OsString>, fn(&mut Command)) -> io::Result<ProcessGroup>,
) -> io::Result<(ProcessGroup, Input, Output)> {
    let ((it_reads, input), (output, it_writes)) = (io::pipe()?, io::pipe()?);
    words.push(
        format!("--remote-debugging-io-pipes={},{}", make_inheritable(&it_reads)?, make_inheritable(&it_writes)?)
            .into(),
    );
    let process = spawn(words, |command| {
        command.stdout(Stdio::null());
    })?;
    let file = |end: OwnedHandle| tokio::fs::File::from_std(end.into());
    Ok((process, file(input.into()), file(output.into())))
}

/// Lets a child inherit `end`, and gives the number by which it will know it.
#[expect(unsafe_code, reason = "the standard library passes on no handles but the standard three")]
fn make_inheritable(end: &impl AsRawHandle) -> io::Result<usize> {
    // SAFETY: the handle stays open while `end` is borrowed, and only a flag on it changes.
    match unsafe { SetHandleInformation(end.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(end.as_raw_handle().addr()),
    }
}
