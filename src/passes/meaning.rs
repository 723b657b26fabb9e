//! What one message, key or value means under the profiles. Logs repeat themselves, so each
//! thread remembers the answers.

use std::rc::Rc;

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::event::ClueKind;
use super::naming::{self, Named};
use super::tokens::without_durations;
use super::wording::{MaskedError, Wording, mix, word_bits};
use crate::profiles::{Marks, Profiles, Role, RuleSet, WordClass as Class, word_hash, zeroed};
use crate::records::Value;

/// Answers kept before a memory starts afresh.
const REMEMBERED: usize = 1 << 14;

type Bytes = Box<[u8]>;

/// What the rules' patterns took out of a text.
#[derive(Debug, Default)]
pub struct Captured {
    pub controller: Bytes,
    pub object: Option<OwnedName>,
    pub pass: Bytes,
    pub version: Bytes,
    pub states: Vec<CapturedState>,
    pub clues: Vec<(ClueKind, Bytes)>,
}

#[derive(Debug, Default)]
pub struct OwnedName {
    parts: [Bytes; 3],
    /// It counts only if the line names no other object.
    pub guessed: bool,
    /// The text only mentions it.
    pub mentioned: bool,
}

impl OwnedName {
    fn new(named: Named<'_>, guessed: bool, mentioned: bool) -> Self {
        Self {
            parts: [named.kind, named.namespace, named.name].map(Bytes::from),
            guessed,
            mentioned,
        }
    }

    pub fn named(&self) -> Named<'_> {
        Named { kind: &self.parts[0], namespace: &self.parts[1], name: &self.parts[2] }
    }
}

#[derive(Debug)]
pub struct CapturedState {
    pub subject: Bytes,
    pub from: Bytes,
    pub value: Bytes,
    pub reason: Bytes,
}

#[derive(Clone, Debug, Default)]
pub struct Meaning {
    pub wording: Wording,
    pub captured: Option<Rc<Captured>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Key {
    hash: u64,
    pub role: Role,
    /// The key is the name of a kind, as in `deployment=shop/web`.
    pub is_kind: bool,
    /// The key is spelt like a kind, as in `PipelineRun`, whatever its last word suggests.
    pub is_capitalised: bool,
    /// The key ends in `name`.
    pub is_name: bool,
}

impl Key {
    pub fn hash(&self) -> u64 {
        self.hash
    }
}

pub struct Memory {
    pub serial: u64,
    numbered: u64,
    /// For messages with their digits zeroed: whether no rule can fit.
    ruleless: HashMap<u64, bool>,
    keys: Box<[Key; 512]>,
    messages: HashMap<u64, Meaning>,
    loggers: HashMap<u64, Meaning>,
    values: HashMap<u64, Wording>,
    errors: HashMap<u64, Rc<(MaskedError, Meaning)>>,
    guesses: HashMap<u64, Option<Rc<OwnedName>>>,
}

#[inline(always)]
fn recall<T: Clone>(memory: &mut HashMap<u64, T>, key: u64, work: impl FnOnce() -> T) -> T {
    match memory.get(&key) {
        Some(known) => known.clone(),
        None => remember(memory, key, work()),
    }
}

fn remember<T: Clone>(memory: &mut HashMap<u64, T>, key: u64, answer: T) -> T {
    if memory.len() >= REMEMBERED - REMEMBERED / 8 {
        memory.clear();
    }
    memory.insert(key, answer.clone());
    answer
}

impl Memory {
    pub fn new(serial: u64) -> Self {
        let [messages, loggers] = Default::default();
        let (values, errors, guesses) = Default::default();
        Self {
            serial,
            numbered: 0,
            ruleless: HashMap::default(),
            keys: Box::new([Key::default(); 512]),
            messages,
            loggers,
            values,
            errors,
            guesses,
        }
    }

    #[inline(always)]
    pub fn key(&mut self, key: &[u8], profiles: &Profiles) -> Key {
        let hash = xxh3_64(key);
        let pair = hash as usize % 256 * 2;
        if self.keys[pair].hash == hash {
            return self.keys[pair];
        }
        if self.keys[pair + 1].hash != hash {
            self.keys[pair + 1] =
                std::mem::replace(&mut self.keys[pair], classify_key(key, hash, profiles));
            return self.keys[pair];
        }
        self.keys[pair + 1]
    }

    #[inline(always)]
    pub fn message(&mut self, message: Value<'_>, profiles: &Profiles) -> Meaning {
        let key = xxh3_64(message.raw);
        match self.messages.get(&key) {
            Some(known) => known.clone(),
            None => self.new_message(key, message, profiles),
        }
    }

