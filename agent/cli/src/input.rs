//! Text that the user pipes in, and images that they attach.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use helve_providers::Image;

use crate::terminal;

/// How long to wait for piped input. A parent process may leave stdin open and never write to it.
const FIRST_BYTE_TIME: Duration = Duration::from_secs(5);

pub(crate) fn read_stdin() -> Result<String> {
    Ok(helve_workspace::read_input(io::stdin().lock(), "stdin", terminal::warn)?)
}

/// The text piped in with a prompt, if any. Once input has started, it is read to its end.
pub(crate) async fn read_piped() -> Result<Option<String>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let begins = tokio::task::spawn_blocking(|| io::stdin().lock().fill_buf().is_ok_and(|start| !start.is_empty()));
    let Ok(has_begun) = tokio::time::timeout(FIRST_BYTE_TIME, begins).await else {
        terminal::warn(format!(
            "Nothing came on stdin in {} s, so it is left out. To wait longer, pipe the prompt in too and give - in \
             its place. To skip the wait, add </dev/null.",
            FIRST_BYTE_TIME.as_secs()
        ));
        return Ok(None);
    };
    if !has_begun? {
        return Ok(None);
    }
    let mut reading = tokio::task::spawn_blocking(read_stdin);
    let text = if let Ok(text) = tokio::time::timeout(FIRST_BYTE_TIME, &mut reading).await {
        text
    } else {
        terminal::note("Waiting for the end of stdin.");
        reading.await
    };
    Ok(Some(text??).filter(|text| !text.trim().is_empty()))
}

/// Typed without an echo after `prompt`, or else piped in. It is read on another thread, so that signals are noticed.
pub(crate) async fn read_secret(prompt: String) -> Result<String> {
    let read = || if io::stdin().is_terminal() { Ok(rpassword::prompt_password(prompt)?) } else { read_stdin() };
    tokio::task::spawn_blocking(read).await?
}

/// The argument itself, or stdin if it is `-`.
pub(crate) fn argument_or_stdin(argument: String) -> Result<String> {
    if argument == "-" { read_stdin() } else { Ok(argument) }
}

pub(crate) fn read_image(path: &Path) -> Result<Image> {
    ensure!(path.is_file(), "The image {} is not a file. Check the path.", path.display());
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(Image::MAX_BYTES + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("Cannot read the image {}", path.display()))?;
    Image::from_bytes(&bytes).map_err(|problem| anyhow!("{} {problem}.", path.display()))
}
