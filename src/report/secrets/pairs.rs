//! Credentials that follow their name: in a pair, a header, a flag, an `env` entry or a sentence.

use std::ops::Range;

use super::names::{self, Holds};
use super::{end_of, is_one_of, values};

const NOTHING: &[&str] = &["null", "nil", "<nil>", "none", "true", "false"];
const SCHEMES: &[&str] = &["bearer", "basic", "token", "negotiate", "apikey", "splunk", "oauth"];
/// How the next part of an error starts, as in `cannot read the password: secret "db" not found`.
const ERROR_WORDS: &[&str] = &[
    "secret",
    "secrets",
    "failed",
    "error",
    "unable",
    "cannot",
    "could",
    "no",
    "not",
    "invalid",
    "context",
    "connection",
    "dial",
    "open",
    "the",
    "key",
    "missing",
    "get",
    "post",
    "rpc",
    "eof",
    "timeout",
    "timed",
    "permission",
    "access",
    "unauthorized",
    "forbidden",
    "required",
    "must",
];

/// The value after a name that holds a credential.
pub(super) fn named_value(text: &str, stem: Range<usize>) -> Option<Range<usize>> {
    let name = names::around(text, stem);
    let (after, name) = (name.end, &text[name]);
    let Some(holds) = names::holds(name) else {
        return random_key(text, name, after);
    };
    let value = match values::joint(text, after).or_else(|| values::value_joint(text, after)) {
        Some(joint) => {
            let is_prose = joint.could_be_prose && name.bytes().all(|b| b.is_ascii_alphabetic());
            let is_rest_of_error = |value: &Range<usize>| {
                joint.could_be_prose
                    && value.start == joint.end
                    && is_one_of(&text[value.clone()], ERROR_WORDS)
            };
            value_at(text, joint.end, holds, is_prose).filter(|value| !is_rest_of_error(value))
        }
        None => after_space(text, name, after, holds),
    }?;
    let is_reference = holds == Holds::SecretOrItsName && is_object_key(&text[value.clone()]);
    (!is_reference && !is_one_of(&text[value.clone()], NOTHING)).then_some(value)
}

fn value_at(text: &str, start: usize, holds: Holds, is_prose: bool) -> Option<Range<usize>> {
    // An object's own keys say what is secret in it.
    if ["{", "&{", "map["].iter().any(|opener| text[start..].starts_with(opener))
        || (holds != Holds::Password && text[start..].starts_with('&'))
    {
        return None;
    }
    let enclosed = values::quoted(text, start).or_else(|| values::bracketed(text, start));
    let block =
        || values::indented_block(text, start).filter(|_| text[start..].starts_with(['|', '>']));
    if let Some(value) = enclosed.or_else(block) {
        return Some(value);
    }
    let word = values::bare(text, start);
    let rest_of_line = || start..end_of(text, start, |c| !matches!(c, '"' | '\\' | '\n' | '\t'));
    match holds {
        Holds::Authorization if is_one_of(&text[word.clone()], SCHEMES) => {
            Some(values::bare(text, end_of(text, word.end, |c| c == ' ')))
        }
        Holds::Authorization if is_one_of(&text[word.clone()], &["digest", "aws4-hmac-sha256"]) => {
            Some(rest_of_line())
        }
        Holds::Cookies if text[word.clone()].contains('=') => Some(rest_of_line()),
        _ if !is_prose || holds == Holds::Password => Some(word),
        _ => (!is_word_of_error(&text[word.clone()])).then_some(word),
    }
}

/// The value in `--password x`, `["--token","x"]`, `password "x"` or `with token 7f3a…`.
fn after_space(text: &str, name: &str, name_end: usize, holds: Holds) -> Option<Range<usize>> {
    let is_flag = name.starts_with("--");
    let name_end = values::after_quote(text, name_end).filter(|_| is_flag).unwrap_or(name_end);
    let gaps = if is_flag { [" ", ","] } else { [" is ", " "] };
    let gap = gaps.iter().find(|gap| text[name_end..].starts_with(*gap))?;
    let start = end_of(text, name_end + gap.len(), |c| c == ' ');
    let quoted = values::quoted(text, start);
    let value = quoted.clone().unwrap_or_else(|| values::bare(text, start));
    let word = &text[value.clone()];
    let is_secret = match holds {
        _ if is_flag => !word.starts_with('-'),
        Holds::Password => quoted.is_some() || (is_mixed(word) && !word.contains(['=', '/'])),
        Holds::Token => is_random(word),
        _ => false,
    };
    is_secret.then_some(value)
}

/// A plain `key` is nearly always an object's, unless its value is long and random.
fn random_key(text: &str, name: &str, name_end: usize) -> Option<Range<usize>> {
    let start = values::joint(text, name_end).filter(|_| names::is_any_key(name))?.end;
    let value = values::quoted(text, start).unwrap_or_else(|| {
        start..end_of(text, start, |c| c.is_ascii_alphanumeric() || "-_./+".contains(c))
    });
    let word = &text[value.clone()];
    let is_variable = name.ends_with("_KEY") && !word.contains('/');
    (is_variable || (is_random(word) && !word.contains('/'))).then_some(value)
}

/// Whether it has both letters and digits.
pub(super) fn is_mixed(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(|c: char| c.is_ascii_alphabetic())
}

/// Whether it has a longer stretch of letters and digits than the parts of a name do.
fn is_random(word: &str) -> bool {
    !word.contains(' ')
        && word.split(['-', '.', '/', ':', '=']).any(|p| p.len() >= 16 && is_mixed(p))
}

fn is_word_of_error(word: &str) -> bool {
    (word.len() < 20 && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'\''))
        || (word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit()))
        || is_one_of(word, &["oauth2", "x509"])
}

/// Whether it reads as `namespace/name`.
fn is_object_key(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b))
    };
    value.split_once('/').is_some_and(|(namespace, name)| is_name(namespace) && is_name(name))
}
