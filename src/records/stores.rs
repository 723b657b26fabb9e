//! The JSON that Docker and log stores wrap lines in.

use std::borrow::Cow;

use branches::unlikely;

use super::json::{Members, elements, lookup};
use super::text::ESCAPE;
use super::wrappers::{Envelope, Piece, starts_record};
use super::{Level, Record, Shape, Stamp, Value};

/// A line taken out of its wrapper.
pub struct Entry<'a> {
    pub envelope: Envelope<'a>,
    pub line: Cow<'a, [u8]>,
    pub piece: Option<Piece>,
}

/// Calls `each` with the lines that `record` wraps. Says whether it is a wrapper at all.
pub fn unwrap<'a>(
    raw: &[u8],
    record: &Record<'a>,
    mut envelope: Envelope<'a>,
    mut each: impl FnMut(Entry<'a>),
) -> bool {
    let mut payload = None;
    let mut labelled = false;
    let mut docker_stream = None;
    envelope.received(record.time);
    for field in &record.fields {
        let value = field.value;
        match field.key {
            b"log" if value.shape != Shape::Nested => payload = Some(value),
            b"textPayload" | b"jsonPayload" | b"MESSAGE" => payload = Some(value),
            b"line" | b"body" | b"Body"
                if record.message.raw.is_empty() && value.shape != Shape::Bare =>
            {
                payload = Some(value);
            }
            b"stream" => docker_stream = Some(value.raw == b"stderr"),
            b"__REALTIME_TIMESTAMP" => envelope.received(Stamp::of_value(value)),
            b"kubernetes" | b"labels" | b"resource" => {
                let labels = lookup(value.raw, &["labels"])
                    .filter(|_| field.key == b"resource")
                    .unwrap_or(value);
                envelope.label_all(labels.raw);
                labelled |= field.key == b"kubernetes";
            }
            b"logStreamName" | b"logStream" | b"@logStream" => {
                envelope.cloudwatch_stream(value.raw);
                labelled = true;
            }
            b"resourceLogs" => return in_time_order(otlp(value, envelope), each),
            b"data" | b"streams" if record.message.raw.is_empty() => {
                return in_time_order(loki(value, envelope), each);
            }
            key => {
                envelope.label(key, value.raw);
                labelled |= matches!(key, b"podName" | b"source_type" | b"ingestionTime");
            }
        }
    }
    let text = match payload {
        Some(payload) if record.message.raw.is_empty() => {
            journal_bytes(payload).unwrap_or_else(|| payload.text())
        }
        // Fluent Bit merged the line's own fields into its record.
        Some(_) => return false,
        None if record.level != Level::Unknown => return false,
        None if labelled || holds_record(record.message.raw) => record.message.text(),
        None => return false,
    };
    envelope.level = record.level;
    // Only Docker marks the last piece of a line, with its line end.
    let is_docker = payload.is_some()
        && record.fields.len() <= 3
        && !labelled
        && record.time.known == super::time::Known::All
        && raw.starts_with(b"{\"log\"");
    let piece = docker_stream
        .filter(|_| is_docker)
        .map(|stderr| Piece { stderr, last: text.ends_with(b"\n") });
    each(Entry { envelope, line: text, piece });
    true
}

/// The labels of a record into which a shipper merged its own fields.
#[inline(always)]
pub fn merged_labels<'a>(record: &Record<'a>, envelope: &mut Envelope<'a>) {
    if unlikely(record.has_nested)
        && let Some(labels) =
            record.fields.iter().rev().take(3).find(|field| field.key == b"kubernetes")
    {
        envelope.label_all(labels.value.raw);
    }
}

fn holds_record(raw: &[u8]) -> bool {
    starts_record(raw)
        || raw.starts_with(b"{\\\"")
        || raw.starts_with(b"\\u001b")
        || raw.first() == Some(&ESCAPE)
}

