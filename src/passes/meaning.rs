//! What one message, key or value means under the profiles.

use std::rc::Rc;

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::event::ClueKind;
use super::naming::{self, Guess, Named};
use super::wording::{Form, Wording, mix};
use crate::profiles::{Group, Marks, Profiles, Role, RuleSet, WordClass as Class, word_hash};
use crate::records::Value;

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
    /// Kind, namespace and name, in place, since each pointer costs a wait for memory.
    text: SmallVec<u8, 32>,
    starts: [u32; 2],
    /// It counts only if the line names no other object.
    pub guessed: bool,
}

impl OwnedName {
    fn new(named: Named<'_>, guessed: bool) -> Self {
        let Named { kind, namespace, name } = named;
        let starts = [kind.len(), kind.len() + namespace.len()].map(|start| start as u32);
        Self { text: kind.iter().chain(namespace).chain(name).copied().collect(), starts, guessed }
    }

    pub fn named(&self) -> Named<'_> {
        let (head, name) = self.text.split_at(self.starts[1] as usize);
        let (kind, namespace) = head.split_at(self.starts[0] as usize);
        Named { kind, namespace, name }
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
    pub guess: Option<Guess>,
}

/// What the rules that fit a text say of it.
#[derive(Clone, Default)]
pub struct Applied {
    pub marks: Marks,
    pub captured: Option<Rc<Captured>>,
    /// The length of a beginning that only names the object.
    pub prefix: usize,
}

// Without padding, which would be copied byte by byte.
#[derive(Clone, Copy, Debug, Default)]
pub struct Key {
    hash: u32,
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
        self.hash.into()
    }
}

pub fn read(text: &[u8], profiles: &Profiles) -> Meaning {
    Meaning { guess: naming::guess(text, profiles), ..read_about(text, &[], profiles) }
}

/// For a text whose object is known to have this `name`, so that there is nothing to guess.
pub fn read_about(text: &[u8], name: &[u8], profiles: &Profiles) -> Meaning {
    let Applied { marks, captured, prefix } = apply_all(&profiles.lines, text);
    let rest = &text[prefix..];
    let wording = under_rules(Form::of(rest, name, profiles), marks).fill_from(rest);
    Meaning { wording, captured, guess: None }
}

/// The rules' `marks` outweigh a text's own words.
pub fn under_rules(mut form: Form, marks: Marks) -> Form {
    if marks.contains(Marks::NEUTRAL) {
        // The rule names the line; whatever else it holds may vary.
        let template = mix(u64::from(marks.bits()), 1) as u32;
        form = Form::constant(Wording { template, ..Wording::default() });
    }
    let wording = &mut form.fixed;
    if marks.contains(Marks::UNCHANGED) && !marks.contains(Marks::CHANGED) {
        (wording.writes, wording.wrote) = (false, false);
        wording.marks -= Marks::WORKING;
    }
    wording.marks |= marks;
    wording.writes |= marks.contains(Marks::WRITES) && !wording.marks.contains(Marks::UNCHANGED);
    form
}

pub fn apply_all(rules: &RuleSet, text: &[u8]) -> Applied {
    apply(rules, &rules.candidates(text), text)
}

pub fn apply(rules: &RuleSet, candidates: &[usize], text: &[u8]) -> Applied {
    let (mut marks, mut captured, mut prefix) = (Marks::empty(), None::<Captured>, 0);
    for rule in candidates.iter().map(|&number| &rules[number]) {
        if !rule.has_pattern() {
            marks |= rule.marks;
            continue;
        }
        // The most specific rule comes first, and only one may read states out of a line.
        let has_states = captured.as_ref().is_some_and(|captured| !captured.states.is_empty());
        for found in rule.matches(text) {
            marks |= rule.marks;
            let captured = captured.get_or_insert_default();
            let group = |name| found.group(name);
            for (slot, name) in [
                (&mut captured.controller, Group::Controller),
                (&mut captured.pass, Group::Pass),
                (&mut captured.version, Group::Version),
            ] {
                if slot.is_empty() {
                    *slot = group(name).into();
                }
            }
            let mut named = Named::parse(Value::bare(group(Group::Object))).unwrap_or_default();
            for (part, name) in [
                (&mut named.kind, Group::Kind),
                (&mut named.namespace, Group::Namespace),
                (&mut named.name, Group::Name),
            ] {
                *part = if part.is_empty() { group(name) } else { part };
            }
            let guessed = rule.guesses;
            if !named.name.is_empty()
                && captured.object.as_ref().is_none_or(|known| known.guessed && !guessed)
            {
                captured.object = Some(OwnedName::new(named, guessed));
            }
            let only_names = rule.marks.is_empty() && !guessed;
            if !named.name.is_empty() && only_names && found.range().start == 0 {
                prefix = found.range().end;
            }
            if !group(Group::Value).is_empty() && !has_states {
                let [subject, from, value, reason] =
                    [Group::Subject, Group::From, Group::Value, Group::Reason]
                        .map(|name| group(name).into());
                captured.states.push(CapturedState { subject, from, value, reason });
            }
            let clues = [
                (ClueKind::Trigger, Group::Trigger),
                (ClueKind::Delay, Group::Delay),
                (ClueKind::Diff, Group::Diff),
            ];
            captured.clues.extend(
                clues
                    .into_iter()
                    .filter(|&(_, name)| !group(name).is_empty())
                    .map(|(kind, name)| (kind, group(name).into())),
            );
        }
    }
    Applied { marks, captured: captured.map(Rc::new), prefix }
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
pub fn classify_key(key: &[u8], profiles: &Profiles) -> Key {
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
        Some(role @ (Role::From | Role::To)) if !last.eq_ignore_ascii_case(b"message") => role,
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
        && profiles.role(key).is_none_or(|role| role == Role::Part);
    Key {
        hash: xxh3_64(key) as u32,
        role,
        is_kind: whole.has(Class::Kind),
        is_capitalised,
        is_name,
    }
}
