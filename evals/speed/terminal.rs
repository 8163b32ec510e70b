//! Measures the terminal UI on Linux: the time from its start to its first frame, and the CPU that it uses while idle.
//!
//! Usage: `cargo run --example terminal -- HELVE`
#![cfg_attr(target_os = "linux", expect(clippy::print_stdout, reason = "the figures are its output"))]

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[cfg(target_os = "linux")]
fn main() -> Result<()> {
    use std::io::Read;
    use std::time::{Duration, Instant};

    const STARTS: usize = 41;
    const IDLE_TIME: Duration = Duration::from_secs(5);

    let helve = std::fs::canonicalize(std::env::args().nth(1).ok_or("Give the path of the helve binary.")?)?;
    let folder = tempfile::tempdir()?;
    let model = helve_evals::ScriptedModel::start([""; 0]);
    let mut times = Vec::new();
    for start in 1..=STARTS {
        let (mut pty, pts) = pty_process::blocking::open()?;
        pty.resize(pty_process::Size::new(50, 200))?;
        let command =
            pty_process::blocking::Command::new(&helve).args(["--base-url", &model.base_url(), "--model", "m"]);
        let command = command.current_dir(&folder).env("HELVE_HOME", folder.path().join("home")).env("TERM", "xterm");
        let started = Instant::now();
        let mut child = command.spawn(pts)?;
        let mut output = Vec::new();
        let mut buffer = [0; 8192];
        // The agent's name is on the last line.
        while !String::from_utf8_lossy(&output).contains(" build ") {
            let length = pty.read(&mut buffer)?;
            output.extend(&buffer[..length]);
        }
        times.push(started.elapsed());
        if start == STARTS {
            std::thread::spawn(move || std::io::copy(&mut pty, &mut std::io::sink()));
            std::thread::sleep(Duration::from_secs(1));
            let before = cpu_nanoseconds(child.id())?;
            std::thread::sleep(IDLE_TIME);
            println!("CPU in {IDLE_TIME:?} of idling: {} ns", cpu_nanoseconds(child.id())?.saturating_sub(before));
        }
        child.kill()?;
        child.wait()?;
    }
    times.sort();
    println!("First frame, of {STARTS} starts: median {:.1?}, slowest {:.1?}", times[STARTS / 2], times[STARTS - 1]);
    Ok(())
}

/// The total over all its threads.
#[cfg(target_os = "linux")]
fn cpu_nanoseconds(process: u32) -> Result<u64> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(figures.split(' ').next().unwrap_or_default().parse::<u64>()?)
    };
    std::fs::read_dir(format!("/proc/{process}/task"))?.map(of_thread).sum()
}

#[cfg(not(target_os = "linux"))]
fn main() -> Result<()> {
    Err("This benchmark reads /proc, so it needs Linux.".into())
}
