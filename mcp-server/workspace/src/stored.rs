//! Helve's stored files: each names its format and version, and damage in one is reported.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::private;

/// What a stored file starts with.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Format {
    #[serde(rename = "format")]
    pub name: &'static str,
    pub version: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error(
        "{file} is in {} format {version}, and this Helve reads only {}. Upgrade Helve. The file is unchanged.",
        known.name, known.version
    )]
    Newer { file: String, version: u32, known: Format },
    #[error("{file} is damaged: it does not start with a {format} header. The file is unchanged.")]
    NoHeader { file: String, format: &'static str },
    #[error("{file} is damaged: {source}.")]
    Damaged { file: String, source: serde_json::Error },
    #[error("Cannot use {path}: {source}. Check its permissions and the free disk space.")]
    Io { path: String, source: io::Error },
    #[error("Another Helve is using {0}, and does not let go. If it is suspended, resume it or end it.")]
    Busy(String),
}

impl StoredError {
    pub fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| match source.kind() {
            io::ErrorKind::TimedOut => Self::Busy(path.display().to_string()),
            _ => Self::Io { path: path.display().to_string(), source },
        }
    }
}

/// A line that cannot be read.
#[derive(Clone, Copy, Debug)]
pub struct DamagedLine {
    /// Counted from 1.
    pub number: usize,
    /// It is the last, and only its end is missing, as after a power cut or on a full disk.
    pub is_cut_short: bool,
}

impl Format {
    /// `json` is an object with the format's name and version.
    fn check(self, json: &[u8], file: &Path) -> Result<(), StoredError> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u32,
        }
        let file = file.display().to_string();
        match serde_json::from_slice(json).ok() {
            Some(Header { version, .. }) if version > self.version => {
                Err(StoredError::Newer { file, version, known: self })
            }
            Some(Header { format, .. }) if format == self.name => Ok(()),
            _ => Err(StoredError::NoHeader { file, format: self.name }),
        }
    }

    /// A file that is one JSON object, with the header's fields beside its own.
    pub fn read<T: DeserializeOwned>(self, file: &Path) -> Result<T, StoredError> {
        let bytes = std::fs::read(file).map_err(StoredError::io(file))?;
        self.check(&bytes, file)?;
        serde_json::from_slice(&bytes)
            .map_err(|source| StoredError::Damaged { file: file.display().to_string(), source })
    }

    /// Replaces a file of the kind that [`Self::read`] reads.
    pub fn write(self, file: &Path, body: &impl Serialize) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<T> {
            #[serde(flatten)]
            format: Format,
            #[serde(flatten)]
            body: T,
        }
        private::replace_file(file, &serde_json::to_vec(&Document { format: self, body })?)
    }

    /// The JSON Lines after the header, as they are needed.
    pub fn read_lines<T: DeserializeOwned>(
        self,
        file: &Path,
    ) -> Result<impl Iterator<Item = Result<T, DamagedLine>> + use<T>, StoredError> {
        let mut reader = BufReader::new(File::open(file).map_err(StoredError::io(file))?);
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).map_err(StoredError::io(file))?;
        self.check(&line, file)?;
        let mut reader = Some(reader);
        let lines =
            (2..).map_while(move |number| {
                line.clear();
                match reader.as_mut()?.read_until(b'\n', &mut line) {
                    Ok(0) => None,
                    Ok(_) if line.trim_ascii().is_empty() => Some(None),
                    Ok(_) => Some(Some(serde_json::from_slice(&line).map_err(|error| DamagedLine {
                        number,
                        is_cut_short: error.is_eof() && !line.ends_with(b"\n"),
                    }))),
                    Err(_) => reader.take().map(|_| Some(Err(DamagedLine { number, is_cut_short: false }))),
                }
            });
        Ok(lines.flatten())
    }
}

/// For `#[serde(with)]` on a path, which serde would refuse if it is not UTF-8.
pub mod any_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Text(PathBuf),
            Bytes(OsString),
        }
        Ok(match Stored::deserialize(deserializer)? {
            Stored::Text(path) => path,
            Stored::Bytes(bytes) => bytes.into(),
        })
    }
}

/// Like [`any_path`], for a list.
pub mod any_paths {
    use std::path::PathBuf;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    struct Stored(#[serde(with = "super::any_path")] PathBuf);

    pub fn serialize<S: Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(paths.iter().cloned().map(Stored))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(|Stored(path)| path).collect())
    }
}

pub fn line_of(value: &impl Serialize) -> String {
    serde_json::to_string(value).map(|json| json + "\n").unwrap_or_default()
}

/// Adds whole `lines`, or nothing. `file` is open for reading and appending. Returns its length before.
pub fn append(mut file: &File, lines: &str) -> io::Result<u64> {
    use std::io::{Read, Seek, SeekFrom, Write};
    let mut last = [0];
    let length = file.seek(SeekFrom::End(-1))? + 1;
    file.read_exact(&mut last)?;
    // A line that was cut short must not take the next one with it.
    let mending = if last == *b"\n" { "" } else { "\n" };
    let written = file.write_all([mending, lines].concat().as_bytes());
    written.map(|()| length).inspect_err(|_| drop(file.set_len(length)))
}

/// Says where the damage is, as a sentence without its full stop. `None` if there is none.
pub fn describe_damage(file: &Path, lines: &[DamagedLine]) -> Option<String> {
    let numbers: Vec<String> = lines.iter().take(10).map(|line| line.number.to_string()).collect();
    let more = if lines.len() > numbers.len() { " and more" } else { "" };
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    (!lines.is_empty()).then(|| format!("{} is damaged at {noun} {}{more}", file.display(), numbers.join(", ")))
}
