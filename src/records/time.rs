//! Every way in which logs write a time.

use std::cell::Cell;

use branches::unlikely;
use chrono::{DateTime, Datelike, NaiveDate, Utc};
use nom::branch::alt;
use nom::bytes::complete::{take, take_while_m_n};
use nom::character::complete::{char, one_of, space1};
use nom::combinator::opt;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::json;
use super::record::{Shape, Value};
use super::text::{count_digits, padded};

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
    pub zone_minutes: i32,
    pub source: Source,
}

/// Whose time a record has.
// With this size a stamp has no padding, which would be copied byte by byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u16)]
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

    #[inline(always)]
    pub fn is_missing(&self) -> bool {
        self.known == Known::Nothing
    }

    pub fn is_usable(&self) -> bool {
        !matches!(self.known, Known::Nothing | Known::Bad)
    }

    #[inline(always)]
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
        match text {
            [b'0'..=b'9', _, _, _, b'-' | b'/', ..] => calendar(text),
            [b'0'..=b'9' | b'-', ..] | [b'A'..=b'Z', b'a'..=b'z', _, b' ', ..] => {
                let (rest, stamp) = uncommon(text).ok()?;
                Some((stamp, rest))
            }
            _ => None,
        }
    }

    /// A time at the start of a line, bare or in brackets.
    #[inline(always)]
    pub fn leading(line: &[u8]) -> Option<(Self, &[u8])> {
        let inside = line.strip_prefix(b"[");
        let (time, rest) = Self::parse(inside.unwrap_or(line))?;
        let rest = if inside.is_some() { rest.strip_prefix(b"]")? } else { rest };
        let rest = rest.trim_prefix(b":");
        rest.first().is_none_or(|b| matches!(b, b' ' | b'\t' | b'[')).then_some((time, rest))
    }

    /// A number of seconds, or of smaller units, since 1970.
    #[inline(never)]
    pub fn parse_epoch(text: &[u8]) -> Option<(Self, &[u8])> {
        epoch(text).ok().map(|(rest, stamp)| (stamp, rest))
    }

    /// klog's `mmdd hh:mm:ss.uuuuuu`.
    #[inline(always)]
    pub fn parse_klog(text: &[u8]) -> Option<(Self, &[u8])> {
        let (rest, clock) = by_minute::<10>(text, klog_minute).ok()?;
        Some((clock.stamp(Known::NoYear, 0), rest))
    }

    #[inline(always)]
    fn checked(self) -> Self {
        if unlikely(self.is_dated() && !POSSIBLE.contains(&self.micros)) { Self::BAD } else { self }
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
    #[inline(always)]
    pub fn within(self, wrapper: Self) -> Self {
        if self.known == Known::Bad || wrapper.is_missing() {
            self
        } else {
            self.completed(wrapper)
        }
    }

    #[inline]
    fn completed(self, wrapper: Self) -> Self {
        const PROMPT: Micros = 2 * SECOND;
        let source = |is_prompt| if is_prompt { Source::Own } else { Source::PrintedLater };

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
        let zone_minutes = if zoned { (-zone / (60 * SECOND)) as i32 } else { 0 };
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

/// Stands for a day, hour, minute or second that does not exist, and makes any sum negative.
const NEVER: Micros = Micros::MIN / 4;

#[derive(Clone, Copy)]
struct Clock {
    micros: Micros,
    whole_seconds: bool,
}

impl Clock {
    #[inline(always)]
    fn after(self, start: Micros) -> Self {
        Self { micros: start + self.micros, ..self }
    }

    #[inline(always)]
    fn stamp(self, known: Known, zone_minutes: i32) -> Stamp {
        let micros = self.micros - Micros::from(zone_minutes) * 60 * SECOND;
        let stamp = Stamp {
            micros,
            known,
            whole_seconds: self.whole_seconds,
            zone_minutes,
            source: Source::Own,
        };
        if unlikely(micros < 0) { Stamp::BAD } else { stamp.checked() }
    }
}

fn hour_and_minute(input: &[u8]) -> Parsed<'_, Micros> {
    let time = |(hour, _, minute)| {
        if hour < 24 && minute < 60 {
            Micros::from(hour * 60 + minute) * 60 * SECOND
        } else {
            NEVER
        }
    };
    (digits::<2>, char(':'), digits::<2>).map(time).parse(input)
}

/// `:ss`, with any fraction.
#[inline(always)]
fn seconds_part(input: &[u8]) -> Parsed<'_, Clock> {
    let [b':', tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] = input else {
        return Err(nom::Err::Error(()));
    };
    let second = Micros::from((tens - b'0') * 10 + (ones - b'0'));
    let micros = if second <= 60 { second * SECOND } else { NEVER };
    if !matches!(rest, [b'.' | b',', b'0'..=b'9', ..]) {
        return Ok((rest, Clock { micros, whole_seconds: true }));
    }
    let (rest, fraction) = fraction(&rest[1..]);
    Ok((rest, Clock { micros: micros + fraction, whole_seconds: false }))
}

