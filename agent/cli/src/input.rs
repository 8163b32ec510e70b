//! Text that the user pipes in or saves, in whichever encoding their shell or editor chose.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use helve_providers::Image;
use helve_workspace::{MIB, TextFile};

const MAX_INPUT_MIB: u64 = 32;

pub(crate) fn read_text(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_MIB * MIB + 1).read_to_end(&mut bytes).with_context(|| format!("Cannot read {name}"))?;
    ensure!(bytes.len() as u64 <= MAX_INPUT_MIB * MIB, "There is over {MAX_INPUT_MIB} MiB in {name}. Give less.");
    Ok(TextFile::decode(&bytes).with_context(|| format!("There is binary data in {name}. Give text."))?.text)
}

pub(crate) fn read_stdin() -> Result<String> {
    read_text(io::stdin().lock(), "stdin")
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
