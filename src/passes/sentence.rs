//! One reading for all texts that differ only in their digits and in [names](super::names) of one
//! class. It equals a fresh reading of each, so no report depends on which came first.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::meaning::{Applied, Meaning, apply, under_rules};
use super::names::{MOST_NAMES, Name};
use super::naming::{self, Guess, Places};
use super::recall::{recall, remember};
use super::wording::{Form, mix};
use crate::profiles::{Marks, Profiles, RuleNumbers, RuleSet};
use crate::records::text::fingerprint;

/// Beside the search of a text this long, a lookup that fails costs nothing.
const LONG_TEXT: usize = 256;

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

/// The rules whose patterns must see each text, and what the form takes them to find.
struct Patterns {
    rules: RuleNumbers,
    marks: Marks,
    prefix: u16,
}

impl Sentence {
    /// None where no other text can share the reading of this one, which has these `names`.
    pub fn of(text: &[u8], names: &[Name], profiles: &Profiles) -> Option<Self> {
        let lines = &profiles.lines;
        if lines.may_tell_digits(text) {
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
        let names = (names.iter().zip(counted))
            .map(|(name, counts)| (name.end(), counts && !form.is_neutral()))
            .collect();
        let patterns = (!rules.is_empty()).then(|| Box::new(Patterns { rules, marks, prefix }));
        Some(Self { form, names, guess, in_names, patterns })
    }

    /// Fills a blank `meaning` for a text of this sentence, unless the patterns read it in another way.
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
            let may_recur = names.is_empty() || text.len() > LONG_TEXT;
            let applied = patterns.apply(text, may_recur, matches, profiles);
            (*captured, prefix) = (applied.captured, patterns.prefix);
            if applied.marks != patterns.marks || applied.prefix != usize::from(moved(prefix)) {
                return false;
            }
        }
        self.form.fill(wording, |start, end| {
            let [start, end] = [start, end].map(|place| moved(prefix.saturating_add(place)).into());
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
    /// A text that `may_recur` as it is spares even the search.
    #[inline(never)]
    fn apply(
        &self,
        text: &[u8],
        may_recur: bool,
        matches: &mut HashMap<u64, Applied>,
        profiles: &Profiles,
    ) -> Applied {
        let key = may_recur.then(|| fingerprint(text));
        if let Some(known) = key.and_then(|key| matches.get(&key)) {
            return known.clone();
        }
        let applied = self.search(text, matches, &profiles.lines);
        match key {
            Some(key) => remember(matches, key, || applied).clone(),
            None => applied,
        }
    }

    /// Finding a match is cheap. Taking it apart is not, so that is remembered by what matched.
    fn search(&self, text: &[u8], matches: &mut HashMap<u64, Applied>, lines: &RuleSet) -> Applied {
        let prints = self.rules.iter().flat_map(|&rule| {
            lines[rule].fingerprints(text).map(move |print| mix(print, rule as u64))
        });
        let key = prints.reduce(mix);
        key.map_or_default(|key| recall(matches, key, || apply(lines, &self.rules, text)))
    }
}
