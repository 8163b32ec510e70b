//! Text that the user pipes in or names, in whichever encoding their shell or editor chose.

use std::io::{self, Read};

use crate::MIB;
use crate::encoding::TextFile;

const MAX_INPUT_MIB: u64 = 32;

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("Cannot read {0}")]
    Unreadable(&'static str, #[source] io::Error),
    #[error("There is over {MAX_INPUT_MIB} MiB in {0}. Give less.")]
    TooLarge(&'static str),
    #[error("There is binary data in {0}. Give text.")]
    Binary(&'static str),
}

/// `name` is what messages call the source.
pub fn read_input(source: impl Read, name: &'static str, warn: fn(String)) -> Result<String, InputError> {
    let mut bytes = Vec::new();
    let limit = MAX_INPUT_MIB * MIB;
    source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| InputError::Unreadable(name, error))?;
    if bytes.len() as u64 > limit {
        return Err(InputError::TooLarge(name));
    }
    let file = TextFile::decode(&bytes).ok_or(InputError::Binary(name))?;
    if file.encoding.is_guess() {
        warn(format!("{name} is not UTF-8. It is read as {}, which is a guess.", file.encoding.name()));
    }
    Ok(file.text)
}
