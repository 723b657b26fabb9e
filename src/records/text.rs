//! Quoted strings, escapes and colour codes, on borrowed bytes.

use std::hash::{BuildHasher, Hasher};

use branches::unlikely;
use foldhash::fast::FixedState;
use wide::{u8x16, u8x32};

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
    let first = |found: u32| found.lowest_one().map(|place| place as usize);
    if let Some(last) = bytes.last_chunk() {
        first(hits(last, one, other)).map(|at| bytes.len() - 16 + at)
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk::<8>(), bytes.last_chunk::<8>()) {
        let mut ends = [0; 16];
        ends[..8].copy_from_slice(head);
        ends[8..].copy_from_slice(tail);
        let found = hits(&ends, one, other);
        first(found & 0xff | found >> 8 << (bytes.len() - 8))
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk::<4>(), bytes.last_chunk::<4>()) {
        let mut ends = [0; 16];
        ends[..4].copy_from_slice(head);
        ends[4..8].copy_from_slice(tail);
        let found = hits(&ends, one, other) & 0xff;
        first(found & 0xf | found >> 4 << (bytes.len() - 4))
    } else {
        bytes.iter().position(|&b| b == one || b == other)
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
    let (mut end, mut shape) = (position(text, b'"', b'\\')?, Shape::Quoted);
    if unlikely(*text.get(end)? != b'"') {
        (end, shape) = (escaped_end(text, end)?, Shape::Escaped);
    }
    let (raw, rest) = text.split_at_checked(end)?;
    Some((Value { raw, shape }, rest.get(1..)?))
}

/// The closing quote of a string that has its first backslash at `at`.
#[inline(never)]
fn escaped_end(text: &[u8], mut at: usize) -> Option<usize> {
    let mut carried = false;
    while at < text.len() {
        let chunk = chunk_at(text, at);
        let quotes = bits(chunk, b'"') & !escaped_bytes(bits(chunk, b'\\'), &mut carried);
        if quotes != 0 {
            return Some(at + quotes.trailing_zeros() as usize);
        }
        at += 32;
    }
    None
}

/// The first `N` bytes, with zeros past the end.
#[inline(always)]
pub fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; N];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    })
}

#[inline(always)]
pub fn chunk_at(bytes: &[u8], at: usize) -> u8x32 {
    u8x32::from(padded::<32>(&bytes[at..]))
}

/// The digits that `text` starts with.
#[inline(always)]
pub fn count_digits(text: &[u8]) -> usize {
    let offset = u8x16::from_array(padded(text)) - u8x16::splat(b'0');
    match offset.min(u8x16::splat(9)).simd_eq(offset).to_bitmask().trailing_ones() {
        16 => text.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        count => count as usize,
    }
}

#[inline(always)]
pub fn bits(chunk: u8x32, byte: u8) -> u32 {
    chunk.simd_eq(u8x32::splat(byte)).to_bitmask()
}

/// The bytes of a chunk that follow an odd run of `backslashes`. `carried` says so of its first
/// byte, and then of the next chunk's.
#[inline(always)]
pub fn escaped_bytes(backslashes: u32, carried: &mut bool) -> u32 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let (first, backslashes) = (u64::from(*carried), u64::from(backslashes) & !u64::from(*carried));
    // The subtraction borrows through each run, and leaves a bit on every other byte of it.
    let alternate = ((backslashes << 1 | ODD).wrapping_sub(backslashes)) ^ ODD;
    let escaped = (alternate ^ backslashes) | first;
    *carried = escaped >> 32 & 1 == 1;
    escaped as u32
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
    out.reserve(raw.len() + 16);
    let mut from = 0;
    loop {
        // Escapes may stand a few bytes apart, and a copy of a fixed size needs no call.
        let at = if let Some(chunk) = raw[from..].first_chunk::<16>() {
            let plain = (hits(chunk, b'\\', b'\\') | 1 << 16).trailing_zeros() as usize;
            out.extend_from_slice(chunk);
            out.truncate(out.len() - 16 + plain);
            from += plain;
            if plain == 16 {
                continue;
            }
            from
        } else {
            let Some(at) = find_either(raw, from, b'\\', b'\\') else { break };
            out.extend_from_slice(&raw[from..at]);
            at
        };
        from = (at + 2).min(raw.len());
        match raw.get(at + 1) {
            Some(b'"') => out.push(b'"'),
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

/// Where `part` starts, if it is a slice of `text` and not empty.
#[inline(always)]
pub fn start_in(text: &[u8], part: &[u8]) -> Option<usize> {
    part.first().and_then(|first| text.element_offset(first))
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(text, part).is_some()
}

/// Stands for a text in memories. It may differ between builds, so it must decide nothing.
#[inline(always)]
pub fn fingerprint(text: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(text);
    hasher.finish()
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

/// The length of the run of such a name's characters that `text` starts with, if a name may have it.
#[inline(always)]
pub fn object_name_len(text: &[u8]) -> Option<usize> {
    let mut len = 0;
    while len <= 253 {
        let chunk = chunk_at(text, len);
        let within = |first: u8, last: u8| {
            let offset = chunk - u8x32::splat(first);
            offset.min(u8x32::splat(last - first)).simd_eq(offset)
        };
        let more = (within(b'a', b'z') | within(b'0', b'9') | within(b'-', b'.')).to_bitmask();
        len += more.trailing_ones() as usize;
        if more != u32::MAX {
            break;
        }
    }
    (1..=253).contains(&len).then_some(len)
}

/// Whether this is in the alphabet of generated names, which has no vowels.
pub fn is_generated(part: &[u8]) -> bool {
    part.iter().all(|b| b"bcdfghjklmnpqrstvwxz2456789".contains(b))
}

pub fn is_pod_name(name: &[u8]) -> bool {
    let mut parts = name.rsplit(|&b| b == b'-');
    let (suffix, has_stem) = (parts.next().unwrap_or_default(), parts.next().is_some());
    has_stem
        && ((suffix.len() == 5 && is_generated(suffix)) || suffix.iter().all(u8::is_ascii_digit))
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
    fn a_string_ends_at_the_first_quote_that_is_not_escaped() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: Vec<u8> = (0..rng.usize(..120))
                .flat_map(|_| rng.choice([&b"a"[..], b"a", b"\\\\", b"\\\""]).unwrap())
                .copied()
                .collect();
            let closed = [&text[..], b"\" \""].concat();
            assert_eq!(string_end(&closed, 0).map(|(end, _)| end), Some(text.len()));
            assert_eq!(string_end(&text, 0), None);
        }
    }

    #[test]
    fn unescapes_json_and_go_strings() {
        let mut out = Vec::new();
        unescape_into(br#"a\"b\n\x1b\u00e9\ud83d\ude00\\"#, &mut out);
        assert_eq!(out, "a\"b\n\x1bé😀\\".as_bytes());
    }
}
