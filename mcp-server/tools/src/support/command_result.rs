//! The words for how a command stands, and for all that might surprise its caller.

use helve_gate::{Call, CommandReport, Output};
use helve_process::ProcessEnd;
use helve_wording::count;

const MAX_NAMED: usize = 5;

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
    if has_failed && end != Some(ProcessEnd::Cancelled) {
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

    let place = if report.was_sandboxed { ", sandboxed" } else { "" };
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
    let running = call.background_commands().running();
    let other = running.iter().find(|other| other.is_sandboxed != report.was_sandboxed)?;
    let side = if other.is_sandboxed { "inside" } else { "outside" };
    (!call.policy().sandbox.network).then(|| {
        format!("Background command {} runs {side} the sandbox, so this one cannot reach its ports.", other.id)
    })
}
