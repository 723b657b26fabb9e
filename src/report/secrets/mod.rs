//! Masks credentials in log text.
//!
//! One search finds the words that may lead to a secret, and a rule then looks at the text around
//! each. Nothing is parsed whole, as a quoted line may be cut short, escaped twice or a Go dump.

mod data;
mod names;
mod pairs;
#[cfg(test)]
mod tests;
mod tokens;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

const MASK: &str = "***";

/// Given the text and where its word was found, returns what to mask.
type Rule = fn(&str, Range<usize>) -> Option<Range<usize>>;

const RULES: &[(&[&str], Rule)] = &[
    (&["data"], data::secret_data),
    (names::STEMS, pairs::named_value),
    (tokens::PREFIXES, tokens::prefixed),
    (&["bearer ", "bearer%20", "basic "], tokens::after_scheme),
    (&["://", ":\\/\\/"], tokens::url_credentials),
    (&["@tcp("], tokens::dsn_password),
    (&["private key-----", "private key block-----"], tokens::pem_body),
];

/// The text with tokens, passwords, keys and a Secret's data replaced by `***`.
pub(crate) fn mask_secrets(text: &str) -> Cow<'_, str> {
    static ALL: LazyLock<Masker> = LazyLock::new(|| Masker::new(RULES));
    ALL.mask(text)
}

/// The text with only a Secret's data replaced.
pub(crate) fn mask_secret_data(text: &str) -> Cow<'_, str> {
    static DATA: LazyLock<Masker> = LazyLock::new(|| Masker::new(&RULES[..1]));
    DATA.mask(text)
}

struct Masker {
    words: AhoCorasick,
    rules: Vec<Rule>,
}

impl Masker {
    fn new(rules: &[(&[&str], Rule)]) -> Self {
        let pairs = rules.iter().flat_map(|(words, rule)| words.iter().map(|word| (*word, *rule)));
        let (words, rules): (Vec<_>, _) = pairs.unzip();
        let words = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostLongest)
            // A DFA takes longer to build than a short log takes to scan.
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .prefilter(false)
            .build(words)
            .expect("a few dozen short words fit in an automaton");
        Self { words, rules }
    }

    fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (mut masked, mut copied) = (String::new(), 0);
        for word in self.words.find_iter(text) {
            if word.start() < copied {
                continue;
            }
            let secret = self.rules[word.pattern()](text, word.range());
            if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
                masked.extend([&text[copied..secret.start.max(copied)], MASK]);
                copied = secret.end;
            }
        }
        if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
    }
}

/// Where the characters from `start` on stop being wanted.
fn end_of(text: &str, start: usize, is_wanted: impl Fn(char) -> bool) -> usize {
    text[start..].find(|c| !is_wanted(c)).map_or(text.len(), |length| start + length)
}

/// Whether a word starts at `start`: no letter or digit is before it, but for an escape's.
fn starts_word(text: &str, start: usize) -> bool {
    match text.as_bytes()[..start] {
        [.., b'\\', b'n' | b't' | b'r'] | [.., b'%', _, _] | [] => true,
        [.., before] => !before.is_ascii_alphanumeric(),
    }
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known))
}
