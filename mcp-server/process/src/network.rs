//! The network that this process's sandboxed commands share. It has only a loopback, of its own.
//!
//! An idle process under bubblewrap keeps the namespace alive. A command joins it on its way into the sandbox.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::own_program;

/// The argument that makes Helve's binary join the network, and then run a program or listen.
pub(crate) const JOIN: &str = "--join-network";

static CURRENT: Mutex<Option<Arc<PrivateNetwork>>> = Mutex::new(None);

#[derive(Debug)]
pub struct PrivateNetwork {
    /// It ends when its stdin closes, and so with Helve.
    keeper: Mutex<Child>,
    /// The id of the process inside.
    member: u32,
}

impl Drop for PrivateNetwork {
    fn drop(&mut self) {
        // This closes its stdin first, which ends it.
        let _ = self.keeper.get_mut().wait();
    }
}

impl PrivateNetwork {
    /// `None` until a command has needed it.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.lock().clone().filter(|network| network.is_alive())
    }

    /// Fails where a namespace cannot be joined, as with a setuid bubblewrap.
    pub(crate) fn get_or_start(bubblewrap: &Path) -> io::Result<Arc<Self>> {
        let mut current = CURRENT.lock();
        if let Some(network) = current.as_ref().filter(|network| network.is_alive()) {
            return Ok(Arc::clone(network));
        }
        let mut command = Command::new(bubblewrap);
        command.args(["--dev-bind", "/", "/", "--unshare-net", "/bin/sh", "-c", "echo $$; read -r _"]);
        // Its own group keeps it from the terminal's signals.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.env_clear().current_dir("/").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut network = Self { keeper: command.spawn()?.into(), member: 0 };
        let mut member = String::new();
        BufReader::new(network.keeper.get_mut().stdout.take().ok_or(io::ErrorKind::BrokenPipe)?)
            .read_line(&mut member)?;
        network.member = member.trim().parse().map_err(io::Error::other)?;
        network.listen()?;
        Ok(Arc::clone(current.insert(Arc::new(network))))
    }

    fn is_alive(&self) -> bool {
        matches!(self.keeper.lock().try_wait(), Ok(None))
    }

    /// What to put before a program, for it to run in this network.
    pub fn wrapper(&self) -> io::Result<Vec<OsString>> {
        Ok(vec![own_program()?.into(), JOIN.into(), self.member.to_string().into()])
    }

    /// Whether a server in it listens on this port.
    pub fn has_server_on(&self, port: u16) -> bool {
        let suffix = format!(":{port:04X}");
        let listens = |row: &str| {
            let columns: Vec<&str> = row.split_whitespace().collect();
            matches!(columns[..], [_, local, _, "0A", ..] if local.ends_with(&suffix))
        };
        let tables = ["tcp", "tcp6"].map(|table| std::fs::read_to_string(format!("/proc/{}/net/{table}", self.member)));
        tables.iter().flatten().any(|table| table.lines().any(listens))
    }

    /// A free port on its loopback, served from outside. A socket stays in the network where it was made.
    #[cfg(target_os = "linux")]
    pub fn listen(&self) -> io::Result<TcpListener> {
        use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

        let (socket, theirs) = std::os::unix::net::UnixStream::pair()?;
        let mut helper = Command::new(own_program()?);
        helper.args([JOIN, &self.member.to_string()]).stdin(std::os::fd::OwnedFd::from(theirs));
        helper.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
        let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut received = RecvAncillaryBuffer::new(&mut space);
        let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
        recvmsg(&socket, &mut [io::IoSliceMut::new(&mut [0])], &mut received, flags)?;
        match received.drain().next() {
            Some(RecvAncillaryMessage::ScmRights(mut sockets)) => sockets.next().map(TcpListener::from),
            _ => None,
        }
        .ok_or_else(|| io::ErrorKind::BrokenPipe.into())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn listen(&self) -> io::Result<TcpListener> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// The helper's side. With no `words` to run, it sends a listening socket through its stdin.
#[cfg(target_os = "linux")]
pub(crate) fn join(member: &str, words: &[OsString]) -> io::Result<()> {
    use std::fs;
    use std::os::fd::AsFd;
    use std::os::unix::process::CommandExt;

    use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

    // Only inside the user namespace that owns a network may one join it. Root needs none.
    for kind in ["user", "net"] {
        let namespace = format!("/proc/{member}/ns/{kind}");
        if fs::read_link(&namespace)? != fs::read_link(format!("/proc/self/ns/{kind}"))? {
            rustix::thread::move_into_link_name_space(fs::File::open(namespace)?.as_fd(), None)?;
        }
    }
    if let Some((program, arguments)) = words.split_first() {
        return Err(Command::new(program).args(arguments).exec());
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let sockets = [listener.as_fd()];
    let mut space = [std::mem::MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut sent = SendAncillaryBuffer::new(&mut space);
    sent.push(SendAncillaryMessage::ScmRights(&sockets));
    sendmsg(io::stdin(), &[io::IoSlice::new(&[0])], &mut sent, SendFlags::empty())?;
    Ok(())
}
