//! Landlock for files, and seccomp for sockets. Both apply to a thread and its children, so each command is started
//! from a new thread.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::{Access, Sandbox};

/// The first version that can stop a file from being truncated (Linux 6.2).
const VERSION: ABI = ABI::V3;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/shm"];

type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) fn is_supported() -> bool {
    ruleset().is_ok() && socket_filter(false).is_ok()
}

pub(super) fn confined<T: Send>(sandbox: &Sandbox, spawn: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    let runtime = tokio::runtime::Handle::current();
    let work = || {
        let _entered = runtime.enter();
        restrict_this_thread(sandbox).map_err(io::Error::other)?;
        spawn()
    };
    std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn ruleset() -> Result<RulesetCreated, Failure> {
    let files = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(VERSION))?;
    Ok(files.set_compatibility(CompatLevel::BestEffort).scope(Scope::Signal)?.create()?)
}

fn restrict_this_thread(sandbox: &Sandbox) -> Result<(), Failure> {
    let listed = |wanted: &[Access]| -> Vec<&Path> {
        sandbox.paths.iter().filter(|(_, access)| wanted.contains(access)).map(|(path, _)| path.as_path()).collect()
    };
    let mut rules = ruleset()?;
    grant(&mut rules, Path::new("/"), AccessFs::from_read(VERSION), &listed(&[Access::Hidden]))?;
    let writable = listed(&[Access::Write]);
    let mut unwritable = listed(&[Access::Hidden, Access::Read]);
    unwritable.retain(|path| !writable.contains(path));
    for path in writable.into_iter().chain(DEVICES.map(Path::new)).chain([sandbox.scratch.path()]) {
        grant(&mut rules, path, AccessFs::from_all(VERSION), &unwritable)?;
    }
    rules.restrict_self()?;
    // With root's capabilities, a command could read Helve's own environment in `/proc`.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(seccompiler::apply_filter(&socket_filter(sandbox.has_network())?)?)
}

/// Landlock can only grant. To leave a path out, each of its neighbours on the way down is granted instead.
fn grant(rules: &mut RulesetCreated, path: &Path, rights: BitFlags<AccessFs>, except: &[&Path]) -> Result<(), Failure> {
    if except.contains(&path) || path.is_symlink() {
        return Ok(());
    }
    let is_split = except.iter().any(|below| below.starts_with(path));
    if let Ok(handle) = PathFd::new(path) {
        let rights = match (is_split, path.is_dir()) {
            (true, _) => AccessFs::ReadDir.into(),
            (_, true) => rights,
            _ => rights & AccessFs::from_file(VERSION),
        };
        rules.add_rule(PathBeneath::new(handle, rights))?;
    }
    if is_split {
        for child in fs::read_dir(path).into_iter().flatten().flatten() {
            grant(rules, &child.path(), rights, except)?;
        }
    }
    Ok(())
}

/// Unix sockets are always closed: they lead to Docker, D-Bus and the keychain. `io_uring` could open one unseen.
fn socket_filter(has_network: bool) -> Result<BpfProgram, Failure> {
    let is_unix = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_UNIX.try_into()?)?;
    let sockets = if has_network { vec![SeccompRule::new(vec![is_unix])?] } else { Vec::new() };
    let refused = BTreeMap::from([(libc::SYS_socket, sockets), (libc::SYS_io_uring_setup, Vec::new())]);
    let refusal = SeccompAction::Errno(libc::EPERM.try_into()?);
    Ok(SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()?)
}
