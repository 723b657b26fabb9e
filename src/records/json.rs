//! Walks JSON in place: no tree, no copy, and nested values are only skipped over.

use std::hint::cold_path;

use wide::{u8x16, u8x32};

use super::limits::MAX_JSON_DEPTH;
use super::record::{Field, Shape, Value};
use super::text::{bits, chunk_at, escaped_bytes, split_string, string_end};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    Malformed,
    TooDeep,
}

#[inline(always)]
fn skip_blanks(bytes: &[u8], mut at: usize) -> usize {
    while bytes.get(at).is_some_and(|&b| b <= b' ') {
        at += 1;
    }
    at
}

/// The value that starts at `at`, and the place after it.
#[inline(always)]
pub fn value_at(bytes: &[u8], at: usize) -> Result<(Value<'_>, usize), Damage> {
    match bytes.get(at) {
        Some(b'"') => {
            let (end, escaped) = string_end(bytes, at + 1).ok_or(Damage::Malformed)?;
            let shape = if escaped { Shape::Escaped } else { Shape::Quoted };
            Ok((Value { raw: &bytes[at + 1..end], shape }, end + 1))
        }
        Some(b'{' | b'[') => {
            let end = nested_end(bytes, at)?;
            Ok((Value { raw: &bytes[at..end], shape: Shape::Nested }, end))
        }
        Some(b',' | b'}' | b']') | None => Err(Damage::Malformed),
        Some(_) => {
            let (value, rest) = split_bare(&bytes[at..]);
            Ok((value, bytes.len() - rest.len()))
        }
    }
}

#[inline(always)]
fn split_bare(text: &[u8]) -> (Value<'_>, &[u8]) {
    let is_inside = |&&b: &&u8| b > b' ' && !matches!(b, b',' | b'}' | b']');
    let digits = text.first_chunk().map_or(0, |&chunk| {
        // Times are the long ones.
        let offset = u8x16::from_array(chunk) - u8x16::splat(b'.');
        offset.min(u8x16::splat(b'9' - b'.')).simd_eq(offset).to_bitmask().trailing_ones() as usize
    });
    let len = digits + text[digits..].iter().take_while(is_inside).count();
    let (raw, rest) = text.split_at(len);
    (Value::bare(raw), rest)
}

/// The place after the bracket that closes the one at `at`.
///
/// Works on bit masks of 32 bytes at a time, so that strings cost no branches.
pub fn nested_end(bytes: &[u8], mut at: usize) -> Result<usize, Damage> {
    let (mut depth, mut in_string, mut carried) = (0, 0_u32, false);
    while at < bytes.len() {
        let chunk = chunk_at(bytes, at);
        // Square brackets differ from curly ones in one bit.
        let folded = chunk | u8x32::splat(0x20);
        let (opening, closing) = (bits(folded, b'{'), bits(folded, b'}'));

        // Each bit becomes the parity of the quotes up to it.
        let quotes = bits(chunk, b'"') & !escaped_bytes(bits(chunk, b'\\'), &mut carried);
        let quoted =
            [1, 2, 4, 8, 16].iter().fold(quotes, |mask, shift| mask ^ mask << shift) ^ in_string;
        in_string = (quoted >> 31).wrapping_neg();

        let mut brackets = (opening | closing) & !quoted;
        while brackets != 0 {
            let place = brackets.trailing_zeros();
            depth += 2 * (opening >> place & 1) as isize - 1;
            if depth <= 0 {
                return Ok(at + place as usize + 1);
            } else if depth as usize >= MAX_JSON_DEPTH {
                return Err(Damage::TooDeep);
            }
            brackets &= brackets - 1;
        }
        at += 32;
    }
    Err(Damage::Malformed)
}

/// The members of the object that `bytes` starts with.
pub struct Members<'a> {
    len: usize,
    rest: &'a [u8],
    end: Result<usize, Damage>,
}

impl<'a> Members<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            len: bytes.len(),
            rest: bytes.strip_prefix(b"{").unwrap_or_default(),
            end: Err(Damage::Malformed),
        }
    }

    /// What follows the members taken so far.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Steps over whole members.
    #[inline]
    pub fn step_over(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }

    /// The length of the object, once all members have been taken.
    pub fn finish(&self) -> Result<usize, Damage> {
        self.end
    }

    /// The next member's string or number, if `lead` is all that stands before it.
    #[inline(always)]
    pub fn value_after(&mut self, lead: &[u8]) -> Option<Value<'a>> {
        let value;
        (value, self.rest) = match self.rest.strip_prefix(lead)? {
            [b'"', text @ ..] => split_string(text)?,
            text @ [b'0'..=b'9', ..] => split_bare(text),
            _ => return None,
        };
        Some(value)
    }

    /// Any value but a string that follows its colon closely.
    #[inline(always)]
    fn other_value(&mut self, after_key: &'a [u8]) -> Option<(Value<'a>, &'a [u8])> {
        let text = after_key.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
        match value_at(text, 0) {
            Ok((value, end)) => Some((value, text.get(end..)?)),
            Err(damage) => {
                self.end = Err(damage);
                None
            }
        }
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let mut rest = std::mem::take(&mut self.rest);
        let (key, rest) = loop {
            match rest {
                [b',', b'"', key @ ..] | [b',', b' ', b'"', key @ ..] | [b'"', key @ ..] => {
                    break split_string(key)?;
                }
                [b'}', after @ ..] => {
                    self.end = Ok(self.len - after.len());
                    return None;
                }
                [b',' | 0..=b' ', after @ ..] => {
                    cold_path();
                    rest = after;
                }
                _ => return None,
            }
        };
        let value;
        (value, self.rest) = match rest {
            [b':', b'"', text @ ..] | [b':', b' ', b'"', text @ ..] => split_string(text)?,
            // A short number or word is common enough to spare it the general way.
            [b':', text @ ..] if text.first().is_some_and(u8::is_ascii_alphanumeric) => {
                split_bare(text)
            }
            _ => self.other_value(rest)?,
        };
        Some(Field { key: key.raw, value })
    }
}

/// The elements of the array that `bytes` starts with, up to any damage.
pub fn elements(bytes: &[u8]) -> impl Iterator<Item = Value<'_>> {
    let mut at = if bytes.first() == Some(&b'[') { 1 } else { bytes.len() };
    std::iter::from_fn(move || {
        let (value, end) = value_at(bytes, skip_blanks(bytes, at)).ok()?;
        at = skip_blanks(bytes, end);
        at += usize::from(bytes.get(at) == Some(&b','));
        Some(value)
    })
}

/// The value under a path of keys.
pub fn lookup<'a>(object: &'a [u8], path: &[&str]) -> Option<Value<'a>> {
    path.iter().try_fold(Value::bare(object), |parent, key| {
        Members::new(parent.raw).find(|field| field.key == key.as_bytes()).map(|field| field.value)
    })
}
