//! Terminal output: the Events table of `kubectl describe`, and `kubectl get` polled beside `date`.

use chrono::{DateTime, NaiveDateTime};
use foldhash::HashMap;

use super::sink::{Place, Sink, Stream, Tally};
use super::text::is_object_name;
use super::time::{Micros, SECOND, UNKNOWN_DAY, to_datetime};
use super::{Field, Level, Record, Stamp, Syntax, Value};

/// The columns of `oc get clusteroperators`, whose header `grep` removes.
const CLUSTER_OPERATOR: [&str; 6] =
    ["NAME", "VERSION", "AVAILABLE", "PROGRESSING", "DEGRADED", "SINCE"];
const NOT_STATES: [&str; 6] = ["NAME", "NAMESPACE", "AGE", "SINCE", "RESTARTS", "MESSAGE"];

#[derive(Default)]
struct Poll<'a> {
    now: Option<Micros>,
    header: Vec<&'a str>,
    /// For each row: its first condition's value, when that was seen, and since when it had held.
    seen: HashMap<&'a str, (&'a str, Micros, Micros)>,
}

/// Whether any line of `head` is a row that this module reads.
pub fn is_table(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head);
    let mut words = text.lines().take(200).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let mut dated = false;
    words.any(|words| {
        dated |= date(&words).is_some();
        event(&words).is_some()
            || (dated && (words.first() == Some(&"NAME") || is_operator_row(&words)))
    })
}

pub fn decode(document: &[u8], sink: &mut impl Sink) -> Tally {
    let mut tally = Tally::default();
    tally.streams.push(Stream::default());
    let mut poll = Poll::default();
    let mut start = 0;
    for raw in document.split_inclusive(|&b| b == b'\n') {
        let place = Place {
            line: tally.line_ends,
            raw: start..start + raw.trim_ascii_end().len(),
            stream: 0,
        };
        start += raw.len();
        tally.line_ends += 1;
        let line = raw.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let words: Vec<_> = line.split_whitespace().collect();
        if words.is_empty() {
            tally.blank += 1;
        } else if let Some(now) = date(&words) {
            poll.now = Some(now);
            tally.continuations += 1;
        } else if matches!(words[0], "NAME" | "NAMESPACE") {
            poll.header = words;
            tally.continuations += 1;
        } else if emit_event(&words, &place, sink) || poll.row(&words, &place, sink) {
            tally.records[Syntax::Table as usize] += 1;
        } else {
            tally.unparsed += 1;
        }
    }
    tally
}

fn date(words: &[&str]) -> Option<Micros> {
    any_date(words).filter(|&time| to_datetime(time).is_some())
}

/// The output of `date` in the C and English locales, or with `-Is` or `-R`.
fn any_date(words: &[&str]) -> Option<Micros> {
    if words.len() > 7 {
        return None;
    }
    let text = words.join(" ");
    if let Some((stamp, [])) = Stamp::parse(text.as_bytes()).filter(|(stamp, _)| stamp.is_dated()) {
        return Some(stamp.micros);
    }
    let zone =
        words.iter().find(|word| word.len() >= 3 && word.bytes().all(|b| b.is_ascii_uppercase()));
    let layouts = [
        "%a %b %d %H:%M:%S %Z %Y",
        "%a %b %d %I:%M:%S %p %Z %Y",
        "%a %d %b %Y %H:%M:%S %Z",
        "%a %d %b %Y %I:%M:%S %p %Z",
        "%a %d %b %H:%M:%S %Z %Y",
    ];
    let Some(local) =
        layouts.iter().find_map(|layout| NaiveDateTime::parse_from_str(&text, layout).ok())
    else {
        return DateTime::parse_from_rfc2822(&text).ok().map(|time| time.timestamp_micros());
    };
    let zoned = DateTime::parse_from_rfc2822(&format!(
        "{} {}",
        local.format("%d %b %Y %H:%M:%S"),
        zone.unwrap_or(&"GMT")
    ));
    Some(zoned.map_or(local.and_utc().timestamp_micros(), |time| time.timestamp_micros()))
}

