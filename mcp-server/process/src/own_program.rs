use std::io;
use std::path::PathBuf;

/// The running binary, for starting it as a helper.
pub fn own_program() -> io::Result<PathBuf> {
    // This name still works once the binary has been replaced by a newer one.
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
