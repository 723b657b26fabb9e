//! `key=value` pairs, as logfmt, klog and tracing write them.

use super::json::nested_end;
use super::record::{Field, Shape, Value};
use super::text::{find_either, string_end};

/// The pairs of a text. A key is all that stands before its `=`, since klog's may hold blanks.
pub struct Pairs<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Pairs<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Whether the text ended inside a quoted value.
    pub fn is_cut_short(&self) -> bool {
        self.at > self.text.len()
    }

    #[inline(always)]
    fn quoted(&mut self, from: usize) -> Option<Value<'a>> {
        let Some((end, escaped)) = string_end(self.text, from) else {
            self.at = self.text.len() + 1;
            return None;
        };
        self.at = end + 1;
        Some(Value {
            raw: &self.text[from..end],
            shape: if escaped { Shape::Escaped } else { Shape::Quoted },
        })
    }

    #[inline(always)]
    fn value(&mut self, from: usize) -> Option<Value<'a>> {
        let text = self.text;
        match text[from..] {
            [b'"', ..] => return self.quoted(from + 1),
            [b'{' | b'[', ..] if let Ok(end) = nested_end(text, from) => {
                self.at = end;
                return Some(Value { raw: &text[from..end], shape: Shape::Nested });
            }
            [b'<', b'\n', ..] => {
                let end =
                    memchr::memmem::find(&text[from..], b"\n >").map_or(text.len(), |at| from + at);
                self.at = (end + 3).min(text.len());
                return Some(Value::bare(text[from + 1..end].trim_ascii()));
            }
            _ => {}
        }
        self.at = find_either(text, from, b' ', b'\t').unwrap_or(text.len());
        Some(Value::bare(&text[from..self.at]))
    }
}

impl<'a> Iterator for Pairs<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let mut start = self.at;
        while *self.text.get(start)? <= b' ' {
            start += 1;
        }
        let (key, equals) = if self.text[start] == b'"' {
            (self.quoted(start + 1)?.raw, self.at)
        } else {
            let equals = find_either(self.text, start, b'=', b'=')?;
            (&self.text[start..equals], equals)
        };
        if self.text.get(equals) != Some(&b'=') {
            return None;
        }
        Some(Field { key, value: self.value(equals + 1)? })
    }
}

/// Pairs whose bare values may hold blanks: each runs up to the next key.
pub fn spaced_pairs(mut text: &[u8]) -> impl Iterator<Item = Field<'_>> {
    std::iter::from_fn(move || {
        let mut pairs = Pairs::new(text);
        let mut field = pairs.next()?;
        let mut end = pairs.at;
        if field.value.shape == Shape::Bare {
            let start = end - field.value.raw.len();
            end = first_key(&text[end..]).map_or(text.len(), |at| end + at);
            field.value.raw = text[start..end].trim_ascii_end();
        }
        text = &text[end..];
        Some(field)
    })
}

/// Where the first `key=` that follows a blank starts.
pub fn first_key(text: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let equals = find_either(text, from, b'=', b'=')?;
        let start = equals - text[..equals].iter().rev().take_while(|b| is_key_byte(**b)).count();
        if start > 0 && text[start - 1] == b' ' && text[start].is_ascii_alphabetic() {
            return Some(start);
        }
        from = equals + 1;
    }
}

pub fn starts_with_key(text: &[u8]) -> bool {
    let len = text.iter().take_while(|b| is_key_byte(**b)).count();
    len > 0 && text.get(len) == Some(&b'=')
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'@')
}