/// The digits after the point, in millionths.
#[inline(always)]
fn fraction(mut rest: &[u8]) -> (&[u8], Micros) {
    let mut micros = 0;
    for worth in [100_000, 10_000, 1000, 100, 10, 1] {
        let [digit @ b'0'..=b'9', tail @ ..] = rest else { return (rest, micros) };
        (micros, rest) = (micros + Micros::from(digit - b'0') * worth, tail);
    }
    while let [b'0'..=b'9', tail @ ..] = rest {
        rest = tail;
    }
    (rest, micros)
}

fn clock(input: &[u8]) -> Parsed<'_, Clock> {
    (hour_and_minute, seconds_part).map(|(minute, clock)| clock.after(minute)).parse(input)
}

/// A time whose first `N` bytes give the minute, which is nearly always that of the line before.
#[inline(always)]
fn by_minute<const N: usize>(
    input: &[u8],
    minute: fn(&[u8]) -> Parsed<'_, Micros>,
) -> Parsed<'_, Clock> {
    thread_local! {
        // One for each layout, since a wrapper and its line may differ in theirs.
        static LAST: [Cell<(u128, Micros)>; 3] = const { [const { Cell::new((0, NEVER)) }; 3] };
    }
    let (head, rest) = input.split_first_chunk::<N>().ok_or(nom::Err::Error(()))?;
    let mut text = [0; 16];
    text[..N].copy_from_slice(head);
    let (known, mut start) = LAST.with(|last| last[N / 6].get());
    if known != u128::from_le_bytes(text) {
        start = minute(head)?.1;
        LAST.with(|last| last[N / 6].set((u128::from_le_bytes(text), start)));
    }
    seconds_part(rest).map(|(rest, clock)| (rest, clock.after(start)))
}

fn midnight(year: i32, month: u32, day: u32) -> Micros {
    NaiveDate::from_ymd_opt(year, month, day)
        .map_or(NEVER, |date| Micros::from(date.to_epoch_days()) * DAY)
}

#[cold]
fn calendar_minute(input: &[u8]) -> Parsed<'_, Micros> {
    let date = (digits::<4>, one_of("-/"), digits::<2>, one_of("-/"), digits::<2>)
        .map(|(year, _, month, _, day)| midnight(year as i32, month, day));
    (date, one_of("T t"), hour_and_minute).map(|(date, _, time)| date + time).parse(input)
}

#[cold]
fn klog_minute(input: &[u8]) -> Parsed<'_, Micros> {
    (digits::<2>, digits::<2>, char(' '), hour_and_minute)
        .map(|(month, day, _, time)| midnight(STAND_IN_YEAR, month, day) + time)
        .parse(input)
}

