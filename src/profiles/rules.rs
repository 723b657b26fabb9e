//! Rules over text, compiled into one automaton so that their number costs nothing on a line.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::automaton::{Automaton, OverlappingState};
use aho_corasick::dfa::DFA;
use aho_corasick::nfa::noncontiguous::NFA;
use regex::bytes::{Captures, Regex, RegexBuilder};
use smallvec::SmallVec;

use super::Marks;
use super::schema;

/// The names that a pattern's groups may have.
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
const SEARCHES_BEFORE_DFA: usize = 4000;

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Anywhere,
    Start,
    Whole,
    Never,
}

pub struct Rule {
    pub marks: Marks,
    pattern: Option<String>,
    /// Compiled on first use: most logs need only a few.
    regex: OnceLock<Option<Regex>>,
}

pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).dot_matches_new_line(true).build()
}

impl Rule {
    pub fn has_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    /// Every match of the rule's pattern.
    pub fn captures<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Captures<'t>> {
        let regex = self.regex.get_or_init(|| compile(self.pattern.as_deref()?).ok());
        regex.iter().flat_map(move |regex| regex.captures_iter(text))
    }
}

#[derive(Default)]
pub struct RuleSet {
    rules: Vec<Rule>,
    literals: Vec<String>,
    /// For each literal: its rule, and where it must stand.
    owners: Vec<(usize, Position)>,
    nfa: OnceLock<Option<NFA>>,
    dfa: OnceLock<Option<DFA>>,
    searches: AtomicUsize,
}

impl RuleSet {
    pub fn add(&mut self, rule: schema::Rule) {
        let lists = [
            (rule.contains, Position::Anywhere),
            (rule.starts, Position::Start),
            (rule.equals, Position::Whole),
            (rule.unless, Position::Never),
        ];
        for (literals, position) in lists {
            self.owners.extend(literals.iter().map(|_| (self.rules.len(), position)));
            self.literals.extend(literals);
        }
        let marks = rule.means.into_iter().map(Marks::from).collect();
        self.rules.push(Rule {
            marks,
            pattern: rule.pattern.map(toml::Spanned::into_inner),
            regex: OnceLock::new(),
        });
    }

    /// The rules whose literals fit `text`, in any letter case, the last one loaded first.
    pub fn candidates(&self, text: &[u8]) -> impl Iterator<Item = &Rule> + use<'_> {
        let nfa = self.nfa.get_or_init(|| {
            NFA::builder()
                .ascii_case_insensitive(true)
                .prefilter(false)
                .dense_depth(2)
                .build(&self.literals)
                .ok()
        });
        let is_worth_it = self.dfa.get().is_some()
            || self.searches.fetch_add(1, Ordering::Relaxed) > SEARCHES_BEFORE_DFA;
        let dfa = is_worth_it.then(|| {
            self.dfa.get_or_init(|| DFA::builder().build_from_noncontiguous(nfa.as_ref()?).ok())
        });
        let hits = match (dfa, nfa) {
            (Some(Some(dfa)), _) => self.search(dfa, text),
            (_, Some(nfa)) => self.search(nfa, text),
            _ => SmallVec::new(),
        };
        hits.into_iter().rev().map(|rule| &self.rules[rule])
    }

    fn search(&self, automaton: &impl Automaton, text: &[u8]) -> SmallVec<[usize; 8]> {
        let (mut hits, mut vetoes) = (SmallVec::<[usize; 8]>::new(), SmallVec::<[usize; 8]>::new());
        let (input, mut state) = (text.into(), OverlappingState::start());
        while automaton.try_find_overlapping(&input, &mut state).is_ok()
            && let Some(found) = state.get_match()
        {
            let (rule, position) = self.owners[found.pattern()];
            let list = match position {
                Position::Never => &mut vetoes,
                Position::Start if found.start() > 0 => continue,
                Position::Whole if found.len() < text.len() => continue,
                _ => &mut hits,
            };
            if !list.contains(&rule) {
                list.push(rule);
            }
        }
        hits.retain(|rule| !vetoes.contains(rule));
        hits.sort_unstable();
        hits
    }
}
