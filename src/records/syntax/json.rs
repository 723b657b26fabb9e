//! JSON records, under any common key names.

use crate::records::contexts::Contexts;
use crate::records::json::{Damage, Members, elements};
use crate::records::text::split_once;
use crate::records::{Field, Level, Record, Shape, Syntax, Value};

/// Parses the object that `line` starts with, and gives its length.
#[inline]
pub fn parse<'a>(
    line: &'a [u8],
    record: &mut Record<'a>,
    contexts: &Contexts,
) -> Result<usize, Damage> {
    let mut members = Members::new(line);
    while let Some(field) = members.next() {
        if field.value.shape == Shape::Nested {
            add_nested(field, record);
            continue;
        }
        record.add(field);
        let ends_header = std::ptr::eq(record.message.raw, field.value.raw)
            && record.fields.iter().all(|field| field.key == b"caller");
        if ends_header
            && record.level != Level::Unknown
            && !record.time.is_missing()
            && !field.value.raw.is_empty()
        {
            let known;
            (record.context, known) = contexts.find(members.rest());
            members.step_over(known);
        }
    }
    if record.message.raw.is_empty() && record.level != Level::Unknown {
        record.find_message();
    }
    record.syntax = match line {
        [b'{', b'"', b't', b's', b'"', ..] if record.level == Level::Unknown => Syntax::KlogJson,
        _ if is_zap(line) => Syntax::ZapJson,
        _ => Syntax::Json,
    };
    // klog's JSON has no level: its errors are the records without a verbosity.
    if record.level == Level::Unknown && record.field("v").is_some() {
        record.level = Level::Info;
    }
    members.finish()
}

/// zap writes `level` and then `ts`.
#[inline]
fn is_zap(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(br#"{"level":"#) else { return false };
    matches!(
        split_once(rest, b','),
        Some((_, [b'"', b't', b's', b'"', ..] | [b' ', b'"', b't', b's', b'"', ..]))
    )
}

/// Lifts out the fields that loggers keep one level down.
#[inline(never)]
fn add_nested<'a>(field: Field<'a>, record: &mut Record<'a>) {
    match field.key {
        b"fields" | b"mdc" | b"contextMap" | b"extra" | b"attributes" | b"json" | b"context"
        | b"Properties"
            if field.value.raw.starts_with(b"{") =>
        {
            record.context = record.context.only_if_known();
            Members::new(field.value.raw).for_each(|inner| record.add(inner));
        }
        b"span" => add_span(field.value, record),
        b"spans" => elements(field.value.raw).for_each(|span| add_span(span, record)),
        b"instant" => record.add(Field { key: b"ts", ..field }),
        _ => record.add(field),
    }
}

/// A span's `name` is its own, never that of an object.
fn add_span<'a>(span: Value<'a>, record: &mut Record<'a>) {
    record.context = record.context.only_if_known();
    for field in Members::new(span.raw).filter(|field| field.key != b"name").take(16) {
        if !record.fields.iter().take(64).any(|known| known.key == field.key) {
            record.fields.push(field);
        }
    }
}