/// An age such as `3m20s`, and the size of its last unit.
fn age(word: &str) -> Option<(Micros, Micros)> {
    let span = humantime::parse_duration(word).ok().filter(|span| span.as_secs() < 300 * 86_400)?;
    let unit = humantime::parse_duration(&format!("1{}", word.chars().last()?)).ok()?;
    Some((span.as_micros() as Micros, unit.as_micros() as Micros))
}

/// The age, object and message of an event's row, from `describe` or from `get events`.
fn event<'a>(words: &'a [&'a str]) -> Option<(Micros, &'a str, &'a [&'a str])> {
    match words {
        ["Normal" | "Warning", _, when, count, "over", _, _, message @ ..]
            if count.starts_with("(x") =>
        {
            Some((age(when)?.0, "", message))
        }
        ["Normal" | "Warning", _, when, _, message @ ..] => Some((age(when)?.0, "", message)),
        [when, "Normal" | "Warning", _, object, message @ ..] => {
            Some((age(when)?.0, object.rsplit('/').next()?, message))
        }
        _ => None,
    }
}

fn emit_event(words: &[&str], place: &Place, sink: &mut impl Sink) -> bool {
    let Some((age, name, message)) = event(words) else { return false };
    let level = if words[..2].contains(&"Warning") { Level::Warning } else { Level::Info };
    let message = message.join(" ");
    sink.record(place, &record(UNKNOWN_DAY - age, level, &message, &[("name", name)]));
    true
}

fn record<'a>(
    time: Micros,
    level: Level,
    message: &'a str,
    fields: &[(&'a str, &'a str)],
) -> Record<'a> {
    let fields = fields
        .iter()
        .map(|(key, value)| Field { key: key.as_bytes(), value: Value::bare(value.as_bytes()) });
    let message = Value::bare(message.as_bytes());
    Record {
        syntax: Syntax::Table,
        time: Stamp::at(time, true),
        level,
        message,
        fields: fields.collect(),
        ..Record::default()
    }
}

fn is_condition(word: &str) -> bool {
    matches!(word, "True" | "False" | "Unknown")
}

fn is_operator_row(words: &[&str]) -> bool {
    words.len() >= 6 && words[2..5].iter().all(|word| is_condition(word))
}

impl<'a> Poll<'a> {
    fn row(&mut self, words: &[&'a str], place: &Place, sink: &mut impl Sink) -> bool {
        let header = if is_operator_row(words) { &CLUSTER_OPERATOR[..] } else { &self.header };
        let cell = |column| {
            header.iter().position(|name| *name == column).and_then(|at| words.get(at).copied())
        };
        let (Some(now), Some(name)) =
            (self.now, cell("NAME").filter(|name| is_object_name(name.as_bytes())))
        else {
            return false;
        };
        let since = cell("SINCE").and_then(age);
        let reason = words.get(header.len()).map_or("", |word| word.trim_end_matches(':'));
        let mut observe = |time, column: &str, value, reason| {
            let subject = column[..column.len().min(1)].to_owned()
                + &column.get(1..).unwrap_or_default().to_lowercase();
            let namespace = cell("NAMESPACE").unwrap_or_default();
            let fields = [
                ("name", name),
                ("namespace", namespace),
                ("condition", &subject),
                ("status", value),
                ("reason", reason),
            ];
            sink.record(place, &record(time, Level::Info, "", &fields));
        };
        let is_state =
            |(column, _): &(&&str, &&str)| column.is_ascii() && !NOT_STATES.contains(column);
        let mut since = since.filter(|_| header == CLUSTER_OPERATOR);
        for (column, value) in header.iter().zip(words).filter(is_state) {
            // SINCE belongs to the first condition. If it has reset and the value has not changed,
            // the condition went away and came back between two polls.
            if let Some((held, unit)) = since.take_if(|_| is_condition(value)) {
                let changed = now - held;
                if let Some((before, polled, earlier)) =
                    self.seen.insert(name, (value, now, changed))
                    && before == *value
                    && changed - earlier > unit.max(SECOND)
                {
                    observe(
                        polled.max((polled + changed) / 2),
                        column,
                        if *value == "True" { "False" } else { "True" },
                        "",
                    );
                }
            }
            observe(now, column, value, reason);
        }
        true
    }
}
