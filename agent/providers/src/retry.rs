//! Whether a failure is worth trying again, and when.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use reqwest::header::HeaderMap;

/// If the service asks for a longer wait, fail at once instead.
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const FIRST_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// It may have the status of a rate limit, but waiting does not help.
    OutOfQuota,
    /// A fault that may well come again, so the waits add up to seconds.
    Soon,
    /// The service is busy, so they add up to about a minute.
    Later,
    After(Duration),
}

impl Retry {
    pub(crate) fn of(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        // Gemini names a wait of seconds even when the day's quota is used up.
        let is_daily = body.contains("PerDay") && !body.contains("PerMinute");
        let is_used_up = matches!(status, 402 | 403 | 429) && (body.contains("insufficient_quota") || is_daily);
        let is_transient = matches!(status, 408 | 409 | 429 | 500..) && !is_used_up;
        if !header("x-should-retry").map_or(is_transient, |said| said == "true") {
            return if is_used_up { Self::OutOfQuota } else { Self::Never };
        }
        let until =
            |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        header("retry-after-ms")
            .and_then(|text| duration(text, 0.001))
            .or_else(|| header("retry-after").and_then(|text| duration(text, 1.0).or_else(|| until(text))))
            .or_else(|| wait_in(body))
            .map_or(if matches!(status, 429 | 502..) { Self::Later } else { Self::Soon }, Self::After)
    }

    pub(crate) fn most_retries(self) -> u32 {
        match self {
            Self::Never | Self::OutOfQuota => 0,
            Self::Soon => 4,
            Self::Later | Self::After(_) => 7,
        }
    }

    /// `None` if there should be no further try. Jitter keeps agents that failed together from coming back together.
    pub(crate) fn wait(self, retries_so_far: u32) -> Option<Duration> {
        match self {
            _ if retries_so_far >= self.most_retries() => None,
            Self::After(wait) => (wait <= LONGEST_WAIT).then(|| wait.mul_f64(1.0 + fastrand::f64() / 20.0)),
            _ => Some((FIRST_WAIT * 2u32.pow(retries_so_far)).mul_f64(1.0 - fastrand::f64() / 4.0)),
        }
    }
}

fn duration(number: &str, unit_seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * unit_seconds).ok()
}

/// The longest wait that a body names, as `"retryDelay": "34s"` or as in "try again in 1m2.5s".
fn wait_in(body: &str) -> Option<Duration> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r#"retry_?delay[\\":\s]+|(?:retry|try again) (?:in|after) "#;
        Regex::new(&format!(r"(?:{lead})(?:([0-9]+)h)?(?:([0-9]+)m)?([0-9.]+) ?(ms|mil|m|s)")).expect("a valid pattern")
    });
    let body = body.to_lowercase();
    let waits = WAIT.captures_iter(&body).filter_map(|found| {
        let part = |index, unit| found.get(index).map_or(Some(Duration::ZERO), |part| duration(part.as_str(), unit));
        let unit = match &found[4] {
            "m" => 60.0,
            "s" => 1.0,
            _ => 0.001,
        };
        Some(part(1, 3600.0)?.saturating_add(part(2, 60.0)?).saturating_add(part(3, unit)?))
    });
    waits.max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_services_way_of_naming_a_wait_is_read() {
        for (body, milliseconds) in [
            (r#"{"details": [{"retryDelay": "34s"}], "message": "Please retry in 34.5s."}"#, Some(34_500)),
            (r#"{"raw": "{\"retryDelay\": \"7s\"}"}"#, Some(7000)),
            ("Please try again in 1m2.5s. Need more tokens?", Some(62_500)),
            ("Please try again in 2h3m4s.", Some(7_384_000)),
            ("Please try again in 250ms.", Some(250)),
            ("Please retry after 20 seconds.", Some(20_000)),
            ("Try again in 2 minutes", Some(120_000)),
            ("Try again in a while", None),
        ] {
            assert_eq!(wait_in(body), milliseconds.map(Duration::from_millis), "{body}");
        }
    }

    #[test]
    fn a_quota_that_is_used_up_for_the_day_is_not_waited_for() {
        let retry =
            |quota| Retry::of(429, &HeaderMap::new(), &format!(r#"{{"quotaId": "{quota}", "retryDelay": "36s"}}"#));
        assert_eq!(retry("GenerateRequestsPerDayPerProjectPerModel"), Retry::OutOfQuota);
        assert_eq!(Retry::of(400, &HeaderMap::new(), "No such field: maxPerDay"), Retry::Never);
        assert_eq!(retry("GenerateRequestsPerMinutePerProjectPerModel"), Retry::After(Duration::from_secs(36)));
    }

    #[test]
    fn a_busy_service_gets_about_a_minute_and_no_two_waits_are_alike() {
        let total = || (0..).map_while(|retries| Retry::Later.wait(retries)).sum::<Duration>();
        fastrand::seed(1);
        let (one, other) = (total(), total());
        assert!(one != other && (47..64).contains(&one.as_secs()), "{one:?} and {other:?}");
    }
}
