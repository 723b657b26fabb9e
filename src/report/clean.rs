//! Keeps log text from acting on a terminal or a CI runner.

use std::borrow::Cow;

use anstream::adapter::strip_str;

use super::mask_secrets;

/// Whether the text is printable ASCII with no `#`: the usual case, which needs no cleaning.
#[inline]
fn is_plain(text: &str) -> bool {
    // No early exit, so that the loop is vectorised.
    text.bytes().fold(true, |plain, b| plain & (b' '..=b'~').contains(&b) & (b != b'#'))
}

/// Controls, line separators, the marks that reorder text, and what XML bans.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text without terminal escapes and controls, apart from tabs and line feeds.
pub(crate) fn without_escapes(text: &str) -> Cow<'_, str> {
    let is_kept = |c: char| matches!(c, '\t' | '\n') || !is_unprintable(c);
    let is_kept_ascii = |b: u8| (b' '..=b'~').contains(&b) | (b == b'\t');
    if text.bytes().fold(true, |kept, b| kept & is_kept_ascii(b)) || text.chars().all(is_kept) {
        return Cow::Borrowed(text);
    }
    strip_str(text).flat_map(str::chars).map(|c| if is_kept(c) { c } else { ' ' }).collect()
}

/// The text as one line that does nothing where it is printed.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if is_plain(text) && !text.trim_start().starts_with("::") {
        return Cow::Borrowed(text);
    }
    let mut line = without_escapes(text).replace(['\t', '\n'], " ");
    if line.contains("##") {
        line = line.replace("##[", "## [").replace("##vso[", "## vso[");
    }
    if line.trim_start().starts_with("::") {
        line = line.replacen("::", ": :", 1);
    }
    Cow::Owned(line)
}

/// The text as one printable line that is no markup in XML or HTML, in an element or an attribute.
pub(super) fn as_markup(text: &str) -> Cow<'_, str> {
    quick_xml::escape::escape(printable(text))
}

/// Raw log text, made printable and with its secrets masked.
pub(crate) fn quotable(text: &str) -> String {
    // Escapes go first: a colour code between a key and its value would hide the pair.
    printable(&mask_secrets(&without_escapes(text))).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_commands_are_defused() {
        for (raw, safe) in [
            ("\x1b[31mred\x1b[0m \x1b]0;title\x07é", "red é"),
            ("a\r\n::error::b", "a  ::error::b"),
            ("  ::add-mask::x", "  : :add-mask::x"),
            ("x ##[error]y #\x1b[0m#[group]", "x ## [error]y ## [group]"),
            ("a\u{202e}b\u{ffff}", "a b "),
        ] {
            assert_eq!(printable(raw), safe);
        }
    }

    #[test]
    fn colour_does_not_hide_a_secret() {
        assert_eq!(quotable("\x1b[36mpassword\x1b[0m=hunter2"), "password=***");
    }
}
