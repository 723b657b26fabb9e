//! The prefixes that runtimes, kubectl and log stores put before a line.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till1, take_while_m_n, take_while1};
use nom::character::complete::{char, digit1, space0, space1};
use nom::combinator::{opt, value};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

use super::json::{Members, nested_end};
use super::pairs::{Pairs, starts_with_key};
use super::syntax::klog;
use super::text::{find_either, first_word, is_object_name, is_pod_name, split_once};
use super::time::Stamp;

/// The left side of a terminal's pane, as k9s draws it.
pub const FRAME: &[u8] = "│ ".as_bytes();

/// What the wrappers around a line say of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Envelope<'a> {
    pub time: Stamp,
    pub namespace: &'a [u8],
    pub pod: &'a [u8],
    pub container: &'a [u8],
    /// The level that a log store kept after it dropped the line's header.
    pub level: super::Level,
}

impl<'a> Envelope<'a> {
    /// The innermost time is the nearest to the event.
    pub fn received(&mut self, time: Stamp) {
        if !time.is_missing() {
            self.time = time.within(self.time);
        }
    }

    /// Takes the labels in a JSON object.
    #[inline(never)]
    pub fn label_all(&mut self, labels: &'a [u8]) {
        Members::new(labels).for_each(|label| self.label(label.key, label.value.raw));
    }

    /// Container Insights names a stream `…containers.<pod>_<namespace>_<container>-<id>.log`.
    pub fn cloudwatch_stream(&mut self, name: &'a [u8]) {
        self.pod = name;
        if let Some((head, rest)) = split_once(name, b'_')
            && let Some((namespace, container)) = split_once(rest, b'_')
        {
            self.pod = head.rsplit(|&b| b == b'.').next().unwrap_or(head);
            self.namespace = namespace;
            self.container = memchr::memrchr(b'-', container)
                .filter(|at| container.len() - at > 32)
                .map_or(container, |at| &container[..at]);
        }
    }

    /// Takes a label of Loki, Fluent Bit, Vector, OTLP, GCP or stern.
    pub fn label(&mut self, key: &[u8], value: &'a [u8]) {
        match key {
            b"namespace"
            | b"namespace_name"
            | b"pod_namespace"
            | b"k8s.namespace.name"
            | b"k8s_namespace_name" => {
                self.namespace = value;
            }
            b"pod" | b"pod_name" | b"podName" | b"k8s.pod.name" | b"k8s_pod_name" => {
                self.pod = value
            }
            b"container"
            | b"container_name"
            | b"containerName"
            | b"k8s.container.name"
            | b"k8s_container_name"
            | b"CONTAINER_NAME" => self.container = value,
            _ => {}
        }
    }
}

type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// A piece of a line that a container runtime split.
#[derive(Clone, Copy)]
pub struct Piece {
    pub stderr: bool,
    pub last: bool,
}

/// CRI's ` stderr F ` after the time.
#[inline]
pub fn cri(after_time: &[u8]) -> Parsed<'_, Piece> {
    let stderr = alt((value(true, tag(" stderr ")), value(false, tag(" stdout "))));
    let last = alt((value(true, char('F')), value(false, char('P'))));
    terminated((stderr, last), opt(char(' ')))
        .map(|(stderr, last)| Piece { stderr, last })
        .parse(after_time)
}

/// What follows the `time` of journald or syslog (` host unit[7]: `), of `aws logs tail`
/// (` stream `) or of logcli (` {label="value"} `).
pub fn after_time<'a>(
    time: &[u8],
    text: &'a [u8],
    envelope: &mut Envelope<'a>,
) -> Option<&'a [u8]> {
    journal_origin(text, envelope)
        .or_else(|| cloudwatch_origin(time, text, envelope))
        .or_else(|| loki_labels(text, envelope))
        .or_else(|| after_zone(text))
}

/// Google's console copies an entry as its time, the name of a zone and its JSON.
fn after_zone(text: &[u8]) -> Option<&[u8]> {
    let (zone, rest) = first_word(text.strip_prefix(b" ")?);
    let is_zone = (3..=5).contains(&zone.len()) && zone.iter().all(u8::is_ascii_uppercase);
    (is_zone && zone.ends_with(b"T") && rest.starts_with(b"{\"")).then_some(rest)
}

/// `unit[7]: `
fn process(text: &[u8]) -> Parsed<'_, &[u8]> {
    // Each frame of a Go stack trace comes here, and is one long word.
    let end = find_either(text, 0, b' ', b'[').filter(|&end| end > 0).ok_or(nom::Err::Error(()))?;
    let (unit, rest) = text.split_at(end);
    value(unit, (char('['), digit1, tag("]:"), opt(char(' ')))).parse(rest)
}

