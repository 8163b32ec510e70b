//! Locks that other processes share. One may be suspended while it holds a lock, so no wait for one is endless.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};
use std::{io, thread};

/// The lock ends when `file` is closed. It fails with `TimedOut` after `patience`, or as soon as it `is_stopped`.
pub fn lock_within(file: &File, patience: Duration, is_stopped: &dyn Fn() -> bool) -> io::Result<()> {
    retry(|| file.try_lock(), patience, is_stopped)
}

pub fn lock_shared_within(file: &File, patience: Duration) -> io::Result<()> {
    retry(|| file.try_lock_shared(), patience, &|| false)
}

fn retry(
    lock: impl Fn() -> Result<(), TryLockError>,
    patience: Duration,
    is_stopped: &dyn Fn() -> bool,
) -> io::Result<()> {
    let deadline = Instant::now() + patience;
    loop {
        match lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if is_stopped() || Instant::now() >= deadline => {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "another Helve holds its lock"));
            }
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(1)),
        }
    }
}