    #[inline(never)]
    fn new_message(&mut self, key: u64, message: Value<'_>, profiles: &Profiles) -> Meaning {
        let text = message.text();
        let has_digits = text.iter().rev().any(u8::is_ascii_digit);
        // "Done in 12ms" means what "Done in 0s" does, unless a rule takes a value out of it.
        if let Some(steady) = has_digits.then(|| without_durations(&text)).flatten() {
            let meaning = self.message(Value::bare(&steady), profiles);
            if meaning
                .captured
                .as_ref()
                .is_none_or(|captured| captured.clues.is_empty() && captured.states.is_empty())
            {
                return meaning;
            }
        }
        let is_ruleless = has_digits && text.len() <= 128 && {
            let shape = zeroed(&text);
            recall(&mut self.ruleless, xxh3_64(&shape), || profiles.lines.ignores(&shape))
        };
        let meaning = match is_ruleless {
            true => Meaning { wording: Wording::of(&text, &[], profiles), captured: None },
            false => read(&text, &[], &profiles.lines, profiles),
        };
        // A message with a number seldom comes again, and would push the others out of the CPU's
        // cache. One that does come again gets in by and by.
        self.numbered += 1;
        if meaning.captured.is_none() && has_digits && !self.numbered.is_multiple_of(61) {
            return meaning;
        }
        remember(&mut self.messages, key, meaning)
    }

    /// Reads a message again if the object's name is one of its words, so that all objects share its template.
    #[inline]
    pub fn without_name(
        &mut self,
        message: Value<'_>,
        meaning: &mut Meaning,
        name: &[u8],
        name_word: u64,
        profiles: &Profiles,
    ) {
        let bits = word_bits(name_word);
        if meaning.wording.words & bits == bits && crate::records::text::contains(message.raw, name)
        {
            let key = xxh3_64_with_seed(message.raw, name_word);
            *meaning = recall(&mut self.messages, key, || {
                read(&message.text(), name, &profiles.lines, profiles)
            });
        }
    }

    #[inline]
    pub fn logger(&mut self, logger: &[u8], profiles: &Profiles) -> Meaning {
        recall(&mut self.loggers, xxh3_64(logger), || {
            let (marks, captured, _) = apply(&profiles.loggers, logger);
            Meaning { wording: Wording { marks, ..Wording::default() }, captured }
        })
    }

    #[inline]
    pub fn value(&mut self, value: Value<'_>, profiles: &Profiles) -> Wording {
        recall(&mut self.values, xxh3_64(value.raw), || Wording::of(&value.text(), &[], profiles))
    }

    /// The masked form of an error, and what the rules say of it.
    pub fn error(
        &mut self,
        error: Value<'_>,
        name: &[u8],
        profiles: &Profiles,
    ) -> Rc<(MaskedError, Meaning)> {
        let name = if !name.is_empty() && crate::records::text::contains(error.raw, name) {
            name
        } else {
            &[]
        };
        recall(&mut self.errors, mix(xxh3_64(error.raw), xxh3_64(name)), || {
            let text = error.text();
            let (marks, captured, skip) = apply(&profiles.lines, &text);
            let meaning = Meaning { wording: Wording { marks, ..Wording::default() }, captured };
            Rc::new((MaskedError::of(&text[skip..], name, profiles), meaning))
        })
    }

