//! Walks JSON with values as they are written, quotes and all, so that equal bytes mean equal values.

use crate::records::json::{self, Members};
use crate::records::{Shape, Value};

/// Where `part`, a slice of `whole`, begins in it.
pub fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

#[inline]
fn as_written<'a>(within: &'a [u8], value: Value<'a>) -> &'a [u8] {
    if matches!(value.shape, Shape::Quoted | Shape::Escaped) {
        let start = offset_in(within, value.raw);
        &within[start - 1..=start + value.raw.len()]
    } else {
        value.raw
    }
}

#[inline]
pub fn members(object: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    Members::new(object).map(|field| (field.key, as_written(object, field.value)))
}

pub fn elements(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    json::elements(list).map(|value| as_written(list, value))
}

/// The value under a path of keys.
pub fn member<'a>(object: &'a [u8], path: &[&str]) -> Option<&'a [u8]> {
    json::lookup(object, path).map(|value| as_written(object, value))
}

/// A string without its quotes; empty for any other value.
pub fn unquoted(raw: &[u8]) -> &[u8] {
    if let [b'"', text @ .., b'"'] = raw { text } else { b"" }
}

/// The keys along a JSON pointer, as in the `path` of a JSON patch.
pub fn pointer_keys(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"))
}
