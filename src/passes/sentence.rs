//! One reading for all texts that differ only in their digits and in [names](super::names) of one
//! class. It equals a fresh reading of each, so no report depends on which came first.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::meaning::{Applied, Meaning, apply, under_rules};
use super::names::{MOST_NAMES, Name};
use super::naming::{self, FARTHEST_PLACE, Guess, Places};
use super::recall::recall;
use super::wording::{Form, mix};
use crate::profiles::{Marks, Profiles, RuleNumbers, RuleSet};
use crate::records::text::fingerprint;

/// All places are those of the text that it was made from.
pub struct Sentence {
    /// Of what follows the prefix, without the names.
    form: Form,
    /// Where each name ends, and whether it counts among the values.
    names: SmallVec<(u16, bool), MOST_NAMES>,
    guess: Option<Guess>,
    /// For each part of the guess, the name that it lies in, and which part of that it is.
    in_names: [Option<(u8, u8)>; 3],
    patterns: Option<Box<Patterns>>,
}

/// The rules that have a pattern, and what the form takes them to find.
struct Patterns {
    rules: RuleNumbers,
    /// Their matches, if all texts of the sentence have them in the same places.
    steady: Option<SmallVec<Hit, 1>>,
    marks: Marks,
    prefix: u16,
}

/// A rule, and where its pattern fits.
type Hit = (usize, Range<usize>);

impl Sentence {
    /// None where no other text can share the reading of this one, which has these `names`.
    pub fn of(text: &[u8], names: &[Name], profiles: &Profiles) -> Option<Self> {
        let lines = &profiles.lines;
        if text.len() > FARTHEST_PLACE || lines.may_tell_digits(text) {
            return None;
        }
        let (rules, plain): (RuleNumbers, RuleNumbers) =
            lines.candidates(text).into_iter().partition(|&rule| lines[rule].has_pattern());
        let Applied { marks, prefix, .. } = apply(lines, &rules, text);
        let prefix = u16::try_from(prefix).ok()?;
        if prefix > 0 && names.iter().any(|name| (name.start..name.end()).contains(&prefix)) {
            return None;
        }
        let gaps = (names.iter())
            .map(|name| name.start.saturating_sub(prefix)..name.end().saturating_sub(prefix));
        let (form, counted) = Form::with_gaps(&text[prefix.into()..], gaps, profiles);
        let form = under_rules(form, marks | apply(lines, &plain, text).marks);

        let guess = naming::guess(text, profiles);
        let mut in_names = [None; 3];
        for (own, (start, end)) in in_names.iter_mut().zip(guess.map_or_default(|it| it.places)) {
            if let Some(at) = names.iter().position(|name| start < name.end() && name.start < end) {
                let part = places_of(&names[at]).iter().position(|&part| part == (start, end))?;
                *own = Some((at as u8, part as u8));
            }
        }
        let patterns = (!rules.is_empty()).then(|| {
            let is_steady =
                names.is_empty() && !rules.iter().any(|&rule| lines[rule].may_tell_digits());
            let steady = is_steady.then(|| search(&rules, text, lines).collect());
            Box::new(Patterns { rules, steady, marks, prefix })
        });
        let names = (names.iter().zip(counted))
            .map(|(name, counts)| (name.end(), counts && !form.is_neutral()))
            .collect();
        Some(Self { form, names, guess, in_names, patterns })
    }

    /// Fills a blank `meaning` for a text of this sentence. False where the patterns read the text
    /// in another way, and then `meaning` is of no use.
    #[inline(always)]
    pub fn read_into(
        &self,
        meaning: &mut Meaning,
        text: &[u8],
        names: &[Name],
        matches: &mut HashMap<u64, Applied>,
        profiles: &Profiles,
    ) -> bool {
        let pairs = || names.iter().zip(&self.names);
        let moved = |place: u16| {
            let before = pairs().rfind(|(_, (end, _))| *end <= place);
            before.map_or(place, |(name, (end, _))| name.end() + (place - end))
        };
        let Meaning { wording, captured, guess } = meaning;
        let mut prefix = 0;
        if let Some(patterns) = &self.patterns {
            let applied = patterns.apply(text, matches, &profiles.lines);
            (*captured, prefix) = (applied.captured, patterns.prefix);
            if applied.marks != patterns.marks || applied.prefix != usize::from(moved(prefix)) {
                return false;
            }
        }
        self.form.fill(wording, |start, end| {
            let [start, end] = [start, end].map(|place| moved(prefix + place).into());
            text.get(start..end).unwrap_or_default()
        });
        *guess = self.guess;
        if !names.is_empty() {
            let counted = pairs().filter(|(_, (_, counts))| *counts);
            wording.values =
                counted.fold(wording.values, |sum, (name, _)| sum.wrapping_add(name.facts.value));
            let places = guess.iter_mut().flat_map(|guess| &mut guess.places);
            for (place, in_name) in places.zip(self.in_names) {
                *place = match in_name {
                    Some((at, part)) => places_of(&names[usize::from(at)])[usize::from(part)],
                    None => (moved(place.0), moved(place.1)),
                };
            }
        }
        true
    }
}

#[inline(always)]
fn places_of(name: &Name) -> Places {
    name.facts.parts.map(|(start, end)| (name.start + start, name.start + end))
}

impl Patterns {
    /// Taking a match apart costs far more than finding it, so that is remembered by what matched.
    #[inline(never)]
    fn apply(&self, text: &[u8], matches: &mut HashMap<u64, Applied>, lines: &RuleSet) -> Applied {
        let print = |found| fingerprint_of(found, text);
        let key = match &self.steady {
            Some(steady) => steady.iter().cloned().map(print).reduce(mix),
            None => search(&self.rules, text, lines).map(print).reduce(mix),
        };
        key.map_or_default(|key| recall(matches, key, || apply(lines, &self.rules, text)))
    }
}

fn search(rules: &[usize], text: &[u8], lines: &RuleSet) -> impl Iterator<Item = Hit> {
    rules.iter().flat_map(|&rule| lines[rule].places(text).map(move |place| (rule, place)))
}

/// Of all that decides a match's groups: its text, and what `^` or `\b` would see beside it.
#[inline(always)]
fn fingerprint_of((rule, place): Hit, text: &[u8]) -> u64 {
    let edge = |at: Option<usize>| match at.and_then(|at| text.get(at)) {
        None => 0,
        Some(byte) if byte.is_ascii_alphanumeric() => 1,
        Some(&byte) => 2 + u64::from(byte),
    };
    let setting =
        (rule as u64) << 32 | edge(place.start.checked_sub(1)) << 16 | edge(Some(place.end));
    mix(fingerprint(text.get(place).unwrap_or_default()), setting)
}
