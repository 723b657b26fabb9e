//! Every way in which logs write a time.

use std::cell::Cell;

use chrono::{DateTime, Datelike, NaiveDate, Utc};
use nom::branch::alt;
use nom::bytes::complete::{take, take_while_m_n};
use nom::character::complete::{char, one_of, space1};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::json;
use super::record::{Shape, Value};

/// Microseconds since 1970, in UTC.
pub type Micros = i64;
pub const SECOND: Micros = 1_000_000;
pub const DAY: Micros = 86_400 * SECOND;
/// No controller logged before 2005, and none has yet in 2100.
const POSSIBLE: std::ops::Range<Micros> = 1_104_537_600 * SECOND..4_102_444_800 * SECOND;
/// Where logs with no date are placed: in 2001, so that reports give no date for them.
pub const UNKNOWN_DAY: Micros = 11_500 * DAY;
/// A leap year, so that it holds every day that klog can write.
const STAND_IN_YEAR: i32 = 2000;

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// How much of a time the line gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Known {
    #[default]
    Nothing,
    /// Zero, null or impossible.
    Bad,
    TimeOfDay,
    NoYear,
    NoZone,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub micros: Micros,
    pub known: Known,
    pub whole_seconds: bool,
    /// The zone that the line gives or, where it gives none, the one that a wrapper's time suggests.
    pub zone_minutes: i16,
    pub source: Source,
}

/// Whose time a record has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Own,
    /// Its own, and its wrapper's is much later: the log was printed after the fact, as in CI.
    PrintedLater,
    Wrapper,
}

pub fn to_datetime(time: Micros) -> Option<DateTime<Utc>> {
    DateTime::from_timestamp_micros(time).filter(|_| POSSIBLE.contains(&time))
}

pub fn seconds(span: Micros) -> f64 {
    span as f64 / SECOND as f64
}

impl Stamp {
    const BAD: Self = Self {
        micros: 0,
        known: Known::Bad,
        whole_seconds: false,
        zone_minutes: 0,
        source: Source::Own,
    };

    pub fn at(micros: Micros, whole_seconds: bool) -> Self {
        Self { micros, known: Known::All, whole_seconds, zone_minutes: 0, source: Source::Own }
    }

    pub fn is_missing(&self) -> bool {
        self.known == Known::Nothing
    }

    pub fn is_usable(&self) -> bool {
        !matches!(self.known, Known::Nothing | Known::Bad)
    }

    pub fn is_dated(&self) -> bool {
        matches!(self.known, Known::NoZone | Known::All)
    }

    /// The time in a field that is meant to hold one.
    #[inline(always)]
    pub fn of_value(value: Value<'_>) -> Self {
        Self::parse(value.raw).map_or_else(|| Self::of_other_value(value), |(stamp, _)| stamp)
    }

    #[cold]
    fn of_other_value(value: Value<'_>) -> Self {
        if value.shape == Shape::Nested {
            let part = |key| json::lookup(value.raw, &[key]).and_then(|v| number(v.raw));
            let fraction = part("nanoOfSecond").or(part("nanos")).unwrap_or(0) / 1000 % SECOND;
            return part("epochSecond").or(part("seconds")).map_or_else(Self::default, |whole| {
                Self::at(whole.saturating_mul(SECOND).saturating_add(fraction), false).checked()
            });
        }
        // Go's zero time is a large negative epoch.
        let zero = matches!(value.raw, b"" | b"null" | b"0" | b"0.0" | [b'-', b'0'..=b'9', ..]);
        if zero { Self::BAD } else { Self::default() }
    }

