//! The values that writes give to fields: comparable always, printable only where that is safe.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use xxhash_rust::xxh3::xxh3_64;

use super::texts::{Text, Texts};

/// Longer values are compared but not kept.
const LONGEST: usize = 80;
/// Past this many texts, so are values that were not seen before.
const MOST_TEXTS: usize = 400_000;

/// A field's value in four bytes: a class in the top two bits, then a text's id or a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

const CLASS: u32 = 0b11 << 30;
const KEPT: u32 = 0;
const TIME: u32 = 1 << 30;
const HIDDEN: u32 = 2 << 30;
const DROPPED: u32 = 3 << 30;

impl Value {
    pub const ABSENT: Self = Self(0);

    /// `raw` is JSON. With `hide` only a digest is stored.
    pub fn new(raw: Option<&[u8]>, hide: bool, texts: &mut Texts) -> Self {
        let Some(raw) = raw else { return Self::ABSENT };
        let digest = |class| Self(class | (xxh3_64(raw) as u32 & !CLASS));
        if hide {
            digest(HIDDEN)
        } else if is_timestamp(raw) {
            digest(TIME)
        } else if raw.len() > LONGEST || holds_structure(raw) {
            digest(DROPPED)
        } else if texts.len() > MOST_TEXTS {
            texts.find(raw).map_or_else(|| digest(DROPPED), |text| Self(text.0))
        } else {
            Self(texts.intern(raw).0)
        }
    }

    pub fn is_time(self) -> bool {
        self.0 & CLASS == TIME
    }

    /// The value as JSON, if it was kept.
    pub fn json(self, texts: &Texts) -> Option<&str> {
        (self.0 & CLASS == KEPT && self != Self::ABSENT).then(|| texts.get(Text(self.0)))
    }

    /// The value as JSON, or words that stand for it.
    pub fn show(self, texts: &Texts) -> &str {
        self.json(texts).unwrap_or(match self.0 & CLASS {
            KEPT => "nothing",
            TIME => "a timestamp",
            HIDDEN => "a hidden value",
            _ => "a longer value",
        })
    }

    pub fn renumbered(self, renumber: impl Fn(Text) -> Text) -> Self {
        if self.0 & CLASS == KEPT { Self(renumber(Text(self.0)).0) } else { self }
    }
}

/// Whether a field's name suggests a credential, in a kind that is not a Secret.
pub fn is_sensitive(path: &[u8]) -> bool {
    static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let words = ["passw", "secret", "token", "credential", "apikey", "_key", "-key", "private"];
        AhoCorasick::builder().ascii_case_insensitive(true).build(words).expect("the words are few")
    });
    WORDS.is_match(path)
}

/// A structure may hold anything, under names that `is_sensitive` has not seen.
fn holds_structure(raw: &[u8]) -> bool {
    raw.len() > 2 && raw.contains(&b'{')
}

fn is_timestamp(raw: &[u8]) -> bool {
    matches!(raw, [b'"', b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', ..])
}
