//! What a text says, from its words alone: its template, its values and its verbs.

use std::ops::Range;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::tokens::{Sort, Token, parts, tokens, whole_number};
use crate::profiles::{Classes, Marks, Profiles, WordClass as Class, word_hash};

/// Dumps of whole objects are compared by their beginning.
pub const LONGEST_TEXT: usize = 4096;

#[derive(Clone, Copy, Debug, Default)]
pub struct Wording {
    /// Its plain words, with a blank for everything else.
    pub template: u32,
    pub values: u32,
    pub progress: u32,
    pub numbers: f32,
    pub generation: u16,
    pub marks: Marks,
    /// It has a verb of writing.
    pub writes: bool,
    /// That verb is in the past tense.
    pub wrote: bool,
    /// Two bits for each word, to see quickly that an object's name is not among them.
    pub words: u64,
}

#[inline]
pub fn mix(hash: u64, next: u64) -> u64 {
    let product =
        u128::from(hash ^ 0xA076_1D64_78BD_642F) * u128::from(next ^ 0xE703_7ED1_A0B4_28DB);
    (product as u64) ^ (product >> 64) as u64
}

/// A hash that is never zero, since zero stands for none.
pub fn short(hash: u64) -> u16 {
    (hash as u16).max(1)
}

fn word_bits(word: u64) -> u64 {
    1 << (word & 63) | 1 << (word >> 6 & 63)
}

pub struct Classified<'a> {
    pub token: Token<'a>,
    pub hash: u64,
    classes: Classes,
}

/// `name` is the object's own, which is a value even where it looks like a word.
#[inline(always)]
pub fn classify<'a>(
    text: &'a [u8],
    name: &[u8],
    profiles: &Profiles,
) -> SmallVec<Classified<'a>, 16> {
    let classified = tokens(&text[..text.len().min(LONGEST_TEXT)]).map(|mut token| {
        if token.text == name {
            token.sort = Sort::Name;
        }
        let hash = word_hash(token.text);
        let classes =
            if token.sort == Sort::Word { profiles.classes(hash) } else { Classes::default() };
        Classified { token, hash, classes }
    });
    classified.collect()
}

pub enum Figure {
    Noise,
    Input,
    Progress,
    Other,
}

