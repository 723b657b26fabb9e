//! Which names of keys, flags and variables hold a credential.

use std::ops::Range;

/// Each name of a credential contains one of these.
pub(super) const STEMS: &[&str] =
    &["pass", "pwd", "secret", "token", "cred", "key", "auth", "cookie", "sig", "dockerc", "jwt"];

const LONGEST_NAME: usize = 64;

/// What a name says about its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    /// Anything, even a plain word.
    Password,
    /// Something random, unless the name is just a word of a sentence.
    Token,
    /// A credential, or the name of a Kubernetes Secret.
    SecretOrItsName,
    /// A scheme and a credential.
    Authorization,
    /// Several pairs, all of them private.
    Cookies,
}

/// Endings that say how a value is encoded, not what it is.
const ENCODINGS: &[&str] = &["data", "value", "hash", "base64", "b64", "pem", "string", "json"];
/// What comes before `key` or `secret` in a credential's name. Most keys are a queue's or a map's.
const QUALIFIERS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "priv",
    "account",
    "signing",
    "encryption",
    "client",
    "license",
    "master",
    "auth",
    "app",
    "application",
    "shared",
    "session",
    "ssh",
    "tls",
    "hmac",
    "subscription",
    "storage",
    "admin",
    "jwt",
    "consumer",
    "routing",
    "unseal",
    "deploy",
    "aws",
];

/// The whole name around a stem.
pub(super) fn around(text: &str, stem: Range<usize>) -> Range<usize> {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let (before, after) = (&text.as_bytes()[..stem.start], &text.as_bytes()[stem.end..]);
    let start = stem.start - before.iter().rev().take(LONGEST_NAME).take_while(is_part).count();
    start..stem.end + after.iter().take(LONGEST_NAME).take_while(is_part).count()
}

/// Judges a name by its ending, in any case and with any separators.
pub(super) fn holds(name: &str) -> Option<Holds> {
    let is_whole = |short: &str| {
        let last = name.rsplit(['_', '-', '.']).next().unwrap_or(name);
        last.eq_ignore_ascii_case(short)
            || name.strip_suffix(&short[1..]).is_some_and(|rest| rest.ends_with(char::is_uppercase))
    };
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|c| c.is_ascii_alphanumeric());
    let letters = ENCODINGS.iter().find_map(|end| letters.strip_suffix(end)).unwrap_or(&letters);
    let letters = letters.trim_end_matches(|c: char| c.is_ascii_digit());
    let ends = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    let is_qualified = |noun: &str| {
        letters.strip_suffix(noun).is_some_and(|rest| QUALIFIERS.iter().any(|q| rest.ends_with(q)))
    };
    // `pass` alone is what this program calls a reconcile.
    let is_short_password = is_whole("pwd") || (is_whole("pass") && letters != "pass");
    if ends(&["password", "passwd", "passphrase", "passcode"]) || is_short_password {
        Some(Holds::Password)
    } else if ends(&["authorization"]) {
        Some(Holds::Authorization)
    } else if ends(&["cookie"]) {
        Some(Holds::Cookies)
    } else if is_qualified("key")
        || is_qualified("secret")
        || ends(&["token", "credential", "credentials", "signature", "dockerconfig", "dockercfg"])
        || ["auth", "sig", "creds", "jwt"].into_iter().any(is_whole)
    {
        Some(Holds::Token)
    } else {
        ends(&["secret"]).then_some(Holds::SecretOrItsName)
    }
}

/// Whether it is a key of some other sort, such as `key` or `STRIPE_KEY`.
pub(super) fn is_any_key(name: &str) -> bool {
    name.len().checked_sub(3).is_some_and(|start| name[start..].eq_ignore_ascii_case("key"))
}