fn journal_origin<'a>(text: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let word = || preceded(char(' '), take_till1(|b| matches!(b, b' ' | b'[')));
    let process = || preceded(char(' '), process);
    let zone = (
        char(' '),
        take_while_m_n(3, 5, |b: u8| b.is_ascii_uppercase() || b"+-0123456789".contains(&b)),
    );
    let unit: Parsed<'_, _> =
        alt((preceded(word(), process()), preceded((zone, word()), process()))).parse(text);
    let (rest, unit) = unit.ok()?;
    envelope.container = unit;
    Some(rest)
}

/// The AWS CLI writes milliseconds with six digits, in UTC.
fn cloudwatch_origin<'a>(
    time: &[u8],
    text: &'a [u8],
    envelope: &mut Envelope<'a>,
) -> Option<&'a [u8]> {
    if time.len() != 32 || !time.ends_with(b"000+00:00") {
        return None;
    }
    let text = text.strip_prefix(b" ")?;
    let (stream, rest) = split_once(text, b' ').unwrap_or((text, &[]));
    let is_generated = stream.len() >= 20 && stream.iter().any(u8::is_ascii_digit);
    (stream.first()?.is_ascii_alphanumeric() && (is_generated || starts_record(rest))).then(|| {
        envelope.cloudwatch_stream(stream);
        rest
    })
}

fn loki_labels<'a>(text: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let labels = text
        .strip_prefix(b" ")
        .filter(|l| l.starts_with(b"{}") || (l.starts_with(b"{") && starts_with_key(&l[1..])))?;
    let end = nested_end(labels, 0).ok()?;
    for label in Pairs::new(&labels[1..end - 1]) {
        envelope.label(label.key.trim_prefix(b",").trim_ascii(), label.value.raw);
    }
    Some(labels[end..].trim_ascii_start())
}

/// Takes off one prefix that does not start with a time.
pub fn prefix<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    match line.first()? {
        b'>' => Some(line[1..].trim_prefix(b" ")),
        b'[' => {
            let part = |end| take_till1(move |b| b == end);
            let kubectl: Parsed<'_, _> =
                (tag("[pod/"), part(b'/'), char('/'), part(b']'), char(']'), opt(char(' ')))
                    .parse(line);
            let Ok((rest, (_, pod, _, container, _, _))) = kubectl else {
                return match after_uptime(line) {
                    Some(rest) => journal_origin(rest, envelope),
                    None => bracketed_pod(line, envelope),
                };
            };
            (envelope.pod, envelope.container) = (pod, container);
            Some(rest)
        }
        // Concatenated files, and GitHub's steps, leave a BOM inside the text.
        0xEF => line.strip_prefix("\u{feff}".as_bytes()),
        0xE2 => Some(line.strip_prefix(FRAME)?.trim_suffix("│".as_bytes()).trim_ascii_end()),
        b' ' | b'\t' => None,
        // `journalctl -o short-full` puts the weekday before the date.
        b'F'..=b'W' if let Some(dated) = after_weekday(line) => Some(dated),
        _ => stern(line, envelope)
            .or_else(|| envelope.time.is_missing().then(|| github_step(line)).flatten())
            .or_else(|| tagged(line, envelope))
            .or_else(|| syslog_tag(line, envelope))
            .or_else(|| pod_alone(line, envelope)),
    }
}

fn after_weekday(line: &[u8]) -> Option<&[u8]> {
    let (day, rest) = line.split_first_chunk::<4>()?;
    let is_day = [b"Mon ", b"Tue ", b"Wed ", b"Thu ", b"Fri ", b"Sat ", b"Sun "].contains(&day);
    let (_, after_time) = is_day.then(|| Stamp::parse(rest))??;
    journal_origin(after_time, &mut Envelope::default()).map(|_| rest)
}

/// `journalctl -o short-monotonic` starts with the seconds since boot.
fn after_uptime(line: &[u8]) -> Option<&[u8]> {
    let uptime: Parsed<'_, _> =
        (char('['), space0, digit1, char('.'), digit1, char(']')).parse(line);
    uptime.ok().map(|(rest, _)| rest)
}

/// Whether a record, or a wrapper's time, starts here.
pub fn starts_record(text: &[u8]) -> bool {
    match text {
        [b'{', b'"', ..] => true,
        [b'[', rest @ ..] => Stamp::parse(rest).is_some(),
        _ => {
            klog::has_header(text)
                || [&b"time="[..], b"level=", b"ts="].iter().any(|key| text.starts_with(key))
                || Stamp::parse(text).is_some()
        }
    }
}

