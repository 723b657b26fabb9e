//! The `data` and `stringData` of a Secret, in JSON, YAML, and Go's and Python's dumps.

use std::ops::Range;

use super::tokens::decode;
use super::{end_of, starts_word, values};

/// How far from its `data` a dump may say what kind of object it is.
const NEARBY: usize = 4096;

/// All of the data, keys and values, since a line may be cut anywhere in it.
pub(super) fn secret_data(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let before = &text[..word.start];
    let is_secret_only = ["string", "String", "string_", "secret", "Secret", "secret_"]
        .iter()
        .any(|prefix| before.ends_with(prefix));
    if !is_secret_only && !starts_word(text, word.start) {
        return None;
    }
    let nearby = || {
        let start = text.ceil_char_boundary(word.start.saturating_sub(NEARBY));
        text[start..text.floor_char_boundary(word.end + NEARBY)].to_ascii_lowercase()
    };
    let Some(joint) = values::joint(text, word.end) else {
        return one_entry(text, word.end).filter(|_| is_secret_only || nearby().contains("secret"));
    };
    let start = joint.end;
    let string = || {
        values::quoted(text, start).filter(|inside| {
            is_secret_only || ["{", "map["].iter().any(|map| text[inside.start..].starts_with(map))
        })
    };
    let body = (values::bracketed(text, start))
        .or_else(|| values::indented_block(text, text[..start].trim_end_matches(' ').len()))
        .or_else(string)?;
    let nearby = nearby();
    // A line that was cut, or a patch, may not name the kind.
    let could_be_secret = || body.end == text.len() || is_encoded(&text[start..body.end]);
    (is_secret_only
        || nearby.contains("secret")
        || (!nearby.contains("configmap") && could_be_secret()))
    .then_some(body)
}

/// What is said of one entry, as in `data.ca: "old" -> "new"` or `"path":"/data/ca","value":"new"`.
fn one_entry(text: &str, data_end: usize) -> Option<Range<usize>> {
    let rest = text[data_end..].strip_prefix(['.', '/', '['])?;
    let is_key = |c: char| c.is_ascii_alphanumeric() || "._-]".contains(c);
    let key_end = end_of(text, text.len() - rest.len(), is_key);
    let is_path = text[data_end..].starts_with('/');
    let joint =
        if is_path { values::value_joint(text, key_end) } else { values::joint(text, key_end) };
    let start = joint?.end;
    let value_at = |start| values::quoted(text, start).unwrap_or_else(|| values::bare(text, start));
    let old = value_at(start);
    let after = text[old.end..].trim_start_matches(['\\', '"', '\'']);
    let new = [" -> ", " => ", " != ", " → "].iter().find_map(|arrow| after.strip_prefix(arrow));
    Some(old.start..new.map_or(old.end, |new| value_at(text.len() - new.len()).end))
}

/// Whether it holds bytes as a Secret does: in base64, or as Go prints them.
fn is_encoded(body: &str) -> bool {
    let body = &body[..body.floor_char_boundary(NEARBY)];
    let mut words = body.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
    body.starts_with("map[string][]")
        || body.split(":[").skip(1).any(|bytes| bytes.starts_with(|c: char| c.is_ascii_digit()))
        || words.any(|word| word.len() >= 6 && decode(word).is_some())
}
