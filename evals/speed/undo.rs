//! Times what undo adds to a command in a repository of 100,000 files, beside `git status`. Its argument is the binary.
#![expect(clippy::print_stdout, reason = "the figures are its output")]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FILES: usize = 100_000;
const ROUNDS: usize = 15;
/// It changes a file, so that both snapshots are taken.
const CALL: &str = r#"{"command": "date +%N > changed.txt"}"#;

fn main() -> Result<()> {
    let helve = fs::canonicalize(std::env::args().nth(1).ok_or("name the helve binary")?)?;
    let [large, empty, home] = [tempfile::tempdir()?, tempfile::tempdir()?, tempfile::tempdir()?];
    for file in 0..FILES {
        let folder = large.path().join(format!("packages/pkg{}/mod{}", file / 2000, file / 20 % 100));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file_{file}.ts")), format!("export const value = {file};\n").repeat(40))?;
    }
    fs::write(large.path().join(".gitignore"), "node_modules/\n*.log\n/dist\n")?;
    let commit =
        "git init -q && git add . && git -c gc.auto=0 -c user.name=A -c user.email=a@example.org commit -qm All";
    time(Command::new("sh").args(["-c", commit]), large.path())?;

    // With no sandbox, nothing else in a command depends on the number of files.
    fs::write(home.path().join("config.jsonc"), r#"{"sandbox": {"mode": "off"}}"#)?;
    let mut call = Command::new(helve);
    call.args(["tools", "call", "run_command", CALL, "--allow", "commands"]).env("HELVE_HOME", home.path());
    println!("The first command: {:.0?}", time(&mut call, large.path())?);
    let status = median(Command::new("git").arg("status"), large.path())?;
    let added = median(&mut call, large.path())?.saturating_sub(median(&mut call, empty.path())?);
    println!("git status: {status:.0?}");
    println!("Added to a later command: {added:.0?}, or {:.2} times that", added.div_duration_f64(status));
    fs::remove_file(home.path().join("config.jsonc"))?;
    println!("A whole command in the sandbox: {:.0?}", median(&mut call, large.path())?);
    Ok(())
}

fn median(command: &mut Command, folder: &Path) -> Result<Duration> {
    let mut times = (0..ROUNDS).map(|_| time(command, folder)).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[ROUNDS / 2])
}

fn time(command: &mut Command, folder: &Path) -> Result<Duration> {
    let start = Instant::now();
    let status =
        command.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    if status.success() { Ok(start.elapsed()) } else { Err(format!("{command:?} failed").into()) }
}