/// Whether a record starts here, or behind one prefix.
pub fn wraps_record<'a>(text: &'a [u8], mut envelope: Envelope<'a>) -> bool {
    starts_record(text) || prefix(text, &mut envelope).is_some_and(starts_record)
}

/// stern's `[namespace ]pod container `.
fn stern<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let name = |text: &'a [u8]| {
        let (name, rest) = split_once(text, b' ').unwrap_or((text, &[]));
        is_object_name(name).then_some((name, rest))
    };
    let (first, rest) = name(line)?;
    // A date would pass for the name of a container.
    let (second, after_two) = name(rest).filter(|_| !starts_record(rest))?;
    let third = name(after_two);
    // Before a line with no header, only the look of a pod's name tells the prefix from words.
    let with_namespace = !starts_record(after_two)
        && third.is_some_and(|(_, rest)| {
            starts_record(rest) || (is_pod_name(second) && !is_pod_name(first))
        });
    if let Some((container, rest)) = third.filter(|_| with_namespace) {
        (envelope.namespace, envelope.pod, envelope.container) = (first, second, container);
        return Some(rest);
    }
    if !starts_record(after_two) && !is_pod_name(first) {
        return None;
    }
    (envelope.pod, envelope.container) = (first, second);
    Some(after_two)
}

/// stern's `pod ` where it leaves out the container.
fn pod_alone<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let (pod, rest) = split_once(line, b' ')?;
    after_pod(pod, rest, envelope)
}

/// kubetail's `[pod] `.
fn bracketed_pod<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let (pod, rest) = split_once(&line[1..], b']')?;
    after_pod(pod, rest.strip_prefix(b" ")?, envelope)
}

/// Gives the `rest` if `pod` is a prefix. After a wrapper's time it may begin a message instead, as
/// kopf's `[name] ` does, so there a record must follow.
fn after_pod<'a>(pod: &'a [u8], rest: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let fits = is_pod_name(pod)
        && is_object_name(pod)
        && (starts_record(rest) || envelope.time.is_missing());
    fits.then(|| {
        envelope.pod = pod;
        rest
    })
}

/// `unit[7]: `, which is left of journald's prefix once its time and host are cut off.
fn syslog_tag<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    // The lines of klog's traces start with `Trace[7]: `.
    let (rest, unit) = process(line).ok().filter(|(_, unit)| is_object_name(unit))?;
    envelope.container = unit;
    Some(rest)
}

/// `job⇥step⇥` from `gh run view --log`, also after its tabs became blanks.
fn github_step(line: &[u8]) -> Option<&[u8]> {
    fn after_column(text: &[u8]) -> Option<&[u8]> {
        let end = text.windows(2).take(160).position(|pair| pair[0] == b'\t' || pair == b"  ")?;
        Some(text[end..].trim_ascii_start())
    }
    let rest = after_column(after_column(line)?)?;
    let rest = rest.trim_prefix("\u{feff}".as_bytes());
    Stamp::parse(rest).filter(|(time, _)| time.is_dated()).map(|_| rest)
}

/// Compose's `name | `, and Fluent Bit's `tag: [time, {…}]`.
fn tagged<'a>(line: &'a [u8], envelope: &mut Envelope<'a>) -> Option<&'a [u8]> {
    let (label, rest) = first_word(line);
    if !rest.starts_with(b"|") && !label.ends_with(b":") {
        return None;
    }
    let name = take_while1(|b: u8| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
    let compose: Parsed<'_, _> = terminated(name, (space1, tag("| "))).parse(line);
    if let Ok((rest, name)) = compose {
        envelope.pod = name;
        return Some(rest);
    }
    let (time, _) = Stamp::parse(rest.strip_prefix(b"[")?)?;
    let object = rest[find_either(rest, 0, b'{', b'{')?..].strip_suffix(b"]")?;
    envelope.received(time);
    Some(object)
}

/// The container whose log follows a `==== START logs for container c of pod ns/p ====` line.
pub fn dump_section(line: &[u8]) -> Option<Envelope<'_>> {
    let (container, rest) = first_word(line.strip_prefix(b"==== START logs for container ")?);
    let (namespace, pod) = split_once(first_word(rest.strip_prefix(b"of pod ")?).0, b'/')?;
    Some(Envelope { namespace, pod, container, ..Envelope::default() })
}
