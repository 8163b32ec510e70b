//! The words for how a command stands, and for all that might surprise its caller.

use helve_gate::{Call, CommandReport, Output};
use helve_process::ProcessEnd;
use helve_wording::count;

const MAX_NAMED: usize = 5;
/// The system's and git's words for what a sandbox refuses. They tell of a failure that a pipe's status hides.
const REFUSALS: [&str; 9] = [
    "Could not resolve",
    "EAI_AGAIN",
    "Failed to connect",
    "Network is unreachable",
    "Permission denied",
    "Read-only file system",
    "Temporary failure in name resolution",
    "can only add regular files",
    "unsupported file type",
];

/// `seconds` is its time limit, if that is known.
pub(crate) fn of(report: &CommandReport, seconds: Option<u64>, call: &Call) -> Output {
    let end = report.ending.as_ref().map(|ending| ending.end);
    let status = match end {
        None => "running in the background".to_owned(),
        Some(ProcessEnd::Exited(code)) => format!("exit status {code}"),
        Some(ProcessEnd::Killed(signal)) => format!("ended by signal {signal}"),
        Some(ProcessEnd::TimedOut) => {
            seconds.map_or("timed out".into(), |seconds| format!("timed out after {seconds} s"))
        }
        Some(ProcessEnd::Cancelled) => "stopped".to_owned(),
    };
    let more = match end {
        Some(ProcessEnd::TimedOut) => ", and was ended",
        Some(ProcessEnd::Cancelled) if report.background_id.is_none() => " before it had finished",
        _ => "",
    };
    let output = report.output.trim_end();
    let id = report.background_id.map(|id| format!(" {id}")).unwrap_or_default();
    let silence = if output.is_empty() { " No output." } else { "" };
    let mut lines = vec![format!("[Command{id}: {status}{more}.{silence}]")];
    lines.extend((!output.is_empty()).then(|| output.to_owned()));

    let has_failed = !matches!(end, None | Some(ProcessEnd::Exited(0))) || report.repairs.is_some();
    let mut notes: Vec<String> = report.repairs.iter().cloned().chain(leftovers(report)).collect();
    let seems_blocked =
        report.limits.is_some() && (report.was_blocked || REFUSALS.iter().any(|words| output.contains(words)));
    if (has_failed || seems_blocked) && end != Some(ProcessEnd::Cancelled) {
        notes.extend(report.limits.as_ref().map(|limits| format!("{limits} {}", call.way_out_of_sandbox())));
        notes.extend(unreachable_command(report, call));
    }
    if end == Some(ProcessEnd::TimedOut) {
        let otherwise = if report.was_sandboxed { "If it was not blocked, and" } else { "If it" };
        notes.push(format!(
            "{otherwise} only needs longer, raise timeout_seconds. Start a server with background true."
        ));
    }
    lines.extend((!notes.is_empty()).then(|| format!("[{}]", notes.join(" "))));

    let place = match report.was_sandboxed {
        true if seems_blocked => ", perhaps blocked by the sandbox",
        true => ", sandboxed",
        false => "",
    };
    let events =
        report.repairs.iter().cloned().chain(leftovers(report).map(|_| "What it left running was ended.".into()));
    let summary = std::iter::once(status + place).chain(events).collect::<Vec<_>>().join(". ");
    Output { reports_failure: has_failed, ..Output::new(lines.join("\n"), summary) }
}

fn leftovers(report: &CommandReport) -> Option<String> {
    let mut names = report.ending.as_ref().map(|ending| ending.leftovers.clone()).filter(|names| !names.is_empty())?;
    let processes = count(names.len(), "process", "processes");
    names.sort();
    names.dedup();
    names.truncate(MAX_NAMED);
    Some(format!(
        "It left {processes} running ({}), which Helve has ended. To keep a server, run it with background true and no &.",
        names.join(", ")
    ))
}

/// Inside and outside the sandbox, `localhost` is not the same place.
fn unreachable_command(report: &CommandReport, call: &Call) -> Option<String> {
    let all = call.background_commands().all();
    let other = all.iter().find(|other| other.is_running() && other.is_offline != report.is_offline)?;
    let (side, remedy) = if other.is_offline {
        ("inside", "restart that one with outside_sandbox")
    } else {
        ("outside", "run this one with outside_sandbox")
    };
    Some(format!(
        "Background command {} runs {side} the sandbox's network, so this one cannot reach its ports. If it must, {remedy}.",
        other.about.id
    ))
}
