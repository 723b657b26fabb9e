//! The names within a sentence. Most are as good as any other to its reading, so that one reading
//! serves all objects.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::naming::{Places, traits};
use super::recall::recall;
use super::tokens::{Sort, is_in_token, is_quoted, shape, tokens};
use super::wording::{mix, speaks_of_bytes, value_of_name};
use crate::profiles::{Profiles, zeroed};
use crate::records::text::{fingerprint, position};

/// Further names count as plain text.
pub const MOST_NAMES: usize = 4;

/// What a name is, wherever it stands.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// Names of one class leave the rest of any sentence's reading the same.
    pub class: u64,
    /// What it adds to the values of its line.
    pub value: u32,
    /// Without the punctuation that ends it.
    pub len: u16,
    /// Where it has a kind, a namespace and a name of its own.
    pub parts: Places,
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub start: u16,
    pub facts: Facts,
}

impl Name {
    pub fn end(&self) -> u16 {
        self.start + self.facts.len
    }
}

#[derive(Default)]
pub struct Names {
    by_text: HashMap<u64, Option<Facts>>,
    by_shape: HashMap<u64, Option<Facts>>,
    /// Built on first use.
    pieces: Option<Option<AhoCorasick>>,
}

impl Names {
    /// Lists the names in a short `text`, and gives a key that it shares with all texts that differ
    /// from it only in their digits and in names of the same class.
    #[inline(always)]
    pub fn find(
        &mut self,
        text: &[u8],
        names: &mut SmallVec<Name, MOST_NAMES>,
        profiles: &Profiles,
    ) -> u64 {
        let (mut key, mut searched, mut keyed) = (0, 0, 0);
        while names.len() < MOST_NAMES
            && let Some(run) = next_marked(text, searched)
        {
            searched = run.end;
            if let Some(facts) = self.facts(&text[run.clone()], profiles)
                && (is_quoted(text, run.start..run.start + usize::from(facts.len))
                    || position(&text[run.start..][..facts.len.into()], b'-', b'/').is_some())
            {
                names.push(Name { start: run.start as u16, facts });
                key = mix(key ^ shape(&text[keyed..run.start]), facts.class);
                keyed = run.end;
            }
        }
        if keyed < text.len() { mix(key, shape(&text[keyed..])) } else { key }
    }

    #[inline(always)]
    fn facts(&mut self, run: &[u8], profiles: &Profiles) -> Option<Facts> {
        // Times and shares vary in their digits alone.
        if !run.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'/') {
            return None;
        }
        let Self { by_text, by_shape, pieces } = self;
        recall(by_text, fingerprint(run), || {
            let facts = recall(by_shape, shape(run), || {
                let pieces = pieces.get_or_insert_with(|| pieces_of_literals(profiles));
                examine(run, pieces.as_ref()?, profiles)
            })?;
            Some(Facts { value: value_of_name(&run[..facts.len.into()]).unwrap_or(0), ..facts })
        })
    }
}

/// The next run of a token's bytes that has a hyphen or a slash, or follows a quote. It may be empty.
#[inline(always)]
fn next_marked(text: &[u8], from: usize) -> Option<Range<usize>> {
    let rest = text.get(from..)?;
    let joiner = position(rest, b'-', b'/');
    let before_joiner = &rest[..joiner.unwrap_or(rest.len())];
    let inside = position(before_joiner, b'"', b'\'').map(|quote| quote + 1).or(joiner)?;
    let (before, after) = rest.split_at(inside);
    let back = before.iter().rev().take_while(|&&byte| is_in_token(byte)).count();
    let forth = after.iter().take_while(|&&byte| is_in_token(byte)).count();
    Some(from + inside - back..from + inside + forth)
}

/// All that the tokens, the wording, the naming and the rules' literals can see of a name.
fn examine(run: &[u8], pieces: &AhoCorasick, profiles: &Profiles) -> Option<Facts> {
    let token = tokens(run).next()?;
    let is_id = match token.sort {
        Sort::Word | Sort::Name => false,
        Sort::Volatile => true,
        Sort::Number(_) | Sort::Share => return None,
    };
    let (naming, parts) = traits(token.text, profiles);
    let alone = [&b" "[..], &zeroed(run), b" "].concat();
    let literals = pieces.find_overlapping_iter(&alone).map(|found| {
        let at_edge = [found.start() <= 1, found.end() + 1 >= alone.len()].map(u64::from);
        found.pattern().as_u64() << 2 | at_edge[0] << 1 | at_edge[1]
    });
    let own = [is_id, value_of_name(token.text).is_some(), speaks_of_bytes(token.text)];
    let own = own.map(u64::from).into_iter().chain([naming]);
    let class = literals.chain(own).fold(fingerprint(&run[token.text.len()..]), mix);
    Some(Facts { class, value: 0, len: token.text.len() as u16, parts })
}

/// Each part of a rule's literal that could lie within one name, with a blank where the literal
/// goes on. Two names with the same pieces complete the same literals in any sentence.
fn pieces_of_literals(profiles: &Profiles) -> Option<AhoCorasick> {
    let mut pieces = Vec::new();
    for literal in profiles.lines.literals().map(zeroed) {
        let words: Vec<_> = literal.split(|&byte| !is_in_token(byte)).collect();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.is_empty()) {
            let blank = |goes_on| if goes_on { &b" "[..] } else { b"" };
            pieces.push([blank(at > 0), word, blank(at + 1 < words.len())].concat());
        }
    }
    pieces.sort_unstable();
    pieces.dedup();
    AhoCorasick::new(pieces).ok()
}
