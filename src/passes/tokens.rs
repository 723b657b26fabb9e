//! Splits log text into words, names, numbers and what varies by itself.

use smallvec::SmallVec;

use crate::records::text::{find_either, is_generated};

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
        let quoted = start > 0
            && matches!(text[start - 1], b'"' | b'\'')
            && matches!(text.get(end), Some(b'"' | b'\'' | b'\\'));
        let sort = match inside {
            LETTER if !quoted => Sort::Word,
            DIGIT if token.len() < 10 => {
                Sort::Number(token.iter().fold(0, |sum, b| sum * 10 + u32::from(b - b'0')) as f32)
            }
            _ if inside & DIGIT == 0 => Sort::Name,
            _ => with_digits(token, inside & LETTER != 0),
        };
        Some(Token { text: token, start, sort, quoted })
    })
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
    let is_time = token.get(4) == Some(&b'-') && count(b':') >= 2;
    let is_hex = |b: &u8| b.is_ascii_hexdigit() || matches!(b, b'-' | b':');
    if (token[0].is_ascii_digit() && (is_duration || is_time))
        || token.starts_with(b"0x")
        || (token.len() >= 8 && token.iter().all(is_hex))
    {
        return Sort::Volatile;
    }
    Sort::Name
}

/// The text with each duration that follows a blank as `0s`; none if that changes nothing.
#[inline]
pub fn without_durations(text: &[u8]) -> Option<SmallVec<[u8; 128]>> {
    let (mut steady, mut copied) = (SmallVec::new(), 0);
    let after_blank = |from: &usize| find_either(text, *from, b' ', b' ').map(|blank| blank + 1);
    let words = std::iter::successors(after_blank(&0), after_blank);
    for start in words.filter(|&at| text.get(at).is_some_and(u8::is_ascii_digit)) {
        let len = text[start..].iter().take_while(|b| is_in_duration(b)).count();
        let is_whole = text.get(start + len).is_none_or(|&next| CLASS[usize::from(next)] == 0);
        if is_whole && text[start + len - 1] == b's' && text[start..start + len] != *b"0s" {
            steady.extend_from_slice(&text[copied..start]);
            steady.extend_from_slice(b"0s");
            copied = start + len;
        }
    }
    (copied > 0).then(|| {
        steady.extend_from_slice(&text[copied..]);
        steady
    })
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
