//! Logs repeat themselves, so each thread remembers what a text means. Numbers vary, so it
//! remembers by the text's [`shape`] where it can. Where names vary too, it leaves them out.

use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::masked::MaskedError;
use super::meaning::{Applied, Captured, Key, Meaning, apply_all, classify_key, read, read_about};
use super::names::Names;
use super::naming::{self, FARTHEST_PLACE, Named, Places};
use super::recall::{REMEMBERED, recall, remember};
use super::sentence::Sentence;
use super::tokens::shape;
use super::wording::{Form, LONGEST_TEXT, Wording, mix};
use crate::profiles::{Marks, Profiles};
use crate::records::text::{contains, fingerprint, position};
use crate::records::{Shape, Value};

/// How all messages of one shape are read.
enum Way {
    /// They have no digits, so there is only one.
    Fixed(Meaning),
    Alike(Sentence),
    /// The rules may tell them apart.
    Singly,
    /// Their digits move once their escapes are decoded.
    Decoded,
}

/// Two keys for each value of their hashes' first byte.
struct Keys(Box<[[(u64, Key); 2]; 256]>);

impl Default for Keys {
    fn default() -> Self {
        Self(Box::new([Default::default(); 256]))
    }
}

/// A value such as `shop/web`, which the lines of a pass without an ID all repeat.
#[derive(Clone, Copy, Default)]
pub struct Qualified {
    print: u64,
    pub wording: Wording,
    /// Those of [`Named::unmistakable`].
    places: Option<Places>,
}

/// The latest, by the first byte of their hashes.
struct Latest(Box<[Qualified; 256]>);

impl Default for Latest {
    fn default() -> Self {
        Self(Box::new([Qualified::default(); 256]))
    }
}

#[derive(Default)]
pub struct Memory {
    pub serial: u64,
    keys: Keys,
    messages: HashMap<u64, Way>,
    /// There have been more shapes than fit, so messages are now remembered without their names.
    names_vary: bool,
    names: Names,
    /// By the key that [`Names::find`] gives.
    sentences: HashMap<u64, Option<Sentence>>,
    /// What patterns have found, by their matches.
    matches: HashMap<u64, Applied>,
    /// Readings that no other text shares.
    singles: HashMap<u64, Meaning>,
    values: HashMap<u64, Option<Form>>,
    references: HashMap<u64, Option<Places>>,
    qualified: Latest,
    loggers: HashMap<u64, (Marks, Option<Rc<Captured>>)>,
    prefixes: HashMap<u64, Option<Rc<Captured>>>,
    errors: HashMap<u64, Rc<(MaskedError, Meaning)>>,
}

#[inline(always)]
fn shape_of(text: Value<'_>) -> u64 {
    shape(text.raw) ^ u64::from(text.shape == Shape::Escaped)
}

fn has_digits(text: Value<'_>) -> bool {
    text.raw.iter().any(u8::is_ascii_digit)
}

/// None for a value whose digits move once its escapes are decoded.
fn form_of(value: Value<'_>, profiles: &Profiles) -> Option<Form> {
    if has_digits(value) {
        return (value.shape != Shape::Escaped).then(|| Form::of(value.raw, &[], profiles));
    }
    let text = value.text();
    Some(Form::constant(Form::of(&text, &[], profiles).fill_from(&text)))
}

impl Way {
    fn of(message: Value<'_>, profiles: &Profiles) -> Self {
        if !has_digits(message) {
            Self::Fixed(read(&message.text(), profiles))
        } else if message.shape == Shape::Escaped {
            Self::Decoded
        } else {
            Sentence::of(message.raw, &[], profiles).map_or(Self::Singly, Self::Alike)
        }
    }
}

impl Memory {
    pub fn new(serial: u64) -> Self {
        Self { serial, ..Self::default() }
    }

    #[inline(always)]
    pub fn key(&mut self, key: &[u8], profiles: &Profiles) -> Key {
        let print = fingerprint(key) | 1;
        let [newer, older] = &mut self.keys.0[(print >> 56) as usize];
        if older.0 == print {
            return older.1;
        }
        if newer.0 != print {
            *older = std::mem::replace(newer, (print, classify_key(key, profiles)));
        }
        newer.1
    }

    /// Fills a blank `meaning`, since passing one back would cost as much as finding it.
    #[inline(always)]
    pub fn read_into(&mut self, meaning: &mut Meaning, message: Value<'_>, profiles: &Profiles) {
        let (key, text) = (shape_of(message), message.raw);
        match self.messages.get(&key) {
            Some(Way::Fixed(known)) => meaning.clone_from(known),
            Some(Way::Alike(sentence))
                if sentence.read_into(meaning, text, &[], &mut self.matches, profiles) => {}
            Some(Way::Alike(_) | Way::Singly) => *meaning = self.single(text, profiles),
            Some(Way::Decoded) => self.read_decoded(meaning, message, profiles),
            None => self.read_new_shape(meaning, message, key, profiles),
        }
    }

    pub fn message(&mut self, message: Value<'_>, profiles: &Profiles) -> Meaning {
        let mut meaning = Meaning::default();
        self.read_into(&mut meaning, message, profiles);
        meaning
    }

    #[inline(never)]
    fn read_new_shape(
        &mut self,
        meaning: &mut Meaning,
        message: Value<'_>,
        key: u64,
        profiles: &Profiles,
    ) {
        if !self.names_vary && self.messages.len() >= REMEMBERED {
            (self.names_vary, self.messages) = (true, HashMap::default());
        }
        if self.names_vary && message.raw.len() <= LONGEST_TEXT {
            if message.shape == Shape::Escaped {
                return self.read_decoded(meaning, message, profiles);
            }
            if self.read_around_names(meaning, message.raw, profiles) {
                return;
            }
        }
        remember(&mut self.messages, key, || Way::of(message, profiles));
        *meaning = self.message(message, profiles);
    }

