//! A debugger's process, and the connection to it.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use helve_gate::Launcher;
use helve_process::Reaper;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::recipes::{ADDRESS, PORT, Recipe};
use crate::backend::{Backend, Origin, Process};
use crate::dap::Connection;
use crate::inspector::Inspector;
use crate::link::{Event, Events, Link};
use crate::protocol::{OutputEvent, read};

const LISTEN_TIME: Duration = Duration::from_secs(10);
const POLL_TIME: Duration = Duration::from_millis(10);
const LAST_OUTPUT_TIME: Duration = Duration::from_millis(200);

pub(super) async fn start(words: &[OsString], recipe: &Recipe, launcher: &Arc<Launcher>) -> Result<Backend, String> {
    let has = |mark: &str| words.iter().any(|word| word.to_string_lossy().contains(mark));
    let failed = |error: io::Error| format!("{}: {error}.", words.first().cloned().unwrap_or_default().display());
    let listens = has(PORT) || has(ADDRESS);
    let socket = (has(ADDRESS) && launcher.has_own_namespaces()).then(|| recipe.scratch.path().join("socket"));
    let free_port = || TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr();
    let port = if listens { free_port().map_err(failed)?.port() } else { 0 };
    let address = socket.as_ref().map_or(format!("127.0.0.1:{port}"), |socket| format!("unix:{}", socket.display()));
    let fill = |word: &OsString| match word.to_str() {
        Some(word) => word.replace(PORT, &port.to_string()).replace(ADDRESS, &address).into(),
        None => word.clone(),
    };

    let mut reaper = Reaper::start().map_err(failed)?;
    let mut group = launcher
        .spawn(words.iter().map(fill).collect(), &recipe.folder, |command| {
            command.envs(recipe.variables.clone()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        })
        .map_err(failed)?;
    group.0.id().into_iter().for_each(|id| reaper.add(id));
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (group.0.stdin().take(), group.0.stdout().take(), group.0.stderr().take())
    else {
        return Err(failed(io::ErrorKind::BrokenPipe.into()));
    };
    let (sender, mut events) = mpsc::unbounded_channel();
    // Under an adapter, the program's own output comes as events.
    let printing = forward(stderr, if recipe.is_inspector { "stderr" } else { "console" }, sender.clone());
    let link: Arc<dyn Link> = if recipe.is_inspector {
        Arc::new(Inspector::open(stdout, stdin, printing, sender))
    } else if listens {
        tokio::spawn(async move { tokio::io::copy(&mut { stdout }, &mut tokio::io::sink()).await });
        let deadline = Instant::now() + LISTEN_TIME;
        loop {
            match dial(socket.as_deref(), port, sender.clone()).await {
                Ok(connection) => break Arc::new(connection),
                Err(_) if Instant::now() < deadline && !printing.is_finished() => tokio::time::sleep(POLL_TIME).await,
                Err(error) => return Err(last_output_line(&mut events).await.unwrap_or_else(|| failed(error))),
            }
        }
    } else {
        Arc::new(Connection::open(stdout, stdin, sender))
    };
    let process =
        Process { _group: group, reaper, launcher: Arc::clone(launcher), _scratch: Arc::clone(&recipe.scratch) };
    Ok(Backend { origin: Origin::Headless, link, events, process: Some(process) })
}

async fn dial(
    #[cfg_attr(not(unix), expect(unused_variables))] socket: Option<&std::path::Path>,
    port: u16,
    events: mpsc::UnboundedSender<Event>,
) -> io::Result<Connection> {
    #[cfg(unix)]
    if let Some(socket) = socket {
        let (reader, writer) = tokio::net::UnixStream::connect(socket).await?.into_split();
        return Ok(Connection::open(reader, writer, events));
    }
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    stream.set_nodelay(true)?;
    let (reader, writer) = stream.into_split();
    Ok(Connection::open(reader, writer, events))
}

fn forward(
    mut printed: impl AsyncRead + Send + Unpin + 'static,
    category: &'static str,
    events: mpsc::UnboundedSender<Event>,
) -> JoinHandle<()> {
    tokio::spawn(async move {
        let mut buffer = vec![0; 64 << 10];
        // A character may be split between two reads.
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        while let Ok(length @ 1..) = printed.read(&mut buffer).await {
            let mut output = String::with_capacity(3 * length + 4);
            let _ = decoder.decode_to_string(&buffer[..length], &mut output, false);
            let _ = events.send(Event::new("output", OutputEvent { category: category.to_owned(), output }));
            tokio::task::yield_now().await;
        }
    })
}

/// The last line that a debugger printed before it died.
pub(super) async fn last_output_line(events: &mut Events) -> Option<String> {
    let mut printed = String::new();
    let listen = async {
        while let Some(event) = events.recv().await {
            printed.push_str(&read::<OutputEvent>(event.body).output);
        }
    };
    let _ = tokio::time::timeout(LAST_OUTPUT_TIME, listen).await;
    printed.trim().lines().last().map(str::to_owned)
}
