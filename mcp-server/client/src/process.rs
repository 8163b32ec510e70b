//! The process of a server that talks on stdio.

use std::collections::BTreeMap;
use std::path::Path;
use std::pin::Pin;
use std::process::Stdio;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use helve_process::{Clipped, ProcessGroup, Reaper, find_program, platform};
use parking_lot::Mutex;
use tokio::io::{self, AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::process::{ChildStderr, ChildStdin};
use tokio_util::io::InspectReader;

use crate::error::ServerError;
use crate::{Entry, Observer};

/// The variables that a program needs to run, and to reach the network from behind a proxy.
const PASSED_VARIABLES: &str = "APPDATA COMSPEC HOME LANG LC_ALL LOCALAPPDATA LOGNAME PATH PATHEXT SHELL SYSTEMROOT \
    TEMP TERM TMP TMPDIR USER USERNAME USERPROFILE ALL_PROXY HTTP_PROXY HTTPS_PROXY NO_PROXY all_proxy http_proxy \
    https_proxy no_proxy CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS NODE_USE_ENV_PROXY NODE_USE_SYSTEM_CA \
    PIP_CERT REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE UV_NATIVE_TLS BUNDLE_SSL_CA_CERT CARGO_HTTP_CAINFO \
    NPM_CONFIG_CAFILE npm_config_cafile";
const KEPT_STDERR_BYTES: usize = 1500;
const TIME_AFTER_CLOSING: Duration = Duration::from_secs(2);
const TIME_AFTER_SIGNAL: Duration = Duration::from_secs(1);
/// In a message about a server that has failed, its latest output follows this.
pub const BEFORE_STDERR: &str = ", and printed:";

static ENDING: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

pub(crate) type Pipes = (Box<dyn AsyncRead + Send + Unpin>, Input);

/// Dropping it kills the process.
struct Child {
    group: ProcessGroup,
    _reaper: Option<Reaper>,
}

/// Dropping it ends the process. The wait for that is on another thread, since a stuck server takes seconds.
pub(crate) struct Process {
    child: Option<Child>,
    stdin: Input,
    stderr: Arc<Mutex<Clipped>>,
    /// Once it has answered, it may have something to save.
    pub(crate) has_served: bool,
}

/// The server's stdin, which can be closed while the transport still holds it.
#[derive(Clone)]
pub(crate) struct Input(Arc<Mutex<Option<ChildStdin>>>);

impl Process {
    /// `entry` has its variables filled in.
    pub(crate) fn start(
        entry: &Entry,
        workspace: &Path,
        observer: Option<&Arc<Observer>>,
    ) -> Result<(Self, Pipes), ServerError> {
        let name = entry.command.clone().unwrap_or_default();
        let unstartable =
            |problem: &dyn std::fmt::Display| ServerError::Unusable(format!("{name} cannot be started: {problem}"));
        let folder = workspace.join(entry.cwd.as_deref().unwrap_or_default());
        if !folder.is_dir() {
            return Err(unstartable(&format!("its `cwd`, {}, is not a folder", folder.display())));
        }
        // A bare name is never looked for in the workspace.
        let program = if name.contains(['/', '\\']) { Some(folder.join(&name)) } else { find_program(&name) };
        let mut command = tokio::process::Command::new(program.ok_or_else(|| unstartable(&"it is not on the PATH"))?);
        let passed = PASSED_VARIABLES.split(' ').filter_map(|name| Some((name.to_owned(), std::env::var_os(name)?)));
        let own = entry.env.iter().map(|(name, value)| (name.clone(), value.into()));
        let mut variables: BTreeMap<_, _> = passed.chain(own).collect();
        observer.inspect(|observer| (observer.prepare)(&mut variables));
        command.args(&entry.args).current_dir(folder).env_clear().envs(variables);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut group = ProcessGroup::spawn(command).map_err(|error| unstartable(&error))?;
        let mut reaper = Reaper::start().ok();
        if let (Some(reaper), Some(id)) = (&mut reaper, group.0.id()) {
            reaper.add(id);
        }
        let stdout = group.0.stdout().take().ok_or_else(|| unstartable(&"it has no pipes"))?;
        let watching = observer.cloned();
        let stdout = InspectReader::new(stdout, move |bytes| watching.iter().for_each(|own| own.see_stdout(bytes)));
        let stdin = Input(Arc::new(Mutex::new(group.0.stdin().take())));
        let stderr = Arc::new(Mutex::new(Clipped::keeping(KEPT_STDERR_BYTES)));
        tokio::spawn(drain(group.0.stderr().take(), Arc::clone(&stderr), observer.cloned()));
        Ok((
            Self { child: Some(Child { group, _reaper: reaper }), stdin: stdin.clone(), stderr, has_served: false },
            (Box::new(stdout), stdin),
        ))
    }

    /// As the end of a sentence.
    pub(crate) async fn last_words(&self) -> String {
        // They may still be on their way.
        tokio::time::sleep(Duration::from_millis(50)).await;
        let text = std::mem::take(&mut *self.stderr.lock()).into_text();
        if text.trim().is_empty() { String::new() } else { format!("{BEFORE_STDERR}\n{}\n", text.trim()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stdin.0.lock().take();
        if let Some(child) = self.child.take().filter(|_| self.has_served) {
            let mut ending = ENDING.lock();
            ending.retain(|thread| !thread.is_finished());
            ending.extend(thread::Builder::new().spawn(move || child.end()));
        }
    }
}

impl Child {
    /// As the protocol has it: its input has been closed, then it gets a signal, and only then is it killed.
    fn end(mut self) {
        if !self.ends_within(TIME_AFTER_CLOSING) {
            platform::terminate(&*self.group.0);
            self.ends_within(TIME_AFTER_SIGNAL);
        }
    }

    fn ends_within(&mut self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        while matches!(self.group.0.try_wait(), Ok(None)) {
            if Instant::now() > deadline {
                return false;
            }
            thread::sleep(Duration::from_millis(1));
        }
        true
    }
}

/// Blocks until the servers that were disconnected have ended. Call it before Helve exits.
pub fn wait_for_servers_to_end() {
    let ending = std::mem::take(&mut *ENDING.lock());
    for thread in ending {
        let _ = thread.join();
    }
}

impl AsyncWrite for Input {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let closed = Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
        self.0.lock().as_mut().map_or(closed, |stdin| Pin::new(stdin).poll_write(cx, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.lock().as_mut().map_or(Poll::Ready(Ok(())), |stdin| Pin::new(stdin).poll_flush(cx))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.0.lock().take();
        Poll::Ready(Ok(()))
    }
}

async fn drain(stderr: Option<ChildStderr>, kept: Arc<Mutex<Clipped>>, observer: Option<Arc<Observer>>) {
    let (Some(mut stderr), mut buffer) = (stderr, vec![0; 16 << 10]) else { return };
    while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
        kept.lock().push(&buffer[..length]);
        observer.as_ref().inspect(|observer| observer.see_stderr(&buffer[..length]));
    }
}
