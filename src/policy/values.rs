//! The values that flags and the config share: rates, shares, durations, times and globs.

use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

use crate::settings::Globs;

/// No log is this long, and times that far apart still fit in nanoseconds.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

/// A duration such as `90s` or `1h30m`.
pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text.trim()) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) => Err("a duration is at most 100 years".to_owned()),
        Err(_) => Err("write a duration with its unit, such as 500ms, 30s or 2m".to_owned()),
    }
}

/// A rate such as `2/min`, `0.5/s` or `10/5m`, as a number a minute.
pub(crate) fn parse_rate(text: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let rate = text.split_once('/').and_then(|(count, per)| {
        let per = parse_duration(per).or_else(|_| parse_duration(&format!("1{}", per.trim())));
        Some(count.trim().parse::<f64>().ok()? * 60.0 / per.ok()?.as_secs_f64())
    });
    (rate.or((text == "0").then_some(0.0)))
        .filter(|rate| rate.is_finite() && *rate >= 0.0)
        .ok_or_else(|| "write a rate with its unit, such as 2/min, 0.5/s or 30/h".to_owned())
}

/// A share such as `0.8` or `80%`.
pub(crate) fn parse_ratio(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |n| (n, 100.0));
    (number.trim().parse::<f64>().ok().map(|number| number / whole))
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "write a share from 0 to 1, such as 0.8, or 80%".to_owned())
}

/// The start of a stretch of time: a time, the start of a day, or an age.
pub(crate) fn parse_since(text: &str) -> Result<DateTime<Utc>, String> {
    parse_bound(text, TimeDelta::zero())
}

/// The end of a stretch of time: a time, the end of a day, or an age.
pub(crate) fn parse_until(text: &str) -> Result<DateTime<Utc>, String> {
    parse_bound(text, END_OF_DAY)
}

pub(super) const END_OF_DAY: TimeDelta = TimeDelta::nanoseconds(86_400_000_000_000 - 1);

fn parse_bound(text: &str, into_day: TimeDelta) -> Result<DateTime<Utc>, String> {
    (parse_time(text, into_day).or_else(|| Some(Utc::now() - parse_duration(text).ok()?)))
        .ok_or_else(|| {
            "write a time such as 2025-03-01T10:00:00Z, or an age such as 10m".to_owned()
        })
}

/// A time, in UTC unless it has a zone. A date alone means `into_day` after its midnight.
pub(super) fn parse_time(text: &str, into_day: TimeDelta) -> Option<DateTime<Utc>> {
    let text = text.trim();
    let without_zone = || {
        let text = text.trim_end_matches('Z').replacen(' ', "T", 1);
        (text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M")).ok())
            .or_else(|| Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN) + into_day))
    };
    text.parse().ok().or_else(|| Some(without_zone()?.and_utc()))
}

/// Nothing for no patterns.
pub(crate) fn globs(patterns: &[String]) -> Result<Option<Globs>, globset::Error> {
    (!patterns.is_empty()).then(|| Globs::new(patterns)).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_are_counted_by_the_minute() {
        for rate in ["2/min", "2/m", "2 / Minute", "120/h", "10/5m", "1/30s"] {
            assert_eq!(parse_rate(rate), Ok(2.0), "{rate}");
        }
        assert_eq!(parse_rate("0"), Ok(0.0));
        for rate in ["2", "-1/min", "nan/min", "inf/s", "2/0s", "2/", "/min", "2/fortnight"] {
            assert!(parse_rate(rate).is_err(), "{rate}");
        }
    }

    #[test]
    fn shares_lie_between_none_and_all() {
        assert_eq!(["0.8", "80%"].map(parse_ratio), [Ok(0.8), Ok(0.8)]);
        assert!(["80", "-0.1", "NaN", ""].iter().all(|share| parse_ratio(share).is_err()));
    }

    #[test]
    fn times_are_utc_unless_they_say_otherwise() {
        let expected = parse_since("2025-03-01T10:00:00Z");
        assert!(expected.is_ok());
        for time in ["2025-03-01T12:00:00+02:00", "2025-03-01 10:00:00", "2025-03-01T10:00"] {
            assert_eq!(parse_since(time), expected, "{time}");
        }
        assert!(parse_since("2025-03-01").unwrap() < expected.clone().unwrap());
        assert!(parse_until("2025-03-01").unwrap() > expected.unwrap());
    }
}