    /// The time that `text` starts with, and the rest.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<(Self, &[u8])> {
        let (rest, stamp) = match text {
            [b'0'..=b'9', _, _, _, b'-' | b'/', ..] => calendar(text),
            [b'0'..=b'9' | b'-', ..] | [b'A'..=b'Z', b'a'..=b'z', _, b' ', ..] => uncommon(text),
            _ => return None,
        }
        .ok()?;
        Some((stamp, rest))
    }

    /// klog's `mmdd hh:mm:ss.uuuuuu`.
    #[inline]
    pub fn parse_klog(text: &[u8]) -> Option<(Self, &[u8])> {
        by_minute::<10>(text, Known::NoYear, klog_minute).ok().map(|(rest, stamp)| (stamp, rest))
    }

    #[inline]
    fn checked(self) -> Self {
        if self.is_dated() && !POSSIBLE.contains(&self.micros) { Self::BAD } else { self }
    }

    /// The reading of a stamp without a year or date that lies nearest to `reference`.
    pub fn nearest(&self, reference: Micros) -> Micros {
        match self.known {
            Known::TimeOfDay => {
                self.micros + (reference - self.micros + DAY / 2).div_euclid(DAY) * DAY
            }
            Known::NoYear => {
                let year =
                    DateTime::from_timestamp_micros(reference).map_or(STAND_IN_YEAR, |t| t.year());
                let readings = |reach: i32| {
                    (year - reach..=year + reach).filter_map(|year| self.in_year(year))
                };
                let distance = |time: &Micros| (time - reference).abs();
                readings(1)
                    .min_by_key(distance)
                    .or_else(|| readings(4).min_by_key(distance))
                    .unwrap_or(reference)
            }
            _ => self.micros,
        }
    }

    pub fn in_year(&self, year: i32) -> Option<Micros> {
        Some(DateTime::from_timestamp_micros(self.micros)?.with_year(year)?.timestamp_micros())
    }

    /// Takes what the line leaves out from the time at which a wrapper received it.
    #[inline]
    pub fn within(self, wrapper: Self) -> Self {
        const PROMPT: Micros = 2 * SECOND;
        let source = |is_prompt| if is_prompt { Source::Own } else { Source::PrintedLater };
        if self.known == Known::Bad || wrapper.is_missing() {
            return self;
        }
        if self.is_missing() {
            return Self { source: Source::Wrapper, ..wrapper };
        }
        if !wrapper.is_dated() {
            return self;
        }
        if self.known == Known::All {
            return Self { source: source(wrapper.micros - self.micros <= PROMPT), ..self };
        }
        let today = wrapper.micros.div_euclid(DAY) * DAY + self.micros.rem_euclid(DAY);
        let same_day =
            self.known == Known::NoYear && same_month_and_day(self.micros, wrapper.micros);
        let local = if same_day { today } else { self.nearest(wrapper.micros) };
        // A difference of whole quarter hours is the process's time zone.
        const QUARTER: Micros = 900 * SECOND;
        let lag = wrapper.micros - local;
        let zone = (lag + QUARTER / 2).div_euclid(QUARTER) * QUARTER;
        let zoned = (lag - zone).abs() <= PROMPT && zone.abs() <= 56 * QUARTER;
        let zone_minutes = if zoned { (-zone / (60 * SECOND)) as i16 } else { 0 };
        Self { micros: local, known: Known::NoZone, zone_minutes, source: source(zoned), ..self }
    }
}

fn same_month_and_day(one: Micros, other: Micros) -> bool {
    let day = |time: Micros| {
        NaiveDate::from_epoch_days(time.div_euclid(DAY) as i32).map(|d| (d.month(), d.day()))
    };
    day(one) == day(other)
}

fn number(text: &[u8]) -> Option<i64> {
    std::str::from_utf8(text).ok()?.parse().ok()
}

#[inline(always)]
fn digits<const N: usize>(input: &[u8]) -> Parsed<'_, u32> {
    match input.split_first_chunk::<N>() {
        Some((head, rest)) if head.iter().all(u8::is_ascii_digit) => {
            Ok((rest, head.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'))))
        }
        _ => Err(nom::Err::Error(())),
    }
}

#[derive(Clone, Copy)]
struct Clock {
    /// None for an hour, minute or second that does not exist.
    micros: Option<Micros>,
    whole_seconds: bool,
}

fn hour_and_minute(input: &[u8]) -> Parsed<'_, Option<Micros>> {
    let time = |(hour, _, minute)| {
        (hour < 24 && minute < 60).then(|| Micros::from(hour * 60 + minute) * 60 * SECOND)
    };
    (digits::<2>, char(':'), digits::<2>).map(time).parse(input)
}

/// `:ss`, with any fraction.
#[inline(always)]
fn seconds_part(input: &[u8]) -> Parsed<'_, Clock> {
    let (mut rest, second) = digits::<2>(input.strip_prefix(b":").unwrap_or_default())?;
    let mut micros = second * 1_000_000;
    let whole_seconds = !matches!(rest, [b'.' | b',', b'0'..=b'9', ..]);
    if !whole_seconds {
        rest = &rest[1..];
        for worth in [100_000, 10_000, 1000, 100, 10, 1, 0, 0, 0, 0, 0, 0] {
            let [digit @ b'0'..=b'9', tail @ ..] = rest else { break };
            (micros, rest) = (micros + u32::from(digit - b'0') * worth, tail);
        }
    }
    Ok((rest, Clock { micros: (second <= 60).then_some(micros.into()), whole_seconds }))
}

