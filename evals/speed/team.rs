//! Measures Ultra on Linux: one worker, and ten independent ones, against a service with a fixed latency.
//!
//! Usage: `cargo run --example team -- HELVE [LATENCY_MS]`
#![expect(clippy::print_stdout, reason = "the figures are its output")]

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use helve_evals::{Reply, ScriptedModel};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// A request's arrival time, and the peak memory until then.
type Mark = OnceLock<(Instant, u64)>;

const RUNS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Figures {
    /// From the coordinator's last request to the reviewer's first, less that request: all work, checks and
    /// integration.
    team: Duration,
    whole: Duration,
    peak_kib: u64,
}

fn main() -> Result<()> {
    let helve = std::fs::canonicalize(std::env::args().nth(1).ok_or("Give the path of the helve binary.")?)?;
    let latency = Duration::from_millis(std::env::args().nth(2).map_or(Ok(1000), |given| given.parse())?);
    let mut medians = Vec::new();
    for workers in [1, 10] {
        let mut runs = (0..RUNS).map(|_| run(&helve, workers, latency)).collect::<Result<Vec<_>>>()?;
        runs.sort();
        let Figures { team, whole, .. } = runs[RUNS / 2];
        let peak = runs.iter().map(|run| run.peak_kib).max().unwrap_or_default();
        println!(
            "{workers:2} workers: the team's part {team:.2?}, the whole run {whole:.2?}, peak {} MiB",
            peak.div_ceil(1024)
        );
        medians.push((team, whole));
    }
    let ratios = (medians[1].0.div_duration_f64(medians[0].0), medians[1].1.div_duration_f64(medians[0].1));
    println!("Ten to one, at {latency:?} a request: the team's part {:.2}, the whole run {:.2}", ratios.0, ratios.1);
    Ok(())
}

fn call(tool: &str, arguments: &Value) -> String {
    format!("<{tool}>{arguments}</{tool}>\n")
}

/// Each worker reads a file, writes one and answers, and has one check.
fn run(helve: &Path, workers: usize, latency: Duration) -> Result<Figures> {
    let (marks, process): (Arc<[Mark; 3]>, Arc<OnceLock<u32>>) = Default::default();
    let marking = |index: usize, text: String| {
        let marks = Arc::clone(&marks);
        let process = Arc::clone(&process);
        Reply::text(text).on_request(move || {
            _ = marks[index].set((Instant::now(), process.get().and_then(|id| peak_kib(*id)).unwrap_or_default()));
        })
    };
    let read = call("read_file", &json!({ "path": "README.md" }));
    let component = |n| json!({ "id": format!("c{n}"), "task": "Write it.", "scope": [format!("{n}.sh")], "checks": [format!("sh {n}.sh")] });
    let plan = call(
        "set_plan",
        &json!({ "brief": "Scripts.", "components": (0..workers).map(component).collect::<Vec<_>>() }),
    );
    let look = call("read_file", &json!({ "path": "0.sh" }));
    let review = call("submit_review", &json!({ "summary": "Good.", "findings": [] }));
    let mut model = ScriptedModel::start([plan.into(), marking(0, "Planned.".into())])
        .and_for("You review work", [marking(1, look), review.into(), marking(2, "Reviewed.".into())])
        .with_latency(latency);
    for n in 0..workers {
        let write = call("write_file", &json!({ "path": format!("{n}.sh"), "content": format!("echo {n}\n") }));
        model = model.and_for(&format!("worker of c{n}:"), [read.clone(), write, "Written.".to_owned()]);
    }

    let project = tempfile::tempdir()?;
    let home = tempfile::tempdir()?;
    std::fs::write(project.path().join("README.md"), "Scripts.\n")?;
    let settings = json!({ "providers": [{ "name": "slow", "baseUrl": model.base_url(), "maxConcurrent": 10 }] });
    std::fs::write(home.path().join("config.jsonc"), settings.to_string())?;
    let mut command = Command::new(helve);
    command.args(["run", "Write the scripts", "--model", "m", "--effort", "ultra", "--allow", "writes,commands"]);
    command
        .current_dir(&project)
        .env("HELVE_HOME", home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let started = Instant::now();
    let child = command.spawn()?;
    let _ = process.set(child.id());
    let output = child.wait_with_output()?;
    let (true, [Some(planned), Some(reviewing), Some(last)]) =
        (output.status.success(), marks.each_ref().map(OnceLock::get))
    else {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    };
    Ok(Figures { team: (reviewing.0 - planned.0).saturating_sub(latency), whole: started.elapsed(), peak_kib: last.1 })
}

fn peak_kib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
