use std::time::{Duration, Instant};

/// How long a turn has worked. It is paused while the user is asked something.
#[derive(Default)]
pub(crate) struct Stopwatch {
    earlier: Duration,
    since: Option<Instant>,
}

impl Stopwatch {
    pub(crate) fn set_running(&mut self, is_running: bool, now: Instant) {
        self.earlier = self.elapsed(now);
        self.since = is_running.then_some(now);
    }

    pub(crate) fn elapsed(&self, now: Instant) -> Duration {
        self.earlier + self.since.map_or(Duration::ZERO, |since| now - since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_does_not_count() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut stopwatch = Stopwatch::default();
        for (is_running, seconds) in [(true, 0), (true, 1), (false, 2), (false, 50), (true, 60)] {
            stopwatch.set_running(is_running, at(seconds));
        }
        assert_eq!(stopwatch.elapsed(at(63)).as_secs(), 5);
    }
}