    pub fn guess(&mut self, text: Value<'_>, profiles: &Profiles) -> Option<Rc<OwnedName>> {
        recall(&mut self.guesses, xxh3_64(text.raw), || {
            naming::guess(&text.text(), profiles)
                .map(|guess| Rc::new(OwnedName::new(guess.named, true, !guess.declared)))
        })
    }
}

fn read(text: &[u8], name: &[u8], rules: &RuleSet, profiles: &Profiles) -> Meaning {
    let (marks, captured, skip) = apply(rules, text);
    let mut wording = Wording::of(&text[skip..], name, profiles);
    if marks.contains(Marks::NEUTRAL) {
        // The rule names the line; whatever else it holds may vary.
        wording =
            Wording { template: mix(u64::from(marks.bits()), 1) as u32, ..Wording::default() };
    } else if marks.contains(Marks::UNCHANGED) && !marks.contains(Marks::CHANGED) {
        (wording.writes, wording.wrote) = (false, false);
        wording.marks -= Marks::WORKING;
    }
    wording.marks |= marks;
    wording.writes |= marks.contains(Marks::WRITES) && !wording.marks.contains(Marks::UNCHANGED);
    Meaning { wording, captured }
}

/// The marks and captures of all rules that fit, and the length of a prefix that only names the object.
fn apply(rules: &RuleSet, text: &[u8]) -> (Marks, Option<Rc<Captured>>, usize) {
    let (mut marks, mut captured, mut skip) = (Marks::empty(), None::<Captured>, 0);
    for rule in rules.candidates(text) {
        if !rule.has_pattern() {
            marks |= rule.marks;
            continue;
        }
        // The most specific rule comes first, and only one may read states out of a line.
        let has_states = captured.as_ref().is_some_and(|captured| !captured.states.is_empty());
        for groups in rule.captures(text).take(16) {
            marks |= rule.marks - Marks::GUESS;
            let captured = captured.get_or_insert_default();
            let group = |name| groups.name(name).map_or(&[][..], |found| found.as_bytes());
            for (slot, name) in [
                (&mut captured.controller, "controller"),
                (&mut captured.pass, "pass"),
                (&mut captured.version, "version"),
            ] {
                if slot.is_empty() {
                    *slot = group(name).into();
                }
            }
            let mut named = Named::parse(Value::bare(group("object"))).unwrap_or_default();
            for (part, name) in [
                (&mut named.kind, "kind"),
                (&mut named.namespace, "namespace"),
                (&mut named.name, "name"),
            ] {
                *part = if part.is_empty() { group(name) } else { part };
            }
            let guessed = rule.marks.contains(Marks::GUESS);
            if !named.name.is_empty()
                && captured.object.as_ref().is_none_or(|known| known.guessed && !guessed)
            {
                captured.object = Some(OwnedName::new(named, guessed, false));
            }
            if !named.name.is_empty() && rule.marks.is_empty() && groups.get_match().start() == 0 {
                skip = groups.get_match().end();
            }
            if !group("value").is_empty() && !has_states {
                let [subject, from, value, reason] =
                    ["subject", "from", "value", "reason"].map(|name| group(name).into());
                captured.states.push(CapturedState { subject, from, value, reason });
            }
            let clues = [
                (ClueKind::Trigger, "trigger"),
                (ClueKind::Delay, "delay"),
                (ClueKind::Diff, "diff"),
            ];
            captured.clues.extend(
                clues
                    .into_iter()
                    .filter(|(_, name)| !group(name).is_empty())
                    .map(|(kind, name)| (kind, group(name).into())),
            );
        }
    }
    (marks, captured.map(Rc::new), skip)
}

/// The words of `readyReplicas`, `ready_replicas` or `Ready Replicas`.
pub fn key_words(key: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    let same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphanumeric()
            && b.is_ascii_alphanumeric()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    key.chunk_by(same_word).filter(|word| word[0].is_ascii_alphanumeric())
}

#[cold]
fn classify_key(key: &[u8], hash: u64, profiles: &Profiles) -> Key {
    let (first, last) =
        (key_words(key).next().unwrap_or_default(), key_words(key).next_back().unwrap_or_default());
    let (whole, ending) = (profiles.classes(word_hash(key)), profiles.classes_of(last));
    let role = profiles.role(key).unwrap_or_else(|| match profiles.role(first) {
        _ if whole.has(Class::Kind) => Role::Other,
        // go-kit's `"start reconcile"="shop/web"`.
        _ if ending.has(Class::Reconcile) && key.contains(&b' ') => Role::OwnObject,
        _ if ending.has(Class::Noise)
            || (last.eq_ignore_ascii_case(b"count")
                && profiles.classes_of(first).has(Class::Noise)) =>
        {
            Role::Ignore
        }
        _ if matches!(profiles.role(last), Some(Role::Digest | Role::Generation)) => Role::Digest,
        _ if key.to_ascii_lowercase().ends_with(b"resourceversion") => Role::Version,
        Some(role @ (Role::From | Role::To)) => role,
        _ if whole.has(Class::Wrote) => Role::Switch,
        _ if ending.any(&[Class::State, Class::Progress])
            || profiles.classes_of(first).has(Class::Progress) =>
        {
            Role::State
        }
        _ => Role::Other,
    });
    let is_name = last.eq_ignore_ascii_case(b"name");
    let is_capitalised = key.first().is_some_and(u8::is_ascii_uppercase)
        && key.iter().all(u8::is_ascii_alphanumeric)
        && !is_name
        && !last.eq_ignore_ascii_case(b"id")
        && profiles.role(key).is_none();
    Key { hash, role, is_kind: whole.has(Class::Kind), is_capitalised, is_name }
}