fn clock(input: &[u8]) -> Parsed<'_, Clock> {
    let (rest, (minute, clock)) = (hour_and_minute, seconds_part).parse(input)?;
    Ok((
        rest,
        Clock { micros: minute.zip(clock.micros).map(|(minute, second)| minute + second), ..clock },
    ))
}

/// A stamp whose first `N` bytes give the minute, which is nearly always that of the line before.
#[inline(always)]
fn by_minute<const N: usize>(
    input: &[u8],
    known: Known,
    minute: fn(&[u8]) -> Parsed<'_, Option<Micros>>,
) -> Parsed<'_, Stamp> {
    thread_local! {
        static LAST: Cell<([u8; 16], Option<Micros>)> = const { Cell::new(([0; 16], None)) };
    }
    let (head, rest) = input.split_first_chunk::<N>().ok_or(nom::Err::Error(()))?;
    let mut text = [0; 16];
    text[..N].copy_from_slice(head);
    if LAST.get().0 != text {
        LAST.set((text, minute(head)?.1));
    }
    let (rest, Clock { micros, whole_seconds }) = seconds_part(rest)?;
    let micros = LAST.get().1.zip(micros).map(|(minute, second)| minute + second);
    Ok((
        rest,
        micros.map_or(Stamp::BAD, |micros| Stamp {
            micros,
            known,
            whole_seconds,
            zone_minutes: 0,
            source: Source::Own,
        }),
    ))
}

fn midnight(year: i32, month: u32, day: u32) -> Option<Micros> {
    NaiveDate::from_ymd_opt(year, month, day).map(|date| Micros::from(date.to_epoch_days()) * DAY)
}

fn calendar_minute(input: &[u8]) -> Parsed<'_, Option<Micros>> {
    let date = (digits::<4>, one_of("-/"), digits::<2>, one_of("-/"), digits::<2>)
        .map(|(year, _, month, _, day)| midnight(year as i32, month, day));
    (date, one_of("T t"), hour_and_minute).map(|(date, _, time)| Some(date? + time?)).parse(input)
}

fn klog_minute(input: &[u8]) -> Parsed<'_, Option<Micros>> {
    (digits::<2>, digits::<2>, char(' '), hour_and_minute)
        .map(|(month, day, _, time)| Some(midnight(STAND_IN_YEAR, month, day)? + time?))
        .parse(input)
}

fn on_day(year: i32, month: u32, day: u32, clock: Clock, known: Known) -> Stamp {
    let stamp = |(date, time)| Stamp {
        micros: date + time,
        known,
        whole_seconds: clock.whole_seconds,
        zone_minutes: 0,
        source: Source::Own,
    };
    midnight(year, month, day).zip(clock.micros).map_or(Stamp::BAD, stamp)
}

#[inline(always)]
fn zone(input: &[u8]) -> Parsed<'_, i16> {
    match input {
        [b'Z' | b'z', rest @ ..] | [b' ', b'U', b'T', b'C', rest @ ..] => Ok((rest, 0)),
        [b'+' | b'-', ..] | [b' ', b'+' | b'-', ..] => offset(input),
        _ => Err(nom::Err::Error(())),
    }
}

fn offset(input: &[u8]) -> Parsed<'_, i16> {
    let minutes = preceded(opt(char(':')), digits::<2>);
    let (rest, (_, sign, hours, minutes)) =
        (opt(char(' ')), one_of("+-"), digits::<2>, minutes).parse(input)?;
    let offset = (hours * 60 + minutes) as i16;
    Ok((rest.strip_prefix(b" UTC").unwrap_or(rest), if sign == '-' { -offset } else { offset }))
}

/// RFC 3339 and its looser relatives: a blank for the `T`, slashes, a comma, no zone.
#[inline(always)]
fn calendar(input: &[u8]) -> Parsed<'_, Stamp> {
    let (rest, mut stamp) = by_minute::<16>(input, Known::NoZone, calendar_minute)?;
    let Ok((rest, minutes)) = zone(rest) else { return Ok((rest, stamp.checked())) };
    if stamp.is_dated() {
        (stamp.known, stamp.zone_minutes) = (Known::All, minutes);
        stamp.micros -= Micros::from(minutes) * 60 * SECOND;
    }
    Ok((rest, stamp.checked()))
}

