//! Credentials that are known by their own shape.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::pairs::is_mixed;
use super::{end_of, starts_word};

/// How issued tokens start. `eyJ` is JSON in base64, as in a JWT, and `LS0tLS1CRUdJT` is PEM.
pub(super) const PREFIXES: &[&str] = &[
    "eyJ",
    "LS0tLS1CRUdJT",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "sk-",
    "sk_live_",
    "sk_test_",
    "hvs.",
    "npm_",
    "sha256~",
    "slack.com/services/",
];

const SHORTEST_TOKEN: usize = 16;
const LONGEST_USERINFO: usize = 2048;

/// In a finding's error, a `*` stands for a part that had digits.
fn token_from(text: &str, start: usize) -> Range<usize> {
    let end = end_of(text, start, |c| c.is_ascii_alphanumeric() || "-_.~+/=%*".contains(c));
    start..start + text[start..end].trim_end_matches('.').len()
}

/// A token with a known prefix.
pub(super) fn prefixed(text: &str, prefix: Range<usize>) -> Option<Range<usize>> {
    let written = &text[prefix.clone()];
    if !PREFIXES.contains(&written) || !starts_word(text, prefix.start) {
        return None;
    }
    // Object names can start with `sk-`, but they have no capitals.
    let ahead = text.as_bytes()[prefix.end..].iter().take(SHORTEST_TOKEN * 2);
    let mut ahead = ahead.take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte));
    if written == "sk-" && !ahead.any(u8::is_ascii_uppercase) {
        return None;
    }
    Some(token_from(text, prefix.start)).filter(|token| token.len() >= SHORTEST_TOKEN)
}

/// What follows `Bearer` or `Basic`, unless it is the rest of a sentence.
pub(super) fn after_scheme(text: &str, scheme: Range<usize>) -> Option<Range<usize>> {
    let token = token_from(text, end_of(text, scheme.end, |c| c == ' '));
    let word = &text[token.clone()];
    let is_secret = if text[scheme].eq_ignore_ascii_case("basic ") {
        decode(word).is_some_and(|pair| pair.contains(':'))
    } else {
        let is_parameter =
            word.ends_with('=') && text[token.end..].starts_with(['"', '\\']) && word.len() < 8;
        !is_parameter
            && (is_mixed(word) || word.len() >= SHORTEST_TOKEN || word.contains(['-', '_', '.']))
    };
    is_secret.then_some(token)
}

/// The text that a word holds in base64.
pub(super) fn decode(word: &str) -> Option<String> {
    let bytes = STANDARD_NO_PAD.decode(word.trim_end_matches('=')).ok()?;
    String::from_utf8(bytes).ok().filter(|text| !text.contains(|c: char| c < '\t'))
}

/// The password of a URL, or a token that stands in the place of its user.
pub(super) fn url_credentials(text: &str, separator: Range<usize>) -> Option<Range<usize>> {
    let start = separator.end;
    let ahead = &text[start..text.floor_char_boundary(start + LONGEST_USERINFO)];
    let url = &ahead[..end_of(ahead, 0, |c| !c.is_whitespace() && !matches!(c, '"' | '\\'))];
    let authority = &url[..end_of(url, 0, |c| c != '/')];
    let at = match (authority.rfind('@'), authority.rsplit_once(':')) {
        (Some(at), _) => at,
        // What is no port must be a password with a slash in it.
        (None, Some((_, port))) if port.contains(|c: char| c.is_alphabetic()) => url.find('@')?,
        _ => return None,
    };
    match url[..at].find(':') {
        Some(colon) => Some(start + colon + 1..start + at),
        None => (at >= SHORTEST_TOKEN || is_mixed(&url[..at])).then_some(start..start + at),
    }
}

/// The password in a MySQL address, `user:password@tcp(host)`.
pub(super) fn dsn_password(text: &str, host: Range<usize>) -> Option<Range<usize>> {
    let behind = &text[text.ceil_char_boundary(host.start.saturating_sub(256))..host.start];
    let userinfo = behind.rsplit([' ', '"', '\t']).next()?;
    Some(host.start - userinfo.split_once(':')?.1.len()..host.start)
}

/// All that follows the first line of a private key, up to its last.
pub(super) fn pem_body(text: &str, label: Range<usize>) -> Option<Range<usize>> {
    let line = text[..label.start].rfind("-----")?;
    let length = || text[label.end..].find("-----END").unwrap_or(text.len() - label.end);
    text[line..].starts_with("-----BEGIN").then(|| label.end..label.end + length())
}
