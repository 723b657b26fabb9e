//! JSON records, under any common key names.

use branches::{likely, unlikely};

use crate::records::contexts::Contexts;
use crate::records::json::{Damage, Members, elements};
use crate::records::text::split_once;
use crate::records::{Field, Level, Record, Shape, Stamp, Syntax, Value};

/// Parses the object that `line` starts with, and gives its length.
#[inline(always)]
pub fn parse<'a>(
    line: &'a [u8],
    record: &mut Record<'a>,
    contexts: &Contexts,
) -> Result<usize, Damage> {
    let mut members = Members::new(line);
    // A key that is expected costs one comparison, and most logs have zap's.
    let is_zap = likely(line.starts_with(br#"{"level":""#))
        && (likely(add_info(&mut members, record)) || add_if(br#""level":"#, &mut members, record))
        && (likely(add_time(&mut members, record)) || add_if(br#","ts":"#, &mut members, record));
    if is_zap && !likely(add_if(br#","msg":"#, &mut members, record)) {
        add_if(br#","logger":"#, &mut members, record);
        add_if(br#","msg":"#, &mut members, record);
    }
    let mut in_header = true;
    loop {
        if in_header && !record.message.raw.is_empty() {
            in_header = false;
            if record.has_header() && record.fields.iter().all(|field| field.key == b"caller") {
                let known;
                (record.context, known) = contexts.find(members.rest());
                members.step_over(known);
            }
        }
        match members.next() {
            Some(field) if unlikely(field.value.shape == Shape::Nested) => {
                add_nested(field, record)
            }
            Some(field) => record.add(field),
            None => break,
        }
    }
    if likely(is_zap && !record.message.raw.is_empty()) {
        record.syntax = Syntax::ZapJson;
        return members.finish();
    }
    if record.message.raw.is_empty() && record.level != Level::Unknown {
        record.find_message();
    }
    if (record.is_bunyan || record.is_python) && record.logger.is_empty() {
        record.find_logger();
    }
    record.syntax = match line {
        [b'{', b'"', b't', b's', b'"', ..] if record.level == Level::Unknown => Syntax::KlogJson,
        _ if is_zap || starts_like_zap(line) => Syntax::ZapJson,
        _ => Syntax::Json,
    };
    // klog's JSON has no level: its errors are the records without a verbosity.
    if record.level == Level::Unknown {
        if record.field("v").is_some() {
            record.level = Level::Info;
        } else if matches!(line, [b'{', b'"', b't', b's', b'"', b':', b'1', ..])
            && record.fields.first().is_some_and(|field| field.key == b"caller")
        {
            record.level = Level::Error;
        }
    }
    members.finish()
}

/// Adds the next member if `lead`, which is a key with its colon, comes next.
#[inline(always)]
fn add_if<'a>(lead: &'static [u8], members: &mut Members<'a>, record: &mut Record<'a>) -> bool {
    let Some(value) = members.value_after(lead) else { return false };
    record.add(Field { key: &lead[1 + usize::from(lead[0] == b',')..lead.len() - 2], value });
    true
}

/// The usual level is known by its bytes.
#[inline(always)]
fn add_info(members: &mut Members<'_>, record: &mut Record<'_>) -> bool {
    let Some(rest) = members.rest().strip_prefix(br#""level":"info""#) else { return false };
    members.step_over(members.rest().len() - rest.len());
    record.level = Level::Info;
    true
}

/// A time ends by itself, which spares the search for its closing quote or comma.
#[inline(always)]
fn add_time(members: &mut Members<'_>, record: &mut Record<'_>) -> bool {
    let (time, rest) = match members.rest().strip_prefix(br#","ts":"#) {
        Some([b'"', text @ ..]) if let Some((time, [b'"', rest @ ..])) = Stamp::parse(text) => {
            (time, rest)
        }
        Some(text) if let Some((time, rest @ [b',', ..])) = Stamp::parse_epoch(text) => {
            (time, rest)
        }
        _ => return false,
    };
    members.step_over(members.rest().len() - rest.len());
    record.time = time;
    true
}

/// zap writes `level` and then `ts`.
fn starts_like_zap(line: &[u8]) -> bool {
    let after_level = line.strip_prefix(br#"{"level":"#).and_then(|rest| split_once(rest, b','));
    after_level.is_some_and(|(_, rest)| rest.trim_ascii_start().starts_with(br#""ts""#))
}

/// Lifts out the fields that loggers keep one level down.
#[inline(never)]
fn add_nested<'a>(field: Field<'a>, record: &mut Record<'a>) {
    record.has_nested = true;
    match field.key {
        b"fields" | b"mdc" | b"contextMap" | b"extra" | b"attributes" | b"json" | b"context"
        | b"Properties"
            if field.value.raw.starts_with(b"{") =>
        {
            record.context.has_levels = true;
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
    record.context.has_levels = true;
    for field in Members::new(span.raw).filter(|field| field.key != b"name").take(16) {
        if !record.fields.iter().take(64).any(|known| known.key == field.key) {
            record.fields.push(field);
        }
    }
}
