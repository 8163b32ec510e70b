//! Numbers that put stored things in order, whatever the clock does.

use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::{lock_within, private};

const LOCK_WAIT: Duration = Duration::from_secs(1);

/// A counter in a file, shared by all processes.
///
/// Each number is higher than the last, and at least the time in microseconds. So an older or damaged item that has no
/// number can still be ordered by its time.
pub struct Sequence(pub PathBuf);

impl Sequence {
    /// `highest` gives the highest number in use, for when the counter is missing or damaged.
    pub fn next(&self, highest: impl FnOnce() -> u64) -> io::Result<u64> {
        let mut file = private::options().create(true).read(true).write(true).open(&self.0)?;
        // Without the lock, the clock still puts the numbers in order.
        let _ = lock_within(&file, LOCK_WAIT, &|| false);
        let mut stored = String::new();
        let last = file.read_to_string(&mut stored).ok().and_then(|_| stored.parse().ok()).unwrap_or_else(highest);
        let next = last.saturating_add(1).max(Self::number_at(SystemTime::now()));
        let text = next.to_string();
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64).map(|()| next)
    }

    pub fn number_at(time: SystemTime) -> u64 {
        time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros().try_into().unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_rise_when_the_clock_is_behind_them() {
        let folder = tempfile::tempdir().unwrap();
        let sequence = Sequence(folder.path().join("last"));
        let ahead = u64::MAX / 2;
        assert_eq!([sequence.next(|| ahead).unwrap(), sequence.next(|| 0).unwrap()], [ahead + 1, ahead + 2]);
        std::fs::write(&sequence.0, [0xFF; 40]).unwrap();
        assert_eq!([sequence.next(|| ahead + 2).unwrap(), sequence.next(|| 0).unwrap()], [ahead + 3, ahead + 4]);
    }
}