/// journald writes a message with control characters as an array of bytes.
fn journal_bytes(value: Value<'_>) -> Option<Cow<'_, [u8]>> {
    let is_array = value.shape == Shape::Nested && value.raw.starts_with(b"[");
    let bytes = elements(value.raw)
        .filter_map(|byte| std::str::from_utf8(byte.raw).ok()?.parse::<u8>().ok());
    is_array.then(|| Cow::Owned(bytes.collect()))
}

/// The line in a row that `aws logs get-query-results` gives, if this is one.
pub fn query_row<'a>(row: &'a [u8], mut envelope: Envelope<'a>) -> Option<Entry<'a>> {
    if !row.starts_with(br#"[{"field":"#) {
        return None;
    }
    let mut message = None;
    for cell in elements(row) {
        let value = lookup(cell.raw, &["value"])?;
        match lookup(cell.raw, &["field"])?.raw {
            b"@timestamp" => envelope.received(Stamp::of_value(value)),
            b"@logStream" => envelope.cloudwatch_stream(value.raw),
            b"@message" | b"log" => message = Some(value),
            _ => {}
        }
    }
    Some(Entry { envelope, line: message?.text(), piece: None })
}

/// Whether journalctl has left out the entry's message for its size.
pub fn is_omitted(record: &Record<'_>) -> bool {
    record.message.raw.is_empty()
        && record
            .field("MESSAGE")
            .is_some_and(|text| (text.shape, text.raw) == (Shape::Bare, b"null"))
}

fn children<'a>(parent: Value<'a>, path: &[&str]) -> impl Iterator<Item = Value<'a>> + use<'a> {
    elements(lookup(parent.raw, path).map_or(&[], |array| array.raw))
}

fn otlp<'a>(resources: Value<'a>, outer: Envelope<'a>) -> Vec<Entry<'a>> {
    let label = |attributes: &mut dyn Iterator<Item = Value<'a>>, envelope: &mut Envelope<'a>| {
        for attribute in attributes {
            if let (Some(key), Some(value)) =
                (lookup(attribute.raw, &["key"]), lookup(attribute.raw, &["value", "stringValue"]))
                && key.raw.starts_with(b"k8s.")
            {
                envelope.label(key.raw, value.raw);
            }
        }
    };
    let mut entries = Vec::new();
    for resource in elements(resources.raw) {
        let mut shared = outer;
        label(&mut children(resource, &["resource", "attributes"]), &mut shared);
        for record in
            children(resource, &["scopeLogs"]).flat_map(|scope| children(scope, &["logRecords"]))
        {
            let (mut envelope, mut body) = (shared, None);
            for field in Members::new(record.raw) {
                match field.key {
                    b"timeUnixNano" if field.value.raw != b"0" => {
                        envelope.time = Stamp::of_value(field.value)
                    }
                    b"observedTimeUnixNano" if envelope.time.is_missing() => {
                        envelope.time = Stamp::of_value(field.value)
                    }
                    b"severityText" => {
                        envelope.level = Level::parse(field.value.raw).unwrap_or_default()
                    }
                    b"attributes" => label(&mut elements(field.value.raw), &mut envelope),
                    b"body" => body = lookup(field.value.raw, &["stringValue"]),
                    _ => {}
                }
            }
            entries.extend(body.map(|body| Entry { envelope, line: body.text(), piece: None }));
        }
    }
    entries
}

/// The answer of Loki's query API, or the body of its push API.
fn loki<'a>(data: Value<'a>, outer: Envelope<'a>) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for stream in elements(lookup(data.raw, &["result"]).unwrap_or(data).raw) {
        let mut envelope = outer;
        let labels = lookup(stream.raw, &["stream"]).unwrap_or_default();
        envelope.label_all(labels.raw);
        for pair in children(stream, &["values"]) {
            let mut pair = elements(pair.raw);
            if let (Some(time), Some(line)) = (pair.next(), pair.next()) {
                envelope.time = Stamp::of_value(time);
                entries.push(Entry { envelope, line: line.text(), piece: None });
            }
        }
    }
    entries
}

fn in_time_order<'a>(mut entries: Vec<Entry<'a>>, each: impl FnMut(Entry<'a>)) -> bool {
    let time = |entry: &Entry<'_>| entry.envelope.time.micros;
    if entries.first().map(time) > entries.get(entries.len().min(16).saturating_sub(1)).map(time) {
        entries.reverse();
    }
    entries.sort_by_key(time);
    let found = !entries.is_empty();
    entries.into_iter().for_each(each);
    found
}
