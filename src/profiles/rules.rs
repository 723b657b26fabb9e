//! Rules over text, compiled into one automaton so that their number costs nothing on a line.

use std::iter::repeat;
use std::ops::{Index, Range};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::automaton::{Automaton, OverlappingState};
use aho_corasick::dfa::DFA;
use aho_corasick::nfa::noncontiguous::NFA;
use foldhash::HashMap;
use memchr::memmem::Finder;
use regex::bytes::{Captures, Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};
use smallvec::SmallVec;

use super::Marks;
use super::schema;

/// What a pattern's named group may capture.
#[derive(Clone, Copy)]
pub enum Group {
    Controller,
    Kind,
    Namespace,
    Name,
    Object,
    Pass,
    Version,
    Trigger,
    Delay,
    Subject,
    From,
    Value,
    Reason,
    Diff,
}

/// The name of each [`Group`], in its order.
pub const GROUPS: [&str; 14] = [
    "controller",
    "kind",
    "namespace",
    "name",
    "object",
    "pass",
    "version",
    "trigger",
    "delay",
    "subject",
    "from",
    "value",
    "reason",
    "diff",
];

/// A DFA searches several times faster, but building it would slow a small log's start.
const SEARCHES_BEFORE_DFA: usize = 2000;

const MOST_MATCHES: usize = 16;

pub struct Rule {
    pub marks: Marks,
    /// The object that it captures counts only if the line names no other.
    pub guesses: bool,
    unless: Vec<Finder<'static>>,
    pattern: Option<String>,
    /// Compiled on first use: most logs need only a few.
    regex: OnceLock<Option<(Regex, GroupIndices)>>,
    tells_digits: OnceLock<bool>,
}

type GroupIndices = [Option<usize>; GROUPS.len()];

/// One match of a rule's pattern.
pub struct Match<'r, 't> {
    captures: Captures<'t>,
    indices: &'r GroupIndices,
}

impl<'t> Match<'_, 't> {
    /// Empty where the group is missing or took no part.
    pub fn group(&self, group: Group) -> &'t [u8] {
        let found = self.indices[group as usize].and_then(|index| self.captures.get(index));
        found.map_or(&[], |found| found.as_bytes())
    }

    pub fn range(&self) -> Range<usize> {
        self.captures.get_match().range()
    }
}

pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).dot_matches_new_line(true).build()
}

impl Rule {
    pub fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    fn compiled(&self) -> Option<&(Regex, GroupIndices)> {
        let compile = || {
            let regex = compile(self.pattern.as_deref()?).ok()?;
            let indices =
                GROUPS.map(|group| regex.capture_names().position(|name| name == Some(group)));
            Some((regex, indices))
        };
        self.regex.get_or_init(compile).as_ref()
    }

    /// The first matches of the rule's pattern.
    pub fn matches<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Match<'_, 't>> {
        self.compiled().into_iter().flat_map(move |(regex, indices)| {
            let matches = regex.captures_iter(text).take(MOST_MATCHES);
            matches.map(move |captures| Match { captures, indices })
        })
    }

    /// Where its matches lie, which is cheaper to find than their groups.
    pub fn places(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let matches = self.compiled().into_iter().flat_map(|(regex, _)| regex.find_iter(text));
        matches.take(MOST_MATCHES).map(|found| found.range())
    }

    /// Whether the pattern may match one digit and not another.
    pub fn may_tell_digits(&self) -> bool {
        *self.tells_digits.get_or_init(|| {
            let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
            let pattern = self.pattern.as_deref().unwrap_or_default();
            !parser.parse(pattern).is_ok_and(|parsed| is_blind_to_digits(&parsed))
        })
    }
}

fn is_blind_to_digits(pattern: &Hir) -> bool {
    let is_all_or_none =
        |has: &dyn Fn(u8) -> bool| (b'1'..=b'9').all(|digit| has(digit) == has(b'0'));
    match pattern.kind() {
        HirKind::Literal(text) => !text.0.iter().any(u8::is_ascii_digit),
        HirKind::Class(Class::Bytes(class)) => {
            is_all_or_none(&|digit| class.iter().any(|it| (it.start()..=it.end()).contains(&digit)))
        }
        HirKind::Class(Class::Unicode(class)) => is_all_or_none(&|digit| {
            class.iter().any(|it| (it.start()..=it.end()).contains(&char::from(digit)))
        }),
        other => other.subs().iter().all(is_blind_to_digits),
    }
}

/// All literals are in lower case.
#[derive(Default)]
pub struct RuleSet {
    rules: Vec<Rule>,
    /// The literals that may stand anywhere, and the rule of each.
    literals: Vec<String>,
    owners: Vec<usize>,
    /// By their first byte, the literals that a text starts with: rule, and whether it is all of the text.
    openings: HashMap<u8, Vec<(String, usize, bool)>>,
    /// The literals that have digits, with each digit as a zero.
    numbered: Vec<Finder<'static>>,
    nfa: OnceLock<Option<NFA>>,
    dfa: OnceLock<Option<DFA>>,
    searches: AtomicUsize,
}