fn offset(input: &[u8]) -> Parsed<'_, i32> {
    let minutes = preceded(opt(char(':')), digits::<2>);
    let (rest, (_, sign, hours, minutes)) =
        (opt(char(' ')), one_of("+-"), digits::<2>, minutes).parse(input)?;
    let offset = (hours * 60 + minutes) as i32;
    Ok((rest.trim_prefix(b" UTC"), if sign == '-' { -offset } else { offset }))
}

/// RFC 3339 and its looser relatives: a blank for the `T`, slashes, a comma, no zone.
#[inline(always)]
fn calendar(input: &[u8]) -> Option<(Stamp, &[u8])> {
    let (rest, clock) = by_minute::<16>(input, calendar_minute).ok()?;
    let (known, minutes, rest) = match rest {
        [b'Z' | b'z', rest @ ..] | [b' ', b'U', b'T', b'C', rest @ ..] => (Known::All, 0, rest),
        [b'+' | b'-', ..] | [b' ', b'+' | b'-', ..] if let Ok((rest, minutes)) = offset(rest) => {
            (Known::All, minutes, rest)
        }
        _ => (Known::NoZone, 0, rest),
    };
    Some((clock.stamp(known, minutes), rest))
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
    let (rest, clock) = by_minute::<5>(input, hour_and_minute)?;
    Ok((rest, clock.stamp(Known::TimeOfDay, 0)))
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
    Ok((rest, clock.after(midnight(year, month.number_from_month(), day as u32)).stamp(known, 0)))
}

/// Seconds, milliseconds, microseconds or nanoseconds, told apart by their size.
#[inline(always)]
fn epoch(input: &[u8]) -> Parsed<'_, Stamp> {
    let whole = count_digits(input);
    let fraction = match &input[whole..] {
        [b'.', digits @ ..] => count_digits(digits),
        _ => 0,
    };
    let (rest, exponent) = match &input[whole + usize::from(fraction > 0) + fraction..] {
        rest @ [b'e' | b'E', ..] => opt(exponent).parse(rest)?,
        rest => (rest, None),
    };
    if whole == 0 || !matches!(whole + exponent.unwrap_or(0) as usize, 10 | 13 | 16 | 19) {
        return Err(nom::Err::Error(()));
    }
    // In any of these units, the first 16 digits are the microseconds.
    let bytes_from = |at| u128::from_le_bytes(padded(&input[at..]));
    let first = |count: usize| !u128::MAX.unbounded_shl(8 * count.min(16) as u32);
    let without_point = bytes_from(0) & first(whole) | bytes_from(1) & !first(whole);
    let digits = without_point & first(whole + fraction);
    let micros = eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64);
    Ok((rest, Stamp::at(micros, whole + fraction <= 10).checked()))
}

/// Joins neighbours into pairs, fours and an eight. The first digit is the lowest byte.
#[inline(always)]
fn eight_digits(text: u64) -> Micros {
    let join = |parts: u64, mask: u64, worth: u64, bits: u32| {
        (parts & mask).wrapping_mul(worth << bits | 1) >> bits
    };
    let pairs = join(text, 0x0F0F_0F0F_0F0F_0F0F, 10, 8);
    let fours = join(pairs, 0x00FF_00FF_00FF_00FF, 100, 16);
    join(fours, 0x0000_FFFF_0000_FFFF, 10_000, 32) as Micros
}

fn exponent(input: &[u8]) -> Parsed<'_, u32> {
    preceded((one_of("eE"), opt(char('+'))), alt((digits::<2>, digits::<1>))).parse(input)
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
            "1741082400.250000000000000000000001",
            "1741082400250.0",
            "1741082400250000.75",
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
    fn an_epoch_is_in_whole_seconds_if_it_has_ten_digits_at_most() {
        for (text, whole) in [
            ("1741082400", true),
            ("1.741082400e9", true),
            ("1.7410824e+09", true),
            ("1741082400.0", false),
            ("1.7410824000e9", false),
            ("1741082400000", false),
        ] {
            assert_eq!(parse(text), Stamp::at(AT - SECOND / 4, whole), "{text}");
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
