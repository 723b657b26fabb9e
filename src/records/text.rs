//! Quoted strings, escapes and colour codes, on borrowed bytes.

use wide::u8x16;

use super::{Shape, Value};

#[inline(always)]
fn hits(chunk: &[u8; 16], one: u8, other: u8) -> u32 {
    let chunk = u8x16::from_array(*chunk);
    (chunk.simd_eq(u8x16::splat(one)) | chunk.simd_eq(u8x16::splat(other))).to_bitmask()
}

/// The first of two bytes.
///
/// Log strings are a few bytes long, so this is inlined where `memchr2` would cost a call.
#[inline(always)]
pub fn position(bytes: &[u8], one: u8, other: u8) -> Option<usize> {
    let mut rest = bytes;
    while let Some((chunk, after)) = rest.split_first_chunk() {
        if let found @ 1.. = hits(chunk, one, other) {
            return Some(bytes.len() - rest.len() + found.trailing_zeros() as usize);
        }
        rest = after;
    }
    match bytes.last_chunk() {
        Some(last) => Some(hits(last, one, other))
            .filter(|&found| found != 0)
            .map(|found| bytes.len() - 16 + found.trailing_zeros() as usize),
        None => bytes.iter().position(|&b| b == one || b == other),
    }
}

/// The first of two bytes at or after `from`.
#[inline(always)]
pub fn find_either(bytes: &[u8], from: usize, one: u8, other: u8) -> Option<usize> {
    position(bytes.get(from..)?, one, other).map(|at| from + at)
}

/// Takes what follows an opening quote; gives the string, and what follows its closing quote.
#[inline(always)]
pub fn split_string(text: &[u8]) -> Option<(Value<'_>, &[u8])> {
    match text.split_at_checked(position(text, b'"', b'\\')?)? {
        (raw, [b'"', rest @ ..]) => Some((Value { raw, shape: Shape::Quoted }, rest)),
        (plain, _) => split_escaped(text, plain.len()),
    }
}

fn split_escaped(text: &[u8], mut at: usize) -> Option<(Value<'_>, &[u8])> {
    while text[at] != b'"' {
        at = find_either(text, at + 2, b'"', b'\\')?;
    }
    Some((Value { raw: &text[..at], shape: Shape::Escaped }, &text[at + 1..]))
}

/// The closing quote of the string whose content starts at `from`, and whether it has escapes.
#[inline(always)]
pub fn string_end(bytes: &[u8], from: usize) -> Option<(usize, bool)> {
    split_string(bytes.get(from..)?)
        .map(|(value, _)| (from + value.raw.len(), value.shape == Shape::Escaped))
}

/// Appends the content of a JSON or Go string. Bytes that are not UTF-8 pass through.
pub fn unescape_into(raw: &[u8], out: &mut Vec<u8>) {
    let hex = |at: usize, digits: usize| {
        u32::from_str_radix(std::str::from_utf8(raw.get(at..at + digits)?).ok()?, 16).ok()
    };
    out.reserve(raw.len());
    let mut from = 0;
    while let Some(at) = find_either(raw, from, b'\\', b'\\') {
        out.extend_from_slice(&raw[from..at]);
        from = (at + 2).min(raw.len());
        match raw.get(at + 1) {
            Some(b'n') => out.push(b'\n'),
            Some(b't') => out.push(b'\t'),
            Some(b'r') => out.push(b'\r'),
            Some(b'x') if let Some(byte) = hex(from, 2) => {
                out.push(byte as u8);
                from += 2;
            }
            Some(b'u') if let Some(mut code) = hex(from, 4) => {
                from += 4;
                if (0xD800..0xDC00).contains(&code)
                    && raw[from..].starts_with(b"\\u")
                    && let Some(low @ 0xDC00..0xE000) = hex(from + 2, 4)
                {
                    code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
                    from += 6;
                }
                let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            Some(&other) => out.push(other),
            None => {}
        }
    }
    out.extend_from_slice(&raw[from..]);
}

pub const ESCAPE: u8 = 0x1b;

/// Appends `line` without its colour codes.
///
/// A terminal emulator's stripper would also drop the bytes that are not UTF-8 and what follows them.
pub fn uncolour_into(line: &[u8], out: &mut Vec<u8>) {
    out.reserve(line.len());
    let mut from = 0;
    while let Some(at) = find_either(line, from, ESCAPE, ESCAPE) {
        out.extend_from_slice(&line[from..at]);
        from = at + 1;
        if line.get(from) == Some(&b'[') {
            let parameters =
                line[from + 1..].iter().take_while(|b| (0x20..0x40).contains(*b)).count();
            from = (from + parameters + 2).min(line.len());
        }
    }
    out.extend_from_slice(&line[from..]);
}

/// The first word and what follows the blanks after it.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = find_either(text, 0, b' ', b'\t').unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// The text before and after the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    find_either(text, 0, separator, separator).map(|at| (&text[..at], &text[at + 1..]))
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(text, part).is_some()
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Whether Kubernetes would accept this as the name of most kinds of object.
pub fn is_object_name(text: &[u8]) -> bool {
    let inner = |b: &u8| b.is_ascii_lowercase() || b.is_ascii_digit() || matches!(b, b'-' | b'.');
    text.len() <= 253
        && text.first().is_some_and(u8::is_ascii_alphanumeric)
        && text.last().is_some_and(u8::is_ascii_alphanumeric)
        && text.iter().all(inner)
}

/// Whether this is in the alphabet of generated names, which has no vowels.
pub fn is_generated(part: &[u8]) -> bool {
    part.iter().all(|b| b"bcdfghjklmnpqrstvwxz2456789".contains(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_byte_at_every_place_of_every_length() {
        for len in 1..50 {
            for at in 0..len {
                let mut bytes = vec![b'a'; len];
                bytes[at] = b'"';
                for from in 0..=len + 1 {
                    assert_eq!(find_either(&bytes, from, b'"', b'\\'), (from <= at).then_some(at));
                }
            }
        }
    }

    #[test]
    fn unescapes_json_and_go_strings() {
        let mut out = Vec::new();
        unescape_into(br#"a\"b\n\x1b\u00e9\ud83d\ude00\\"#, &mut out);
        assert_eq!(out, "a\"b\n\x1bé😀\\".as_bytes());
    }
}
