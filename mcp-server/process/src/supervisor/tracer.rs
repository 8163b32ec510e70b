//! Reports the paths that a command changes, so that its work can be told from what the user saves meanwhile.
//!
//! A seccomp filter holds each system call that changes a path until its arguments have been read. The call then goes
//! ahead unchanged. This is evidence and no guard: a program that means to can swap an argument in between.
#![expect(unsafe_code, reason = "no safe crate offers seccomp's notifications without a C library")]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

use helve_workspace::{platform, real_path};
use libc::{c_long, seccomp_notif, sock_filter};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};

use super::saves::Saves;
use crate::report::{Order, Report, Touch};

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`. On other machines every call is foreign, so nothing is traced.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
const WRITING_FLAGS: u32 = (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC).cast_unsigned();
/// It has this number on every machine, and no name in `libc` on some.
const FCHMODAT2: c_long = 452;

/// The index of the argument that is a path. For `At`, the argument before it is the folder that it starts from.
#[derive(Clone, Copy)]
enum Argument {
    At(usize),
    Plain(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    /// It follows a link. Its flags, the argument after the path, say whether it writes.
    Open,
    /// The same, with a pointer to the flags.
    OpenHow,
    /// The same, with no flags.
    Create,
    /// It follows a link.
    Write,
    /// It creates or removes the name itself.
    Name,
    Rename,
}

const CALLS: &[(c_long, Action, &[Argument])] = {
    use Action::{Name, Open, OpenHow, Rename, Write};
    use Argument::{At, Plain};
    &[
        (libc::SYS_openat, Open, &[At(1)]),
        (libc::SYS_openat2, OpenHow, &[At(1)]),
        (libc::SYS_truncate, Write, &[Plain(0)]),
        (libc::SYS_fchmodat, Write, &[At(1)]),
        (FCHMODAT2, Write, &[At(1)]),
        (libc::SYS_mkdirat, Name, &[At(1)]),
        (libc::SYS_mknodat, Name, &[At(1)]),
        (libc::SYS_unlinkat, Name, &[At(1)]),
        (libc::SYS_linkat, Name, &[At(3)]),
        (libc::SYS_symlinkat, Name, &[At(2)]),
        (libc::SYS_renameat2, Rename, &[At(1), At(3)]),
        #[cfg(target_arch = "aarch64")]
        (38, Rename, &[At(1), At(3)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_renameat, Rename, &[At(1), At(3)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_rename, Rename, &[Plain(0), Plain(1)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_open, Open, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_creat, Action::Create, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_chmod, Write, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_mkdir, Name, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_mknod, Name, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_unlink, Name, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_rmdir, Name, &[Plain(0)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_link, Name, &[Plain(1)]),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_symlink, Name, &[Plain(1)]),
    ]
};

/// Traces the calling thread, and all that it starts from now on. It needs Linux 5.19.
pub(super) fn start(order: &Order, report: Arc<dyn Fn(Report) + Send + Sync>) -> io::Result<Arc<Tracer>> {
    let architecture = ARCHITECTURE.filter(|_| !order.traced.is_empty()).ok_or(io::ErrorKind::Unsupported)?;
    let roots = order.traced.iter().map(PathBuf::from).collect();
    let tracer = Arc::new(Tracer { roots, began: SystemTime::now(), saves: Saves::new()?.into(), report });
    let serving = Arc::clone(&tracer);
    // The thread comes first, or it would be traced itself.
    let (sender, listener) = mpsc::channel();
    std::thread::spawn(move || listener.recv().map(|listener| serving.serve(&listener)));
    if order.is_unprivileged {
        rustix::thread::set_no_new_privs(true)?;
    }
    sender.send(install(&mut filter(architecture, order.is_unprivileged))?).map_err(io::Error::other)?;
    Ok(tracer)
}

fn filter(architecture: u32, refuses_io_uring: bool) -> Vec<sock_filter> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF};
    #[expect(clippy::cast_possible_truncation, reason = "the codes are small")]
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_ABS, u32::try_from(offset).unwrap_or_default(), 0, 0);
    let unless_call = |number: c_long, skip| step(BPF_JMP | BPF_JEQ, number.try_into().unwrap_or_default(), 0, skip);
    let [allow, notify] = [SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF].map(|action| step(BPF_RET, action, 0, 0));

    // The offsets are those of `seccomp_data`.
    let mut program = vec![load(4), step(BPF_JMP | BPF_JEQ, architecture, 1, 0), notify, load(0)];
    if refuses_io_uring {
        // Through it a file could be opened unseen. Programs fall back on plain calls.
        let refuse = step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS.cast_unsigned(), 0, 0);
        program.extend([unless_call(libc::SYS_io_uring_setup, 1), refuse]);
    }
    for (number, action, arguments) in CALLS {
        if let (Action::Open, [Argument::At(path) | Argument::Plain(path)]) = (action, arguments) {
            let if_writing = step(BPF_JMP | BPF_JSET, WRITING_FLAGS, 0, 1);
            program.extend([unless_call(*number, 4), load(16 + 8 * (path + 1)), if_writing, notify, allow]);
        } else {
            program.extend([unless_call(*number, 1), notify]);
        }
    }
    program.push(allow);
    program
}

/// Returns the descriptor on which the held calls arrive.
fn install(filter: &mut [sock_filter]) -> io::Result<OwnedFd> {
    let program =
        libc::sock_fprog { len: filter.len().try_into().map_err(io::Error::other)?, filter: filter.as_mut_ptr() };
    // With the second flag, a signal does not interrupt a call that is being read.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: `program` points to its whole filter for the length of the call.
    let result = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) };
    match i32::try_from(result) {
        // SAFETY: The kernel has just opened this descriptor, and nothing else owns it.
        Ok(descriptor @ 0..) => Ok(unsafe { OwnedFd::from_raw_fd(descriptor) }),
        _ => Err(io::Error::last_os_error()),
    }
}

/// `None` if the wait was interrupted, or the caller has gone.
fn receive(listener: &OwnedFd) -> Option<seccomp_notif> {
    // SAFETY: All zeroes is a valid `seccomp_notif`, and this request only fills one in.
    unsafe {
        let mut call: seccomp_notif = std::mem::zeroed();
        (libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0).then_some(call)
    }
}

fn release(listener: &OwnedFd, call: &seccomp_notif) {
    let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE.try_into().unwrap_or_default();
    let mut response = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags };
    // SAFETY: This request only reads the response. It fails if the caller has gone, which needs no handling.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
}

pub(super) struct Tracer {
    roots: Vec<PathBuf>,
    began: SystemTime,
    saves: Mutex<Saves>,
    report: Arc<dyn Fn(Report) + Send + Sync>,
}

impl Tracer {
    pub(super) fn report_saves(&self) {
        self.saves.lock().report(&*self.report);
    }

    fn serve(&self, listener: &OwnedFd) {
        let report = &*self.report;
        let events = Arc::clone(&self.saves.lock().events);
        let mut is_lost = false;
        loop {
            let mut sources = [listener, &*events].map(|source| PollFd::new(source, PollFlags::IN));
            let has_call = poll(&mut sources, None).is_ok() && !sources[0].revents().is_empty();
            self.report_saves();
            let Some(call) = has_call.then(|| receive(listener)).flatten() else { continue };
            match self.touches(&call) {
                Ok(touches) => touches.into_iter().map(Report::Touched).for_each(report),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && !is_lost => {
                    is_lost = true;
                    report(Report::TraceLost);
                }
                // The call will fail too, or its process has gone.
                Err(_) => {}
            }
            release(listener, &call);
        }
    }

    fn touches(&self, call: &seccomp_notif) -> io::Result<Vec<Touch>> {
        let known = CALLS.iter().find(|(number, ..)| *number == c_long::from(call.data.nr));
        let (_, action, arguments) =
            known.filter(|_| Some(call.data.arch) == ARCHITECTURE).ok_or(io::ErrorKind::PermissionDenied)?;
        let memory = File::open(format!("/proc/{}/mem", call.pid))?;
        if *action == Action::OpenHow {
            let mut flags = [0; 4];
            memory.read_exact_at(&mut flags, call.data.args[2])?;
            if u32::from_ne_bytes(flags) & WRITING_FLAGS == 0 {
                return Ok(Vec::new());
            }
        }
        let mut touches = Vec::new();
        let mut source = None;
        for argument in *arguments {
            let given = path_in(call, *argument, &memory)?;
            if is_through_process(&given) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            let path = match (action, given.parent().zip(given.file_name())) {
                (Action::Name | Action::Rename, Some((folder, name))) => real_path(folder).join(name),
                _ => real_path(&given),
            };
            if self.roots.iter().any(|root| path.starts_with(root)) {
                if matches!(action, Action::Open | Action::OpenHow | Action::Create) || source.is_some() {
                    self.saves.lock().expect(&path, source.as_deref());
                }
                let file = path.symlink_metadata().ok().filter(|found| !found.is_dir());
                touches.push(Touch {
                    was_changed: file.and_then(|file| platform::changed_at(&file)) > Some(self.began),
                    path: path.to_string_lossy().as_ref().into(),
                    time: SystemTime::now(),
                    is_rename: *action == Action::Rename,
                });
            }
            source = Some(path);
        }
        Ok(touches)
    }
}

/// Whether it leads through a process's descriptor or folder, which means something else to the tracer.
fn is_through_process(path: &Path) -> bool {
    let names: Vec<_> = path.iter().skip(1).map(OsStr::to_str).map(Option::unwrap_or_default).collect();
    matches!(names[..], ["dev", "fd", _, _, ..] | ["proc", _, "fd", _, _, ..] | ["proc", _, "cwd" | "root", _, ..])
}

/// Absolute, with its links not yet followed.
fn path_in(call: &seccomp_notif, argument: Argument, memory: &File) -> io::Result<PathBuf> {
    let (Argument::At(index) | Argument::Plain(index)) = argument;
    let mut bytes = [0; 4096];
    let length = memory.read_at(&mut bytes, call.data.args[index])?;
    let given = Path::new(OsStr::from_bytes(bytes[..length].split(|byte| *byte == 0).next().unwrap_or_default()));
    #[expect(clippy::cast_possible_truncation, reason = "a descriptor has 32 bits")]
    let folder = match argument {
        _ if given.is_absolute() => return Ok(given.to_owned()),
        Argument::At(_) => call.data.args[index - 1] as i32,
        Argument::Plain(_) => libc::AT_FDCWD,
    };
    let link = if folder == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") };
    Ok(fs::read_link(format!("/proc/{}/{link}", call.pid))?.join(given))
}
