//! The values that an object's lines report, kept only when they change.

use compact_str::CompactString;
use smallvec::SmallVec;

use super::event::{Batch, State};
use crate::lists::push_lean;
use crate::prefetch::prefetch;
use crate::records::{Micros, SECOND};

/// Subjects whose last value is remembered for one object.
const REMEMBERED: usize = 12;
/// A plain field that was last seen longer ago than this is not followed.
const STALE: Micros = 600 * SECOND;

/// A condition or field taking a value.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub time: Micros,
    /// Equal for all changes of one condition or field.
    pub subject: u32,
    /// A hash of the pod or member that its line names; zero for none.
    pub part: u16,
    /// Label, value and reason, which mostly fit in place together.
    texts: CompactString,
    starts: [u32; 2],
    /// It is a condition or a stated transition, and not a field that may describe anything.
    pub definite: bool,
}

impl Change {
    /// `parts` are its label, value and reason.
    pub fn new(time: Micros, subject: u32, definite: bool, parts: [&[u8]; 3]) -> Self {
        let mut texts = CompactString::default();
        let [_, starts @ ..] = parts.map(|part| {
            let start = texts.len() as u32;
            texts.push_str(&String::from_utf8_lossy(part));
            start
        });
        Self { time, subject, part: 0, texts, starts, definite }
    }

    /// The name of the condition or field, such as `Ready` or `replicas`.
    pub fn label(&self) -> &str {
        &self.texts[..self.starts[0] as usize]
    }

    pub fn value(&self) -> &str {
        &self.texts[self.starts[0] as usize..self.starts[1] as usize]
    }

    pub fn reason(&self) -> &str {
        &self.texts[self.starts[1] as usize..]
    }
}

#[derive(Clone, Debug)]
struct Last {
    subject: u32,
    seen: Micros,
    pass: u32,
    value: SmallVec<u8, 16>,
    /// When a plain field took this value, while that is not among the changes yet.
    unlisted_since: Option<Micros>,
    changes: u32,
    /// One pass gave it two values, so it describes several things.
    ambiguous: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Changes {
    last: Vec<Last>,
    pub list: Vec<Change>,
}

impl Changes {
    pub fn prefetch(&self) {
        self.last.iter().for_each(|last| prefetch(last));
    }

    /// Notes a value. If it is a change, says how many its subject has had.
    pub fn observe(
        &mut self,
        state: &State,
        batch: &Batch,
        time: Micros,
        pass: u32,
    ) -> Option<u32> {
        let (from, value) = (batch.text(state.from), batch.text(state.value));
        let mut push = |time, value: &[u8], reason: &[u8]| {
            let parts = [batch.text(state.label), value, reason];
            let change = Change::new(time, state.subject, state.definite, parts);
            push_lean(&mut self.list, Change { part: state.part, ..change });
        };
        let known = self.last.iter().position(|last| last.subject == state.subject);
        let Some(at) = known.filter(|&at| state.definite || time - self.last[at].seen <= STALE)
        else {
            if !from.is_empty() && from != value {
                push(time, from, &[]);
            }
            if state.definite {
                push(time, value, batch.text(state.reason));
            }
            let unlisted_since = (!state.definite).then_some(time);
            let last = Last {
                subject: state.subject,
                seen: time,
                pass,
                value: SmallVec::from(value),
                unlisted_since,
                changes: 1,
                ambiguous: false,
            };
            if let Some(at) = known {
                self.last.swap_remove(at);
            }
            let is_stale = |last: &Last| last.unlisted_since.is_some() && time - last.seen > STALE;
            while let Some(at) = self.last.iter().position(is_stale) {
                self.last.swap_remove(at);
            }
            if self.last.len() >= REMEMBERED
                && let Some(oldest) = (0..self.last.len()).min_by_key(|&at| self.last[at].seen)
            {
                self.last.swap_remove(oldest);
            }
            push_lean(&mut self.last, last);
            return None;
        };
        let last = &mut self.last[at];
        let same_pass = std::mem::replace(&mut last.pass, pass) == pass && pass != 0;
        last.seen = time;
        if *last.value == *value {
            return None;
        }
        last.ambiguous |= same_pass && !state.definite;
        if last.ambiguous {
            return None;
        }
        if let Some(since) = last.unlisted_since.take() {
            push(since, &last.value, &[]);
        }
        push(time, value, batch.text(state.reason));
        last.value = SmallVec::from(value);
        last.changes += 1;
        Some(last.changes)
    }
}