    /// Fills `meaning` from the sentence around the names in `text`, and says whether it has any.
    #[inline(always)]
    fn read_around_names(
        &mut self,
        meaning: &mut Meaning,
        text: &[u8],
        profiles: &Profiles,
    ) -> bool {
        let mut names = SmallVec::new();
        let key = self.names.find(text, &mut names, profiles);
        if names.is_empty() {
            return false;
        }
        let sentence = match self.sentences.get(&key) {
            Some(sentence) => sentence,
            None => remember(&mut self.sentences, key, || Sentence::of(text, &names, profiles)),
        };
        let read = |it: &Sentence| it.read_into(meaning, text, &names, &mut self.matches, profiles);
        if !sentence.as_ref().is_some_and(read) {
            *meaning = self.single(text, profiles);
        }
        true
    }

    #[inline(never)]
    fn single(&mut self, text: &[u8], profiles: &Profiles) -> Meaning {
        recall(&mut self.singles, fingerprint(text), || read(text, profiles))
    }

    /// Takes off a prefix such as `[shop/web] ` if a rule finds no more in it than the object, so
    /// that all objects share what is remembered of the rest.
    #[inline(never)]
    pub fn take_prefix(
        &mut self,
        message: &mut Value<'_>,
        profiles: &Profiles,
    ) -> Option<Rc<Captured>> {
        let (prefix, rest) =
            message.raw.split_at_checked(position(message.raw, b']', b' ')? + 2)?;
        let captured = recall(&mut self.prefixes, fingerprint(prefix), || {
            let applied = apply_all(&profiles.lines, prefix);
            applied.captured.filter(|_| applied.marks.is_empty() && applied.prefix == prefix.len())
        })?;
        message.raw = rest;
        Some(captured)
    }

    #[inline(never)]
    fn read_decoded(&mut self, meaning: &mut Meaning, message: Value<'_>, profiles: &Profiles) {
        self.read_into(meaning, Value::bare(&message.text()), profiles)
    }

    /// Reads a message again if the object's name is one of its words, so that all objects share its template.
    #[inline(never)]
    pub fn without_name(
        &mut self,
        message: Value<'_>,
        name: &[u8],
        profiles: &Profiles,
    ) -> Option<Wording> {
        let is_word = !name.is_empty() && name.iter().all(u8::is_ascii_alphabetic);
        (is_word && contains(message.raw, name)).then(|| {
            let key = mix(fingerprint(message.raw), fingerprint(name));
            recall(&mut self.singles, key, || read_about(&message.text(), name, profiles)).wording
        })
    }

    #[inline]
    pub fn logger(&mut self, logger: &[u8], profiles: &Profiles) -> (Marks, Option<Rc<Captured>>) {
        recall(&mut self.loggers, fingerprint(logger), || {
            let Applied { marks, captured, .. } = apply_all(&profiles.loggers, logger);
            (marks, captured)
        })
    }

    #[inline(always)]
    pub fn value(&mut self, value: Value<'_>, profiles: &Profiles) -> Wording {
        let key = shape_of(value);
        let form = match self.values.get(&key) {
            Some(form) => form,
            None => remember(&mut self.values, key, || form_of(value, profiles)),
        };
        match form {
            Some(form) => form.fill_from(value.raw),
            None => self.decoded_value(value, profiles),
        }
    }

    #[inline(never)]
    fn decoded_value(&mut self, value: Value<'_>, profiles: &Profiles) -> Wording {
        self.value(Value::bare(&value.text()), profiles)
    }

    /// [`Named::unmistakable`], which takes many steps.
    #[inline(always)]
    pub fn unmistakable<'a>(&mut self, value: Value<'a>, profiles: &Profiles) -> Option<Named<'a>> {
        if !naming::may_be_qualified(value) {
            return None;
        } else if value.raw.len() > FARTHEST_PLACE {
            return Named::unmistakable(value);
        }
        Some(Named::at(self.qualified(value, profiles).places?, value.raw))
    }

    #[inline(always)]
    pub fn qualified(&mut self, value: Value<'_>, profiles: &Profiles) -> &Qualified {
        let print = fingerprint(value.raw) << 2 | 2 | u64::from(value.shape == Shape::Escaped);
        let slot = (print >> 56) as usize;
        if self.qualified.0[slot].print != print {
            self.qualified.0[slot] = self.read_qualified(value, print, profiles);
        }
        &self.qualified.0[slot]
    }

    #[inline(never)]
    fn read_qualified(&mut self, value: Value<'_>, print: u64, profiles: &Profiles) -> Qualified {
        let find = || Named::unmistakable(value)?.places_in(value.raw);
        let places = recall(&mut self.references, shape_of(value), find);
        Qualified { print, wording: self.value(value, profiles), places }
    }

    /// The masked form of an error, and what the rules say of it.
    pub fn error(
        &mut self,
        error: Value<'_>,
        name: &[u8],
        profiles: &Profiles,
    ) -> Rc<(MaskedError, Meaning)> {
        let name = if !name.is_empty() && contains(error.raw, name) { name } else { &[] };
        recall(&mut self.errors, mix(fingerprint(error.raw), fingerprint(name)), || {
            let text = error.text();
            let Applied { marks, captured, prefix } = apply_all(&profiles.lines, &text);
            let wording = Wording { marks, ..Wording::default() };
            let meaning = Meaning { wording, captured, guess: naming::guess(&text, profiles) };
            Rc::new((MaskedError::of(&text[prefix..], name, marks, profiles), meaning))
        })
    }
}

#[cfg(test)]
mod tests;
