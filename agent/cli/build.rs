//! Lays the code that every run needs side by side. The kernel maps a program in large blocks, so that code, left
//! scattered, makes most of the binary resident.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    let variable = |name| env::var(name).unwrap_or_default();
    let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join("hot-code.ld");
    let argument = format!("-T{}", script.display());
    println!("cargo::rerun-if-changed=hot-code.ld");
    if variable("CARGO_CFG_TARGET_OS") == "linux" && variable("PROFILE") == "release" && linker_takes(&argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Not every linker reads such a script, and Helve works as well without.
fn linker_takes(argument: &str) -> bool {
    let variable = |name| env::var(name).unwrap_or_default();
    let source = Path::new(&variable("OUT_DIR")).join("trial.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--out-dir", &variable("OUT_DIR"), "--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    std::fs::write(&source, "fn main() {}").and_then(|()| rustc.output()).is_ok_and(|trial| trial.status.success())
}
