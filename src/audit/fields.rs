//! Names the fields in which two JSON documents differ.

use std::borrow::Cow;
use std::iter::Peekable;

use indexmap::IndexMap;

use super::json::{elements, members, unquoted};

/// Anything deeper is compared as one value.
const DEEPEST: usize = 24;

/// A field that differs, with its raw JSON values.
pub struct Field<'p, 'a> {
    /// As in `status.conditions[Ready].reason`.
    pub path: &'p [u8],
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
}

/// Which fields are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Only those that both documents have, since one is a patch.
    Shared,
}

/// These change with every write, so they explain none.
pub fn is_bookkeeping(path: &[u8]) -> bool {
    matches!(path, b"metadata.resourceVersion" | b"metadata.generation" | b"metadata.managedFields")
}

/// The paths of the fields that differ, but for bookkeeping.
pub fn differing_paths(old: &str, new: &str) -> Vec<String> {
    let mut paths = Vec::new();
    diff(old.as_bytes(), new.as_bytes(), Extent::Whole, &mut |field| {
        if !is_bookkeeping(field.path) {
            paths.push(String::from_utf8_lossy(field.path).into_owned());
        }
    });
    paths
}

pub fn diff<'a>(
    old: &'a [u8],
    new: &'a [u8],
    extent: Extent,
    found: &mut dyn FnMut(Field<'_, 'a>),
) {
    Walk { path: Vec::with_capacity(96), extent, found }.compare(Some(old), Some(new), 0);
}

struct Walk<'f, 'a> {
    path: Vec<u8>,
    extent: Extent,
    found: &'f mut dyn FnMut(Field<'_, 'a>),
}

impl<'a> Walk<'_, 'a> {
    fn compare(&mut self, old: Option<&'a [u8]>, new: Option<&'a [u8]>, depth: usize) {
        let (old, new) = (old.filter(|raw| *raw != b"null"), new.filter(|raw| *raw != b"null"));
        let one_sided = old.is_none() || new.is_none();
        if old == new || (one_sided && self.extent == Extent::Shared) {
            return;
        }
        let opens = depth < DEEPEST && !is_bookkeeping(&self.path);
        let all = |test: fn(&[u8]) -> bool| opens && old.into_iter().chain(new).all(test);
        if all(|raw| raw.starts_with(b"{")) {
            let keyed = |raw| members(raw).map(|(key, value)| (Cow::Borrowed(key), value));
            let (old, new) = (keyed(old.unwrap_or(b"{}")), keyed(new.unwrap_or(b"{}")));
            self.pair(old.peekable(), new.peekable(), false, depth);
        } else if all(is_list_of_objects) {
            let (old, new) = (items(old.unwrap_or(b"[]")), items(new.unwrap_or(b"[]")));
            self.pair(old.peekable(), new.peekable(), true, depth);
        } else {
            (self.found)(Field { path: &self.path, old, new });
        }
    }

    /// Pairs children by key: in step while the keys agree, as they mostly do, then by look-up.
    fn pair<I>(&mut self, mut old: Peekable<I>, mut new: Peekable<I>, in_list: bool, depth: usize)
    where
        I: Iterator<Item = (Cow<'a, [u8]>, &'a [u8])>,
    {
        while let (Some((key, before)), Some((same, after))) = (old.peek(), new.peek())
            && key == same
        {
            self.descend(key, in_list, Some(before), Some(after), depth);
            old.next();
            new.next();
        }
        let mut rest: IndexMap<_, _, foldhash::fast::RandomState> = old.collect();
        for (key, after) in new {
            self.descend(&key, in_list, rest.swap_remove(&key), Some(after), depth);
        }
        for (key, before) in rest {
            self.descend(&key, in_list, Some(before), None, depth);
        }
    }

    fn descend(
        &mut self,
        key: &[u8],
        in_list: bool,
        old: Option<&'a [u8]>,
        new: Option<&'a [u8]>,
        depth: usize,
    ) {
        if old == new {
            return;
        }
        let parent = self.path.len();
        let bracketed = in_list || key.contains(&b'.');
        if bracketed {
            self.path.push(b'[');
        } else if parent > 0 {
            self.path.push(b'.');
        }
        self.path.extend_from_slice(key);
        if bracketed {
            self.path.push(b']');
        }
        self.compare(old, new, depth + 1);
        self.path.truncate(parent);
    }
}

fn is_list_of_objects(raw: &[u8]) -> bool {
    raw.strip_prefix(b"[").is_some_and(|rest| matches!(rest.trim_ascii_start(), [b'{' | b']', ..]))
}

/// A list's items, each under its name or type as in Kubernetes' merge keys, or else its position.
fn items(list: &[u8]) -> impl Iterator<Item = (Cow<'_, [u8]>, &[u8])> {
    elements(list).enumerate().map(|(position, item)| {
        let label = members(item).find(|(key, _)| matches!(*key, b"name" | b"type"));
        match label.map(|(_, value)| unquoted(value)).filter(|label| !label.is_empty()) {
            Some(label) => (Cow::Borrowed(label), item),
            None => (Cow::Owned(position.to_string().into_bytes()), item),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn list_items_are_matched_by_type_wherever_they_stand() {
        let old = r#"{"status":{"conditions":[{"type":"A","at":1},{"type":"Ready","at":1}]}}"#;
        let new = r#"{"status":{"conditions":[{"type":"Ready","at":2},{"type":"A","at":1}]}}"#;
        assert_eq!(differing_paths(old, new), ["status.conditions[Ready].at"]);
    }

    #[test]
    fn added_and_removed_fields_are_named_and_bookkeeping_is_not() {
        let old = r#"{"metadata":{"resourceVersion":"1"},"data":{"a":"1","b":"2"}}"#;
        let new =
            r#"{"metadata":{"annotations":{"x.io/y":"z"},"resourceVersion":"2"},"data":{"b":"3"}}"#;
        assert_eq!(differing_paths(old, new), ["metadata.annotations[x.io/y]", "data.b", "data.a"]);
    }
}
