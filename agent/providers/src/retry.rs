//! Whether a refusal is worth trying again, and when.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

pub(crate) const MAX_RETRIES: u32 = 3;
/// If the service asks for a longer wait, fail at once instead.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_mins(2);
const FIRST_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    Soon,
    After(Duration),
}

impl Retry {
    pub(crate) fn of(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let is_transient = matches!(status, 408 | 409 | 429 | 500..) && !body.contains("insufficient_quota");
        if !header("x-should-retry").map_or(is_transient, |said| said == "true") {
            return Self::Never;
        }
        let duration =
            |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
        let until =
            |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        let told = header("retry-after-ms").and_then(|text| duration(text, 0.001));
        told.or_else(|| header("retry-after").and_then(|text| duration(text, 1.0).or_else(|| until(text))))
            .map_or(Self::Soon, Self::After)
    }

    /// `None` if there should be no further try.
    pub(crate) fn wait(self, retries_so_far: u32) -> Option<Duration> {
        match self {
            _ if retries_so_far >= MAX_RETRIES => None,
            Self::Never => None,
            Self::Soon => Some(FIRST_WAIT * 2u32.pow(retries_so_far)),
            Self::After(wait) => (wait <= LONGEST_WAIT).then_some(wait),
        }
    }
}
