//! Finds and ends all that a supervisor's command has started.

use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// A child that is about to exit by itself, such as the reader of a process substitution, is no leftover.
const SETTLING_TIME: Duration = Duration::from_millis(100);
/// Time to remove lock files and to stop containers.
const TERMINATING_TIME: Duration = Duration::from_millis(700);
/// A process of another user, or one stuck in the kernel, is given up after this.
const KILLING_TIME: Duration = Duration::from_secs(1);

/// The names of the processes that the command has left running.
pub(super) fn leftovers() -> Vec<String> {
    if have_gone_within(SETTLING_TIME) {
        return Vec::new();
    }
    // The sandbox's own first process waits for the others.
    list().into_iter().map(|(_, name)| name).filter(|name| name != "bwrap").collect()
}

pub(super) fn end_all() {
    if have_gone_within(Duration::ZERO) {
        return;
    }
    signal_all(Signal::TERM);
    let mut have_gone = have_gone_within(TERMINATING_TIME);
    let deadline = Instant::now() + KILLING_TIME;
    // Again and again, since any of them may have forked just before.
    while !have_gone && Instant::now() < deadline {
        signal_all(Signal::KILL);
        have_gone = have_gone_within(Duration::from_millis(10));
    }
}

fn signal_all(signal: Signal) {
    for (id, _) in list() {
        let _ = kill_process(id, signal);
    }
}

fn have_gone_within(time: Duration) -> bool {
    let deadline = Instant::now() + time;
    loop {
        let is_childless = match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => continue,
            waited => waited.is_err(),
        };
        // Only on Linux do orphans become the supervisor's children.
        if is_childless && (cfg!(target_os = "linux") || list().is_empty()) {
            return true;
        } else if Instant::now() >= deadline {
            return false;
        }
        sleep(Duration::from_millis(1));
    }
}

/// The living processes below this one or in its session, each with its name.
fn list() -> Vec<(Pid, String)> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let own = sysinfo::Pid::from_u32(std::process::id());
    let is_descendant = |process: &&Process| {
        let line = std::iter::successors(Some(*process), |process| system.process(process.parent()?));
        // The list is not read at one instant, so a reused id could make a circle.
        let mut line = line.take(system.processes().len());
        process.pid() != own && line.any(|process| process.session_id() == Some(own))
    };
    let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    let describe = |process: &Process| {
        Some((Pid::from_raw(process.pid().as_u32().cast_signed())?, process.name().display().to_string()))
    };
    living.filter(is_descendant).filter_map(describe).collect()
}