pub type RuleNumbers = SmallVec<usize, 8>;

impl Index<usize> for RuleSet {
    type Output = Rule;

    fn index(&self, number: usize) -> &Rule {
        &self.rules[number]
    }
}

fn finder(literal: impl AsRef<[u8]>) -> Finder<'static> {
    Finder::new(&literal).into_owned()
}

/// The text in lower case, with each digit as a zero.
pub fn zeroed(text: &[u8]) -> SmallVec<u8, 128> {
    text.iter()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte.to_ascii_lowercase() })
        .collect()
}

impl RuleSet {
    pub fn add(&mut self, rule: schema::Rule) {
        let lower = |literals: Vec<String>| {
            literals.into_iter().map(|mut literal| {
                literal.make_ascii_lowercase();
                literal
            })
        };
        (self.nfa, self.dfa) = Default::default();
        let all = [&rule.contains, &rule.starts, &rule.equals, &rule.unless].into_iter().flatten();
        let numbered = all.filter(|literal| literal.bytes().any(|b| b.is_ascii_digit()));
        self.numbered.extend(numbered.map(|literal| finder(zeroed(literal.as_bytes()))));
        let index = self.rules.len();
        self.literals.extend(lower(rule.contains));
        self.owners.resize(self.literals.len(), index);
        for (literal, whole) in
            lower(rule.starts).zip(repeat(false)).chain(lower(rule.equals).zip(repeat(true)))
        {
            self.openings
                .entry(literal.bytes().next().unwrap_or(0))
                .or_default()
                .push((literal, index, whole));
        }
        let guesses = rule.means.contains(&schema::Meaning::Guess);
        let marks = rule.means.into_iter().map(Marks::from).collect();
        let pattern = rule.pattern.map(toml::Spanned::into_inner);
        self.rules.push(Rule {
            marks,
            guesses,
            unless: lower(rule.unless).map(finder).collect(),
            pattern,
            regex: OnceLock::new(),
            tells_digits: OnceLock::new(),
        });
    }

    /// The rules whose literals fit `text`, in any letter case, the last one loaded first.
    pub fn candidates(&self, text: &[u8]) -> RuleNumbers {
        let mut text = SmallVec::<u8, 512>::from(text);
        text.make_ascii_lowercase();
        let nfa = self.nfa.get_or_init(|| {
            NFA::builder().prefilter(false).dense_depth(1).build(&self.literals).ok()
        });
        let is_worth_it = self.dfa.get().is_some()
            || self.searches.fetch_add(1, Ordering::Relaxed) > SEARCHES_BEFORE_DFA;
        let dfa = is_worth_it.then(|| {
            self.dfa.get_or_init(|| DFA::builder().build_from_noncontiguous(nfa.as_ref()?).ok())
        });
        let mut hits = match (dfa, nfa) {
            (Some(Some(dfa)), _) => self.search(dfa, &text),
            (_, Some(nfa)) => self.search(nfa, &text),
            _ => RuleNumbers::new(),
        };
        let openings =
            text.first().and_then(|first| self.openings.get(first)).into_iter().flatten();
        let fits = |(literal, _, whole): &&(String, usize, bool)| {
            text.get(1) == literal.as_bytes().get(1).or(text.get(1))
                && text.starts_with(literal.as_bytes())
                && (!whole || text.len() == literal.len())
        };
        hits.extend(openings.filter(fits).map(|(_, rule, _)| *rule));
        hits.sort_unstable_by(|a, b| b.cmp(a));
        hits.dedup();
        hits.retain(|rule| {
            !self.rules[*rule].unless.iter().any(|literal| literal.find(&text).is_some())
        });
        hits
    }

    /// Whether the literals may tell this text from one that differs only in its digits.
    pub fn may_tell_digits(&self, text: &[u8]) -> bool {
        let zeroed = zeroed(text);
        self.numbered.iter().any(|literal| literal.find(&zeroed).is_some())
    }

    /// Every literal of every rule.
    pub fn literals(&self) -> impl Iterator<Item = &[u8]> {
        let openings = self.openings.values().flatten().map(|(literal, ..)| literal);
        let unless = self.rules.iter().flat_map(|rule| &rule.unless).map(Finder::needle);
        self.literals.iter().chain(openings).map(String::as_bytes).chain(unless)
    }

    fn search(&self, automaton: &impl Automaton, text: &[u8]) -> RuleNumbers {
        let mut hits = RuleNumbers::new();
        let (input, mut state) = (text.into(), OverlappingState::start());
        while automaton.try_find_overlapping(&input, &mut state).is_ok()
            && let Some(found) = state.get_match()
        {
            let rule = self.owners[found.pattern()];
            if !hits.contains(&rule) {
                hits.push(rule);
            }
        }
        hits
    }
}