fn uncommon(text: &[u8]) -> Parsed<'_, Stamp> {
    match text {
        [b'0'..=b'9', _, b':', ..] => time_of_day(text),
        [b'A'..=b'Z', _, _, b' ', ..] => month_and_day(text),
        [b'-', b'0'..=b'9', b'.', ..] => epoch(&text[1..]).map(|(rest, _)| (rest, Stamp::BAD)),
        _ => epoch(text),
    }
}

fn time_of_day(input: &[u8]) -> Parsed<'_, Stamp> {
    let (rest, clock) = clock(input)?;
    Ok((rest, on_day(1970, 1, 1, clock, Known::TimeOfDay)))
}

/// `Mar  4 10:00:00` as in syslog, and `Mar 04, 2025 10:00:00`.
fn month_and_day(input: &[u8]) -> Parsed<'_, Stamp> {
    let month =
        take(3usize).map_opt(|name| std::str::from_utf8(name).ok()?.parse::<chrono::Month>().ok());
    let day = take_while_m_n(1, 2, |b: u8| b.is_ascii_digit()).map_opt(number);
    let year = opt(preceded((opt(char(',')), space1), digits::<4>));
    let (rest, (month, _, day, year, _, clock)) =
        (month, space1, day, year, space1, clock).parse(input)?;
    let known = if year.is_some() { Known::NoZone } else { Known::NoYear };
    let year = year.map_or(STAND_IN_YEAR, |year| year as i32);
    Ok((rest, on_day(year, month.number_from_month(), day as u32, clock, known).checked()))
}

/// Seconds, milliseconds, microseconds or nanoseconds, told apart by their size.
fn epoch(input: &[u8]) -> Parsed<'_, Stamp> {
    let run = |least, most| take_while_m_n(least, most, |b: u8| b.is_ascii_digit());
    let exponent = preceded((one_of("eE"), opt(char('+'))), alt((digits::<2>, digits::<1>)));
    let (rest, (whole, fraction, exponent)) =
        (run(1, 19), opt(preceded(char('.'), run(1, 20))), opt(exponent)).parse(input)?;
    let magnitude = whole.len() + exponent.unwrap_or(0) as usize;
    if !matches!(magnitude, 10 | 13 | 16 | 19) {
        return Err(nom::Err::Error(()));
    }
    // In any of these units, the first 16 digits are the microseconds.
    let fraction = fraction.unwrap_or_default();
    let first = whole.iter().chain(fraction).chain(std::iter::repeat(&b'0')).take(16);
    let micros = first.fold(0, |sum, digit| sum * 10 + Micros::from(digit - b'0'));
    Ok((rest, Stamp::at(micros, whole.len() + fraction.len() <= 10).checked()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const AT: Micros = 1_741_082_400_250_000;

    fn parse(text: &str) -> Stamp {
        Stamp::of_value(Value::bare(text.as_bytes()))
    }

    #[test]
    fn every_encoding_gives_the_same_instant() {
        for text in [
            "1741082400.25",
            "1.74108240025e+09",
            "1741082400250.0",
            "1741082400250000",
            "1741082400250000000",
            "2025-03-04T11:00:00.250+0100",
            "2025-03-04T04:30:00.250000000-05:30",
            "2025-03-04T10:00:00.25Z",
            "2025-03-04 10:00:00,250",
            "2025/03/04 10:00:00.250000",
            "2025-03-04 10:00:00.25 +0000 UTC",
            "Mar 04, 2025 10:00:00.250",
        ] {
            assert_eq!(parse(text).micros, AT, "{text}");
        }
    }

    #[test]
    fn zero_and_impossible_times_are_bad() {
        for text in [
            "0001-01-01T00:00:00Z",
            "1970-01-01T00:00:00Z",
            "2025-02-30T10:00:00Z",
            "2025-03-04T25:00:00Z",
            "null",
            "0",
            "-62135596800",
            "-6.21355968e+10",
        ] {
            assert_eq!(parse(text).known, Known::Bad, "{text}");
        }
    }

    #[test]
    fn a_wrapper_gives_klog_its_year_and_zone() {
        let (local, _) = Stamp::parse_klog(b"0304 15:30:00.250000").unwrap();
        let stamp = local.within(Stamp::at(AT + 300, false));
        assert_eq!((stamp.micros, stamp.zone_minutes), (AT + 330 * 60 * SECOND, 330));
    }
}
