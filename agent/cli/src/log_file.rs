//! The log file. It takes only Helve's own records. They hold no prompt, path, argument, result or address, so there
//! is no secret to remove.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use helve_workspace::{MIB, private};
use log::{LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

struct LogFile {
    path: PathBuf,
    /// The file and its length. It is opened at the first record.
    open: Mutex<Option<(File, u64)>>,
}

pub(crate) fn start(path: PathBuf) {
    if log::set_logger(Box::leak(Box::new(LogFile { path, open: Mutex::default() }))).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

impl Log for LogFile {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("helve")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = format!("{:.3} {} {}\n", jiff::Timestamp::now(), std::process::id(), record.args());
        let mut open = self.open.lock();
        *open = open.take().filter(|(_, length)| *length < MIB).or_else(|| reopen(&self.path).ok());
        if let Some((file, length)) = &mut *open {
            // A failure to log must not stop the work.
            let _ = file.write_all(line.as_bytes());
            *length += line.len() as u64;
        }
    }

    fn flush(&self) {}
}

/// A full file is renamed, and replaces the previous old one.
fn reopen(path: &Path) -> io::Result<(File, u64)> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.len() >= MIB => fs::rename(path, path.with_extension("old.log"))?,
        Ok(_) => {}
        Err(_) => path.parent().map_or(Ok(()), private::create_folder)?,
    }
    let file = private::options().create(true).append(true).open(path)?;
    file.metadata().map(|metadata| metadata.len()).map(|length| (file, length))
}
