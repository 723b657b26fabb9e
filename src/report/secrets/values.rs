//! Where a value starts and ends, in JSON at any depth of escaping, logfmt, YAML and dumps.

use std::ops::Range;

use super::end_of;

/// Where a quote at `start` ends, with the backslashes that escape it.
pub(super) fn after_quote(text: &str, start: usize) -> Option<usize> {
    let quote = end_of(text, start, |c| c == '\\');
    text[quote..].starts_with(['"', '\'', '`']).then_some(quote + 1)
}

/// What joins a key to its value.
pub(super) struct Joint {
    /// Where the value starts.
    pub(super) end: usize,
    /// Whether it is a colon and a space, which also joins the parts of a Go error.
    pub(super) could_be_prose: bool,
}

/// The `=`, `:` or the like that follows a key.
pub(super) fn joint(text: &str, key_end: usize) -> Option<Joint> {
    let closed = after_quote(text, key_end).unwrap_or(key_end);
    let sign = end_of(text, closed + usize::from(text[closed..].starts_with(']')), |c| c == ' ');
    let signs = ["=>", ":=", "=", ":", "%3D", "%3d", "\\u003d"];
    let found = signs.into_iter().find(|known| text[sign..].starts_with(known))?;
    let after = sign + found.len();
    // In logfmt, what follows `password= ` is the next pair.
    let is_empty = found == "=" && sign == key_end;
    let end = if is_empty { after } else { end_of(text, after, |c| matches!(c, ' ' | '\t')) };
    Some(Joint { end, could_be_prose: found == ":" && end > after })
}

/// What joins a name to its value in `{"name":"DB_PASSWORD","value":"…"}`.
pub(super) fn value_joint(text: &str, name_end: usize) -> Option<Joint> {
    let gap = end_of(text, name_end, |c| c.is_ascii_whitespace() || "\\\"',n".contains(c));
    let key = text.get(gap..gap + "value".len()).filter(|key| key.eq_ignore_ascii_case("value"))?;
    Some(Joint { could_be_prose: false, ..joint(text, gap + key.len())? })
}

/// The inside of the string that opens at `start`, to the end of the text if it is cut short.
pub(super) fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(text[start..].starts_with(['b', 'u']));
    let inside = after_quote(text, start)?;
    let (quote, escapes) = (text.as_bytes()[inside - 1], inside - 1 - start);
    let mut backslashes = 0;
    for (at, byte) in text.bytes().enumerate().skip(inside) {
        // A backslash of the value takes twice as many characters as the quote does.
        if byte == quote && backslashes % (2 * (escapes + 1)) == escapes {
            return Some(inside..at - escapes);
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Some(inside..text.len())
}

/// The inside of the map or list that opens at `start`, to the end of the text if it is cut short.
pub(super) fn bracketed(text: &str, start: usize) -> Option<Range<usize>> {
    let types = [
        "map[string][]uint8",
        "map[string][]byte",
        "map[string]string",
        "[]byte",
        "[]uint8",
        "[]string",
        "map[string]interface {}",
        "map[string]any",
        "map",
    ];
    let open = start + types.iter().find(|t| text[start..].starts_with(*t)).map_or(0, |t| t.len());
    let (opener, closer) = match text.as_bytes().get(open)? {
        b'[' => (b'[', b']'),
        b'{' => (b'{', b'}'),
        b'(' if open > start => (b'(', b')'),
        _ => return None,
    };
    let (mut depth, mut at) = (0_usize, open);
    while let Some(&byte) = text.as_bytes().get(at) {
        if matches!(byte, b'"' | b'\'' | b'\\') {
            at = match quoted(text, at) {
                Some(string) => after_quote(text, string.end).unwrap_or(string.end),
                None => end_of(text, at + 1, |c| c == '\\'),
            };
            continue;
        }
        depth = depth + usize::from(byte == opener) - usize::from(byte == closer);
        if depth == 0 {
            return Some(open + 1..at);
        }
        at += 1;
    }
    Some(open + 1..text.len())
}

/// A value with no quotes. Punctuation may be part of a password, so only the next pair ends it.
pub(super) fn bare(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..];
    let starts_pair = |at: usize| {
        let key = end_of(rest, at, |c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        key > at && rest[key..].starts_with(['=', ':'])
    };
    let is_end = |&(at, c): &(usize, char)| match c {
        '&' | ';' | ',' => starts_pair(at + 1),
        '\\' => {
            rest[at + 1..].starts_with(['\\', '"', 'n', 't', 'r'])
                || rest[at..].starts_with("\\u0026")
        }
        _ => c.is_whitespace() || c == '"',
    };
    let length = rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at);
    start..start + rest[..length].trim_end_matches([',', ';', ':', '.', ')', ']', '}', '\'']).len()
}

/// The lines that are indented under a YAML key, whether line ends are escaped or not.
pub(super) fn indented_block(text: &str, start: usize) -> Option<Range<usize>> {
    let after_break = |at: usize| match text[at..].trim_start_matches('\\') {
        rest if rest.starts_with('\n') => Some(text.len() - rest.len() + 1),
        rest if rest.starts_with('n') && text[at..].starts_with('\\') => {
            Some(text.len() - rest.len() + 1)
        }
        _ => None,
    };
    let header_end = end_of(text, start, |c| matches!(c, '|' | '>' | '-'));
    // Once line ends have become spaces, nothing shows where the block stops.
    if text[header_end..].starts_with("  ") {
        return Some(end_of(text, header_end, |c| c == ' ')..text.len());
    }
    let first = after_break(header_end)?;
    let body = end_of(text, first, |c| c == ' ');
    let indent = Some(&text[first..body]).filter(|indent| !indent.is_empty())?;
    let mut at = body;
    while let Some(length) = text[at..].find(['\n', '\\']) {
        at += length;
        match after_break(at) {
            Some(next) if !text[next..].starts_with(indent) => return Some(body..at),
            Some(next) => at = next,
            None => at = end_of(text, at, |c| c == '\\'),
        }
    }
    Some(body..text.len())
}
