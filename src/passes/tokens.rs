//! Splits log text into words, names, numbers and what varies by itself.

use std::ops::Range;

use wide::u8x16;

use super::wording::mix;
use crate::records::text::is_generated;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Word,
    /// A name, path or quoted word.
    Name,
    Number(f32),
    /// `2/5` or `40%`.
    Share,
    /// A time, duration, address or ID.
    Volatile,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a [u8],
    pub start: usize,
    pub sort: Sort,
    pub quoted: bool,
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
/// May stand inside a token, but not at its end.
const JOINER: u8 = 4;
const OTHER: u8 = 8;

/// Zero for the bytes that separate tokens.
static CLASS: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => LETTER,
            b'0'..=b'9' => DIGIT,
            b'.' | b':' | b'-' | b'/' | b'_' | b'+' | b'@' => JOINER,
            b'%' | b'#' => OTHER,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline(always)]
pub fn is_in_token(byte: u8) -> bool {
    CLASS[usize::from(byte)] != 0
}

#[inline(always)]
pub fn is_quoted(text: &[u8], token: Range<usize>) -> bool {
    matches!(text[..token.start], [.., b'"' | b'\'' | b'`'])
        && matches!(text[token.end..], [b'"' | b'\'' | b'`' | b'\\', ..])
}

pub fn tokens(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let class = |at: usize| text.get(at).map_or(0, |&byte| CLASS[usize::from(byte)]);
    let mut at = 0;
    std::iter::from_fn(move || {
        while *text.get(at)? != b'/' && class(at) & !JOINER == 0 {
            at += 1;
        }
        let (start, mut end, mut seen, mut inside) = (at, at + 1, 0, 0);
        while let class @ 1.. = class(at) {
            seen |= class;
            at += 1;
            if class != JOINER {
                (end, inside) = (at, seen);
            }
        }
        let token = &text[start..end];
        let quoted = is_quoted(text, start..end);
        let sort = match inside {
            LETTER if !quoted => Sort::Word,
            DIGIT if token.len() < 10 => Sort::Number(whole_number(token) as f32),
            _ if inside & DIGIT == 0 => Sort::Name,
            _ => with_digits(token, inside & LETTER != 0),
        };
        Some(Token { text: token, start, sort, quoted })
    })
}

#[inline(always)]
pub fn whole_number(digits: &[u8]) -> i64 {
    digits
        .iter()
        .fold(0, |sum: i64, digit| sum.wrapping_mul(10).wrapping_add(i64::from(digit & 0xf)))
}

/// A fingerprint in which all digits are alike, but for the zeros that a number may start with.
/// Texts that share it have their tokens in the same places and of the same sorts.
#[inline(always)]
pub fn shape(text: &[u8]) -> u64 {
    let add = |hash: u64, chunk: [u8; 16]| {
        let chunk = u8x16::from_array(chunk);
        let value = chunk - u8x16::splat(b'0');
        let is_digit = value.min(u8x16::splat(9)).simd_eq(value);
        let zeros = value.simd_eq(u8x16::splat(0)).to_bitmask();
        let leading = zeros & !((is_digit.to_bitmask() ^ zeros) << 1);
        let masked = u128::from_le_bytes((chunk - (value & is_digit)).to_array());
        mix(hash ^ masked as u64, (masked >> 64) as u64)
            .wrapping_add(u64::from(leading) * 0x9E37_79B9_7F4B)
    };
    let length = mix(text.len() as u64, 0);
    let Some(last) = text.last_chunk() else { return add(length, short_chunk(text)) };
    let (chunks, _) = text[..text.len() - 1].as_chunks();
    add(chunks.iter().copied().fold(length, add), *last)
}

/// Each byte of a text of under 16, in some place that its length decides.
#[inline(always)]
fn short_chunk(text: &[u8]) -> [u8; 16] {
    let mut chunk = [0; 16];
    if let (Some(head), Some(tail)) = (text.first_chunk::<8>(), text.last_chunk::<8>()) {
        chunk[..8].copy_from_slice(head);
        chunk[8..].copy_from_slice(tail);
    } else if let (Some(head), Some(tail)) = (text.first_chunk::<4>(), text.last_chunk::<4>()) {
        chunk[..4].copy_from_slice(head);
        chunk[4..8].copy_from_slice(tail);
    } else if let [first, .., last] | [first @ last] = text {
        chunk =
            u128::from(u32::from_le_bytes([*first, text[text.len() / 2], *last, 0])).to_le_bytes();
    }
    chunk
}

fn with_digits(token: &[u8], has_letters: bool) -> Sort {
    let count = |byte| token.iter().filter(|&&b| b == byte).count();
    if !has_letters {
        let is_share = token.ends_with(b"%") || (count(b'/') == 1 && count(b'.') == 0);
        let is_version = count(b'.') == 2 && count(b':') == 0;
        return if is_share {
            Sort::Share
        } else if is_version {
            Sort::Name
        } else {
            Sort::Volatile
        };
    }
    let is_duration = token.iter().all(is_in_duration);
    let is_time = matches!(token, [_, _, _, _, b'-', ..] | [_, _, b':', ..]) && count(b':') >= 2;
    let is_hex = |b: &u8| b.is_ascii_hexdigit() || matches!(b, b'-' | b':');
    if (token[0].is_ascii_digit() && (is_duration || is_time))
        || token.starts_with(b"0x")
        || (token.len() >= 8 && token.iter().all(is_hex))
    {
        return Sort::Volatile;
    }
    Sort::Name
}

fn is_in_duration(byte: &u8) -> bool {
    // The last four are the bytes of µ and μ.
    matches!(
        byte,
        b'0'..=b'9' | b'.' | b'h' | b'm' | b's' | b'n' | b'u' | 0xc2 | 0xb5 | 0xce | 0xbc
    )
}

/// The parts of a name between its punctuation, each with whether it is an ID, a port or a hash.
/// With `suffixes`, the five letters that Kubernetes adds to a name count as one too.
pub fn parts(name: &[u8], suffixes: bool) -> impl Iterator<Item = (&[u8], bool)> {
    let mut before = 0;
    name.chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()).map(move |part| {
        let digits = part.iter().filter(|b| b.is_ascii_digit()).count();
        let switches = part
            .windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit())
            .count();
        let is_id = (digits == part.len() && (digits >= 4 || before == b':'))
            || digits >= 6
            || (part.len() >= 8
                && (switches >= 3 || (digits > 0 && part.iter().all(u8::is_ascii_hexdigit))))
            || (suffixes
                && (digits == part.len() && before != b'-'
                    || before == b'-'
                        && part.len() >= 4
                        && (part.len() == 5 && is_generated(part)
                            || part.iter().all(u8::is_ascii_hexdigit))));
        before = part[part.len() - 1];
        (part, is_id)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_what_varies_from_what_does_not() {
        let sort = |text: &str| tokens(text.as_bytes()).next().unwrap().sort;
        for volatile in [
            "1m30s",
            "41µs",
            "10.0.0.3:443",
            "2025-03-04T10:00:00Z",
            "10:00:00.25",
            "0.25",
            "#41",
            "0xc000123",
            "662d04d2-defd-4b7b-ad2f-ad9f3451bbb6",
        ] {
            assert_eq!(sort(volatile), Sort::Volatile, "{volatile}");
        }
        for name in ["web-0", "shop/web", "app:1.0.1", "1.2.3", "\"web\""] {
            assert_eq!(sort(name), Sort::Name, "{name}");
        }
        assert_eq!(
            (sort("2/5"), sort("12."), sort("Ready:")),
            (Sort::Share, Sort::Number(12.0), Sort::Word)
        );
    }
}
