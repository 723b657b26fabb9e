//! What frameworks' keys, words and messages mean, as data.

mod marks;
mod rules;
mod schema;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use marks::Marks;
pub(crate) use rules::{Group, RuleNumbers, RuleSet, zeroed};
pub(crate) use schema::{Role, WordClass};

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("builtin/", $name, ".toml")))),*] };
}

/// Later profiles take precedence over earlier ones.
const BUILT_IN: [(&str, &str); 26] = built_in![
    "common",
    "client-go",
    "controller-runtime",
    "kube-controller-manager",
    "library-go",
    "cluster-version-operator",
    "kopf",
    "kube-rs",
    "java-operator-sdk",
    "ansible",
    "helm",
    "flux",
    "argo-cd",
    "crossplane",
    "cert-manager",
    "knative",
    "cluster-api",
    "prometheus-operator",
    "rook",
    "longhorn",
    "kubevirt",
    "eck",
    "karpenter",
    "external-secrets",
    "ack",
    "strimzi",
];

/// A profile that could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    /// The file could not be read.
    #[error("profile {}: {cause}", path.display())]
    Unreadable {
        /// The profile's file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The file is not a valid profile.
    #[error("profile {}, line {line}: {cause}", path.display())]
    Invalid {
        /// The profile's file.
        path: PathBuf,
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
}

/// A fault in a profile, and the offset at which it stands.
type Fault = (usize, String);

/// The classes that one word belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Classes(u32);

impl Classes {
    pub fn has(self, class: WordClass) -> bool {
        self.0 & (1 << class as u32) != 0
    }

    pub fn any(self, classes: &[WordClass]) -> bool {
        classes.iter().any(|&class| self.has(class))
    }
}

/// The built-in profiles and the user's own, compiled together.
pub struct Profiles {
    /// Tells this set from others in the caches that threads keep.
    pub(crate) serial: u64,
    /// A hash of the text of each of the user's own, in order.
    pub(crate) digests: Vec<u64>,
    keys: HashMap<u64, Role>,
    words: HashMap<u64, Classes>,
    pub(crate) loggers: RuleSet,
    pub(crate) lines: RuleSet,
}

impl Default for Profiles {
    fn default() -> Self {
        let mut profiles = Self {
            serial: next_serial(),
            digests: Vec::new(),
            keys: HashMap::default(),
            words: HashMap::default(),
            loggers: RuleSet::default(),
            lines: RuleSet::default(),
        };
        for (name, text) in BUILT_IN {
            profiles.add(parse(text).unwrap_or_else(|(_, cause)| {
                panic!("the built-in profile {name} is valid: {cause}")
            }));
        }
        profiles
    }
}

impl Profiles {
    /// The built-in profiles, and after them those in `paths`.
    pub fn load(paths: &[PathBuf]) -> Result<Self, ProfileError> {
        let mut profiles = Self::default();
        for path in paths {
            let bytes = std::fs::read(path)
                .map_err(|cause| ProfileError::Unreadable { path: path.into(), cause })?;
            profiles = profiles.with(path, &encoding_rs::UTF_8.decode(&bytes).0)?;
        }
        Ok(profiles)
    }

    /// Adds a profile in TOML; errors name `path` as its file.
    pub fn with(mut self, path: &Path, toml: &str) -> Result<Self, ProfileError> {
        let profile = parse(toml).and_then(checked).map_err(|(offset, cause)| {
            let line = toml.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
            ProfileError::Invalid { path: path.into(), line, cause }
        })?;
        self.serial = next_serial();
        self.digests.push(xxh3_64(toml.replace("\r\n", "\n").as_bytes()));
        self.add(profile);
        Ok(self)
    }

    fn add(&mut self, profile: schema::Profile) {
        for (role, keys) in profile.keys {
            self.keys.extend(keys.iter().map(|key| (key_hash(key.as_bytes()), role)));
        }
        for (class, lists) in profile.words {
            for word in lists.iter().flat_map(|list| list.split_ascii_whitespace()) {
                self.words.entry(word_hash(word.as_bytes())).or_default().0 |= 1 << class as u32;
            }
        }
        profile.loggers.into_iter().for_each(|rule| self.loggers.add(rule.into_inner()));
        profile.lines.into_iter().for_each(|rule| self.lines.add(rule.into_inner()));
    }

    /// The role that a profile gives this key.
    pub(crate) fn role(&self, key: &[u8]) -> Option<Role> {
        self.keys.get(&key_hash(key)).copied()
    }

    /// Takes the result of [`word_hash`].
    pub(crate) fn classes(&self, word: u64) -> Classes {
        self.words.get(&word).copied().unwrap_or_default()
    }

    pub(crate) fn classes_of(&self, word: &[u8]) -> Classes {
        self.classes(word_hash(word))
    }
}

/// The same for a word in any letter case.
#[inline]
pub(crate) fn word_hash(word: &[u8]) -> u64 {
    let folded = word.iter().fold(0u64, |hash, byte| {
        (hash.rotate_left(5) ^ u64::from(byte | 0x20)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    });
    folded ^ (folded >> 32)
}

/// `Request.Name`, `requestName` and `request_name` are one key.
fn key_hash(key: &[u8]) -> u64 {
    let letters = key
        .iter()
        .filter(|b| b.is_ascii_alphanumeric() || !b.is_ascii())
        .map(u8::to_ascii_lowercase);
    xxh3_64(&letters.collect::<smallvec::SmallVec<u8, 64>>())
}

fn parse(text: &str) -> Result<schema::Profile, Fault> {
    toml::from_str(text)
        .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()))
}

fn next_serial() -> u64 {
    static SERIAL: AtomicU64 = AtomicU64::new(1);
    SERIAL.fetch_add(1, Ordering::Relaxed)
}

/// Refuses rules that could never apply.
fn checked(profile: schema::Profile) -> Result<schema::Profile, Fault> {
    if profile.name.trim().is_empty() {
        return Err((0, "`name` is empty".into()));
    }
    for spanned in profile.loggers.iter().chain(&profile.lines) {
        let (at, rule) = (spanned.span().start, spanned.get_ref());
        let literals: Vec<_> =
            rule.contains.iter().chain(&rule.starts).chain(&rule.equals).collect();
        if literals.is_empty() || literals.iter().copied().chain(&rule.unless).any(String::is_empty)
        {
            return Err((
                at,
                "a rule needs `contains`, `starts` or `equals`, with no empty text".into(),
            ));
        }
        let Some(pattern) = &rule.pattern else {
            if rule.means.is_empty() {
                return Err((at, "a rule needs `means` or a `pattern`".into()));
            }
            continue;
        };
        let at = pattern.span().start;
        let regex = rules::compile(pattern.get_ref()).map_err(|error| (at, error.to_string()))?;
        if let Some(name) =
            regex.capture_names().flatten().find(|name| !rules::GROUPS.contains(name))
        {
            return Err((
                at,
                format!("unknown group `{name}`, expected one of {}", rules::GROUPS.join(", ")),
            ));
        }
    }
    Ok(profile)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_profiles_pass_the_checks_that_a_users_must() {
        for (name, text) in BUILT_IN {
            let profile =
                parse(text).and_then(checked).unwrap_or_else(|fault| panic!("{name}: {fault:?}"));
            assert_eq!(profile.name, name);
        }
    }
}
