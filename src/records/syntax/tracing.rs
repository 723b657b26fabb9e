//! The spans and target of tracing-subscriber's text: `span{a=1}:inner: module::path: message`.

use super::console::is_caller;
use crate::records::pairs::{spaced_pairs, starts_with_key};
use crate::records::text::{contains, find_either, first_word};
use crate::records::{Record, Syntax};

/// Adds the spans' fields and the target, and gives the message.
pub fn spans_and_target<'a>(text: &'a [u8], record: &mut Record<'a>) -> Option<&'a [u8]> {
    let mut rest = after_thread(text);
    let mut in_spans = false;
    while let Some(mark) = find_either(rest, 0, b'{', b':').filter(|&mark| mark < 48) {
        if rest[mark] == b'{' && starts_with_key(&rest[mark + 1..]) && is_span_name(&rest[..mark]) {
            let Some(close) = span_end(rest, mark) else { break };
            record.fields.extend(spaced_pairs(&rest[mark + 1..close]));
            rest = &rest[close + 2..];
        } else if rest[mark] == b':' && is_bare_span(rest, mark, in_spans) {
            rest = &rest[mark + 1..];
        } else {
            break;
        }
        in_spans = true;
        if rest.starts_with(b" ") {
            break;
        }
    }
    rest = rest.trim_ascii_start();
    let (word, message) = first_word(rest);
    let is_path = |path: &&[u8]| {
        path.iter().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'_' | b':' | b'-'))
    };
    let target = word.strip_suffix(b":").filter(is_path);
    if in_spans || target.is_some_and(|target| find_either(target, 0, b':', b':').is_some()) {
        record.syntax = Syntax::Tracing;
    }
    if let Some(target) = target {
        record.logger = target;
        let (word, after_word) = first_word(message);
        let has_file =
            word.strip_suffix(b":").is_some_and(|word| is_caller(word) && contains(word, b".rs:"));
        return Some(if has_file { after_word } else { message });
    }
    in_spans.then_some(rest)
}

/// The thread's name and its ID come first, if they were asked for.
fn after_thread(text: &[u8]) -> &[u8] {
    let (first, rest) = first_word(text);
    let is_name = first.starts_with(b"tokio-r")
        || (!first.starts_with(b"ThreadId(") && rest.starts_with(b"ThreadId("));
    let text = if is_name { rest } else { text };
    if text.starts_with(b"ThreadId(") { first_word(text).1 } else { text }
}

/// A name may have blanks, but a thread or logger before a message is none.
fn is_span_name(name: &[u8]) -> bool {
    !name.contains(&b' ')
        || name.iter().all(|b| b.is_ascii_alphabetic() || matches!(b, b' ' | b'_'))
}

fn span_end(text: &[u8], mut from: usize) -> Option<usize> {
    loop {
        from = find_either(text, from + 1, b'}', b'}')?;
        if text.get(from + 1) == Some(&b':') {
            return Some(from);
        }
    }
}

/// A span without fields is told from a target, a caller or a time by what stands around its colon.
fn is_bare_span(text: &[u8], colon: usize, in_spans: bool) -> bool {
    let next = text.get(colon + 1);
    (next.is_some_and(u8::is_ascii_lowercase) || (in_spans && next == Some(&b' ')))
        && text[..colon].iter().all(|b| matches!(b, b'a'..=b'z' | b'_'))
}