/// What the number or ID at `at` stands for, by the words beside it.
pub fn figure(list: &[Classified<'_>], at: usize) -> Figure {
    let classes = |at: Option<usize>| {
        at.and_then(|at| list.get(at)).map_or(Classes::default(), |c| c.classes)
    };
    let (before, after) = (classes(at.checked_sub(1)), classes(Some(at + 1)));
    // The limit in "attempt 3 of 5" is noise like the attempt.
    if before.has(Class::Noise)
        || after.has(Class::Unit)
        || (before.has(Class::Progress) && classes(at.checked_sub(3)).has(Class::Noise))
    {
        Figure::Noise
    } else if before.has(Class::Input) {
        Figure::Input
    } else if list[at].token.sort == Sort::Share
        || before.has(Class::Progress)
        || after.has(Class::Progress)
    {
        Figure::Progress
    } else {
        Figure::Other
    }
}

/// A number of ten digits or more is a time or an ID, unless it counts bytes.
fn is_size(list: &[Classified<'_>], at: usize) -> bool {
    let mut around = list[at.saturating_sub(1)..].iter().take(3);
    list[at].token.text.iter().all(u8::is_ascii_digit)
        && around.any(|other| speaks_of_bytes(other.token.text))
}

pub fn speaks_of_bytes(token: &[u8]) -> bool {
    token.starts_with(b"bytes") || token.ends_with(b"Bytes")
}

/// What a text says whatever its digits are, and where the tokens with digits stand.
#[derive(Clone, Debug)]
pub struct Form {
    pub fixed: Wording,
    blanks: SmallVec<Blank, 2>,
}

#[derive(Clone, Copy, Debug)]
struct Blank {
    start: u16,
    end: u16,
    sense: Sense,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sense {
    Input,
    Name,
    Number,
    Progress,
}

impl Form {
    /// All texts with one [`shape`](super::tokens::shape) have one form.
    pub fn of(text: &[u8], name: &[u8], profiles: &Profiles) -> Self {
        let mut form = Self::with_blank_names(text, name, profiles);
        form.settle(text);
        form
    }

    /// The form without the names in the `gaps`, and whether each would have added its
    /// [value](value_of_name).
    pub fn with_gaps(
        text: &[u8],
        gaps: impl Iterator<Item = Range<u16>>,
        profiles: &Profiles,
    ) -> (Self, Vec<bool>) {
        let mut form = Self::with_blank_names(text, &[], profiles);
        let take = |gap: Range<u16>| {
            let before = form.blanks.len();
            form.blanks.retain(|blank| blank.sense != Sense::Name || !gap.contains(&blank.start));
            form.blanks.len() < before
        };
        let counted = gaps.map(take).collect();
        form.settle(text);
        (form, counted)
    }

    /// Fills in the names that have no digits.
    fn settle(&mut self, text: &[u8]) {
        self.blanks.retain(|blank| {
            let token = &text[blank.start.into()..blank.end.into()];
            let is_fixed = blank.sense == Sense::Name && !token.iter().any(u8::is_ascii_digit);
            if is_fixed {
                self.fixed.add(blank.sense, token);
            }
            !is_fixed
        });
        self.blanks.shrink_to_fit();
    }

    fn with_blank_names(text: &[u8], name: &[u8], profiles: &Profiles) -> Self {
        let list = classify(text, name, profiles);
        let (mut fixed, mut blanks) = (Wording::default(), SmallVec::new());
        let mut template = 0;
        for (at, Classified { token, hash, .. }) in list.iter().enumerate() {
            if token.sort == Sort::Word {
                template = mix(template, *hash);
                fixed.words |= word_bits(*hash);
                continue;
            }
            template = mix(template, 1);
            let sense = match (token.sort, figure(&list, at)) {
                (Sort::Number(_) | Sort::Volatile | Sort::Name, Figure::Input) => Sense::Input,
                (Sort::Name, _)
                    if at > 0 && list[at - 1].classes.has(Class::Noise) && !token.quoted =>
                {
                    continue;
                }
                (Sort::Name, _) => Sense::Name,
                (Sort::Volatile, Figure::Other) if is_size(&list, at) => Sense::Number,
                (Sort::Volatile, _) | (_, Figure::Noise) => continue,
                (Sort::Number(_), Figure::Other) => Sense::Number,
                _ => Sense::Progress,
            };
            let mut add = |Range { start, end }| {
                let [start, end] = [start, end].map(|place| (token.start + place) as u16);
                blanks.push(Blank { start, end, sense });
            };
            match sense {
                Sense::Name => between_ids(token.text).for_each(add),
                _ => add(0..token.text.len()),
            }
        }
        fixed.template = template as u32;
        fixed.read_verbs(text, &list);
        Self { fixed, blanks }
    }

    /// A form that says this and nothing else, whatever the text.
    pub fn constant(fixed: Wording) -> Self {
        Self { fixed, blanks: SmallVec::new() }
    }

    pub fn is_neutral(&self) -> bool {
        self.fixed.marks.contains(Marks::NEUTRAL)
    }

    /// What a text of this form says. `between` gives its bytes from one place to another.
    #[inline(always)]
    pub fn fill<'a>(&self, wording: &mut Wording, between: impl Fn(u16, u16) -> &'a [u8]) {
        *wording = self.fixed;
        for blank in &self.blanks {
            wording.add(blank.sense, between(blank.start, blank.end));
        }
    }

    #[inline(always)]
    pub fn fill_from(&self, text: &[u8]) -> Wording {
        let mut wording = Wording::default();
        self.fill(&mut wording, |start, end| {
            text.get(start.into()..end.into()).unwrap_or_default()
        });
        wording
    }
}

impl Wording {
    #[inline(always)]
    pub fn may_have_word(&self, word: u64) -> bool {
        self.words & word_bits(word) == word_bits(word)
    }

    /// Values are summed, since Go prints a map's entries in any order.
    #[inline(always)]
    fn add(&mut self, sense: Sense, token: &[u8]) {
        let value = match sense {
            Sense::Number => return self.numbers += whole_number(token) as f32,
            Sense::Progress => {
                return self.progress = mix(self.progress.into(), word_hash(token)) as u32;
            }
            Sense::Name => xxh3_64(token),
            Sense::Input => {
                let hash = word_hash(token);
                self.generation = short(hash);
                hash
            }
        };
        self.values = self.values.wrapping_add(value as u32);
    }

    fn read_verbs(&mut self, text: &[u8], list: &[Classified<'_>]) {
        let mut counted_write = false;
        let mut words_before = 0;
        for (at, Classified { token, classes, .. }) in list.iter().enumerate() {
            if *classes != Classes::default() {
                let count = |other: Option<&Classified<'_>>| match other?.token.sort {
                    Sort::Number(count) => Some(count),
                    _ => None,
                };
                let count = count(at.checked_sub(1).map(|at| &list[at]))
                    .or_else(|| count(list.get(at + 1)).filter(|n| *n == 0.0));
                let negated = count == Some(0.0)
                    || list[at.saturating_sub(3)..at]
                        .iter()
                        .any(|c| c.classes.has(Class::Negation));
                // A message may also be an order: "Update the Service".
                let is_verb = classes.any(&[Class::Wrote, Class::Writing])
                    || (words_before == 0 && classes.has(Class::Change));
                if (negated && (is_verb || classes.has(Class::Change)))
                    || (!negated && classes.has(Class::Unchanged))
                {
                    self.marks |= Marks::UNCHANGED;
                } else if is_verb {
                    self.writes = true;
                    self.wrote |= classes.has(Class::Wrote);
                    counted_write |= count.is_some();
                }
                let failure = classes.has(Class::Failure) && !negated;
                // "Health check failed: timeout" leads with it, "Done (failed: 0)" does not.
                // Nor does "Error budget is in place".
                let is_topic = matches!(token.text, b"Error" | b"error" | b"Failure" | b"failure")
                    && list.get(at + 1).is_some_and(|next| {
                        next.classes.has(Class::Topic)
                            && text[token.start + token.text.len()] == b' '
                    });
                let leads = (words_before == 0 && !is_topic)
                    || (words_before <= 3
                        && token.text == b"failed"
                        && list.get(at + 1).is_none_or(|next| {
                            next.token.sort == Sort::Word
                                && (text[token.start + token.text.len()] == b':'
                                    || matches!(next.token.text, b"with" | b"to"))
                        }));
                let marks = [
                    (classes.has(Class::Opening) && words_before < 2, Marks::OPENING),
                    (classes.has(Class::Reconcile), Marks::RECONCILING),
                    (classes.has(Class::Closing), Marks::CLOSING),
                    (classes.has(Class::Gone), Marks::GONE),
                    (classes.has(Class::Negation), Marks::DECLINING),
                    (failure, Marks::TROUBLE),
                    (failure && leads, Marks::TROUBLE_FIRST),
                ];
                self.marks |=
                    marks.into_iter().filter(|(holds, _)| *holds).map(|(_, mark)| mark).collect();
            }
            if token.sort == Sort::Word && words_before == 0 && token.text.ends_with(b"ing") {
                self.marks |= Marks::WORKING;
            }
            words_before += usize::from(token.sort == Sort::Word);
        }
        // "3 unchanged, 1 updated" wrote; "unchanged, so no need for updating" did not.
        if counted_write {
            self.marks -= Marks::UNCHANGED;
        } else if self.marks.contains(Marks::UNCHANGED) {
            (self.writes, self.wrote) = (false, false);
        }
        if self.marks.intersects(Marks::CLOSING | Marks::TROUBLE | Marks::UNCHANGED) {
            self.marks -= Marks::OPENING | Marks::WORKING;
        }
        if self.writes || self.marks.contains(Marks::OPENING) {
            self.marks -= Marks::WORKING;
        }
    }
}

/// What a name adds to the values of a text in which it counts; none if it is all ID.
pub fn value_of_name(name: &[u8]) -> Option<u32> {
    between_ids(name).map(|stretch| xxh3_64(&name[stretch]) as u32).reduce(u32::wrapping_add)
}

/// The stretches of a name that stay when its IDs, ports and hashes change.
fn between_ids(name: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut parts, mut end) = (parts(name, false).peekable(), 0);
    std::iter::from_fn(move || {
        let mut take = |ids| {
            while let Some((part, _)) = parts.next_if(|(_, is_id)| *is_id == ids) {
                end += part.len();
            }
            end
        };
        Some(take(true)..take(false)).filter(|stretch| !stretch.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_value_while_only_its_ids_change() {
        let profiles = Profiles::default();
        let values = |text: &str| {
            Form::of(text.as_bytes(), b"", &profiles).fill_from(text.as_bytes()).values
        };
        assert_eq!(values("Ran team-2/job-28391023"), values("Ran team-2/job-7d9f8c6b5"));
        assert_ne!(values("Ran team-2/job-28391023"), values("Ran team-3/job-28391023"));
        assert_ne!(values("Ran job-28391023-a"), values("Ran job-28391023-b"));
    }

    #[test]
    fn a_negated_verb_is_no_write() {
        let profiles = Profiles::default();
        let of = |text: &str| Form::of(text.as_bytes(), b"", &profiles).fixed;
        for quiet in [
            "Not creating a new instance",
            "no changes to the Service",
            "0 updated, 3 unchanged",
            "status unchanged",
        ] {
            assert!(!of(quiet).writes && of(quiet).marks.contains(Marks::UNCHANGED), "{quiet}");
        }
        for write in ["Updating Service", "1 updated, 3 unchanged", "ConfigMap web-config created"]
        {
            assert!(of(write).writes && !of(write).marks.contains(Marks::UNCHANGED), "{write}");
        }
    }
}
