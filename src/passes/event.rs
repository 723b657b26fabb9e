//! A block's records, reduced to what the passes need.

use super::masked::Nature;
use super::naming::Named;
use super::pass::Pass;
use crate::profiles::word_hash;
use crate::records::Stamp;
use crate::records::sink::Tally;
use crate::records::text::{fingerprint, position};

/// Bytes in [`Batch::text`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Span(u32, u32);

/// A hint at why a pass ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClueKind {
    /// What the framework says started it.
    Trigger,
    /// How long it asked to wait for the next.
    Delay,
    /// A diff or patch that it printed.
    Diff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Record,
    /// A line without a header with which a process died.
    Crash,
    /// Lines without a wrapper belong to the event's stream from here on.
    Section,
}

#[derive(Debug)]
pub struct Event {
    pub sort: Sort,
    /// The line as a pass of one line. It gets its time and number when it is assembled.
    pub line: Pass,
    pub time: Stamp,
    /// The full hash of the pass's ID; zero for none.
    pub id: u64,
    /// Line ends before it in the block.
    pub lines_before: u32,
    /// Its bytes in the block.
    pub raw: (u32, u32),
    pub stream: u32,
    /// An index into [`Batch::subjects`].
    pub subject: Option<u32>,
    /// A range of [`Batch::details`].
    pub details: (u32, u32),
}

/// Whom a line is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject {
    /// A hash of all parts.
    pub key: u64,
    /// The name's [hash](name_word).
    pub name_word: u64,
    /// The same for another object that the line names, and that may be the real subject.
    pub other_name_word: u64,
    pub controller: Span,
    pub kind: Span,
    pub namespace: Span,
    pub name: Span,
    /// Stands in for the controller in reports, where the log names none.
    pub logger: Span,
    /// The line counts only if the object is known from others.
    pub mentioned: bool,
    /// The name was found in free text.
    pub guessed: bool,
}

/// Zero for no name. A name that may be a plain word of a message is hashed as one, which is slower.
#[inline(always)]
fn name_word(name: &[u8]) -> u64 {
    if position(name, b'-', b'.').is_some() { fingerprint(name) } else { word_hash(name) }
}

/// A [`Subject`], borrowed from its line.
#[derive(Default)]
pub struct Parts<'a> {
    pub controller: &'a [u8],
    pub named: Named<'a>,
    pub logger: &'a [u8],
    pub other: &'a [u8],
    pub mentioned: bool,
    pub guessed: bool,
}

impl Parts<'_> {
    /// The exclusive or of the keys that each part would give alone.
    #[inline(always)]
    pub fn key(&self) -> u64 {
        let Named { kind, namespace, name } = self.named;
        let flags = u64::from(self.mentioned) + 2 * u64::from(self.guessed);
        let add = |key: u64, part: &[u8]| {
            key.rotate_left(11) ^ if part.is_empty() { 0 } else { fingerprint(part) }
        };
        [name, namespace, kind, self.controller, self.logger, self.other]
            .into_iter()
            .fold(flags, add)
    }
}

#[derive(Debug)]
pub enum Detail {
    Failure { key: u32, progress: u32, text: Span, nature: Nature },
    State(State),
    Clue(ClueKind, Span),
}

/// A value that a line reports.
#[derive(Debug)]
pub struct State {
    pub subject: u32,
    /// A hash of the pod or member that the line names; zero for none.
    pub part: u16,
    pub label: Span,
    pub from: Span,
    pub value: Span,
    pub reason: Span,
    /// It is a condition or a stated transition, and not just a field that may describe anything.
    pub definite: bool,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    pub subjects: Vec<Subject>,
    pub details: Vec<Detail>,
    pub text: Vec<u8>,
    pub tally: Tally,
}

impl Batch {
    pub fn clear(&mut self) {
        self.events.clear();
        self.subjects.clear();
        self.details.clear();
        self.text.clear();
    }

    #[inline]
    pub fn keep(&mut self, bytes: &[u8]) -> Span {
        let start = self.text.len() as u32;
        if !bytes.is_empty() {
            self.text.extend_from_slice(bytes);
        }
        Span(start, self.text.len() as u32)
    }

    #[inline]
    pub fn text(&self, span: Span) -> &[u8] {
        &self.text[span.0 as usize..span.1 as usize]
    }

    pub fn subject(&mut self, key: u64, parts: &Parts<'_>) -> Subject {
        Subject {
            key,
            name_word: name_word(parts.named.name),
            other_name_word: name_word(parts.other),
            controller: self.keep(parts.controller),
            kind: self.keep(parts.named.kind),
            namespace: self.keep(parts.named.namespace),
            name: self.keep(parts.named.name),
            logger: self.keep(parts.logger),
            mentioned: parts.mentioned,
            guessed: parts.guessed,
        }
    }

    pub fn add_subject(&mut self, key: u64, parts: &Parts<'_>) -> u32 {
        let subject = self.subject(key, parts);
        self.push(subject)
    }

    #[inline(always)]
    pub fn push(&mut self, subject: Subject) -> u32 {
        self.subjects.push(subject);
        self.subjects.len() as u32 - 1
    }

    /// Adds an object of an `owner`, which is a subject without namespace and name.
    #[inline(always)]
    pub fn add_object(
        &mut self,
        key: u64,
        owner: &Subject,
        Named { namespace, name, .. }: Named<'_>,
    ) -> u32 {
        let subject = Subject {
            key,
            name_word: name_word(name),
            namespace: self.keep(namespace),
            name: self.keep(name),
            ..*owner
        };
        self.push(subject)
    }

    pub fn names_surely(&self, subject: u32) -> bool {
        let subject = &self.subjects[subject as usize];
        !subject.mentioned && !self.text(subject.name).is_empty()
    }

    /// The key and masked text of the event's error.
    pub fn failure(&self, details: (u32, u32)) -> Option<(u32, &[u8])> {
        match self.details(details).first()? {
            Detail::Failure { key, text, .. } => Some((*key, self.text(*text))),
            _ => None,
        }
    }

    pub fn details(&self, (start, end): (u32, u32)) -> &[Detail] {
        &self.details[start as usize..end as usize]
    }
}
