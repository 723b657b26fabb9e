//! One run of Reconcile, in a few dozen bytes.

use branches::likely;

use crate::profiles::Marks;
use crate::records::{Micros, SECOND};
use crate::report::Basis;

const MILLISECOND: Micros = SECOND / 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Changed,
    Noop(Basis),
    Error,
}

/// A pass, or a single line of one: a pass is the sum of its lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    pub start: Micros,
    /// Whole milliseconds from its first line to its last.
    pub duration: u32,
    /// The number of its first line.
    pub line: u32,
    /// A hash of its ID; zero if it has none.
    pub id: u32,
    pub marks: Marks,
    /// The sum of its lines' templates: equal for passes that say the same things in any order.
    pub wording: u32,
    /// A bit for each template.
    pub templates: u32,
    /// A bit for each template that has a verb of writing.
    pub verbs: u32,
    /// The sum of the names and other values in its lines.
    pub values: u32,
    /// The sum of the values that tell progress, such as `2/5` or `phase`.
    pub progress: u32,
    /// The sum of all other numbers, which may be a counter or noise.
    pub numbers: f32,
    /// Hashes of the first generation and resourceVersion that it names; zero for none.
    pub generation: u16,
    pub version: u16,
    pub last_template: u16,
    pub lines: u8,
    pub outcome: Outcome,
}

impl Pass {
    pub fn end(&self) -> Micros {
        self.start + Micros::from(self.duration) * MILLISECOND
    }

    /// Whether it has an ID to be sure by, and had not ended before `time`. Its duration is rounded.
    pub fn surely_lasts_until(&self, time: Micros) -> bool {
        self.id != 0 && time <= self.end() + MILLISECOND
    }

    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    pub fn is_noop(&self) -> bool {
        matches!(self.outcome, Outcome::Noop(_))
    }

    pub fn is_timed(&self) -> bool {
        !self.has(Marks::UNTIMED)
    }

    /// Whether it logged nothing that `other` did not.
    pub fn is_within(&self, other: &Self) -> bool {
        self.lines < other.lines && self.templates & !other.templates == 0
    }

    /// Adds later lines of the same pass.
    #[inline]
    pub fn absorb(&mut self, later: &Self) {
        if likely(later.is_timed()) {
            let (start, end) = if likely(self.is_timed()) {
                (self.start.min(later.start), self.end().max(later.end()))
            } else {
                (later.start, later.end())
            };
            let duration = end.abs_diff(start) / MILLISECOND as u64;
            (self.start, self.duration) = (start, duration.try_into().unwrap_or(u32::MAX));
        }
        let of_all_lines = Marks::UNTIMED | Marks::MINOR;
        let of_last_line = Marks::CLOSING | Marks::WORKING | Marks::DECLINING;
        self.marks = ((self.marks - of_last_line) | later.marks)
            - (of_all_lines - (self.marks & later.marks));
        self.wording = self.wording.wrapping_add(later.wording);
        self.templates |= later.templates;
        self.verbs |= later.verbs;
        self.values = self.values.wrapping_add(later.values);
        self.progress = self.progress.wrapping_add(later.progress);
        self.numbers += later.numbers;
        self.generation = if self.generation == 0 { later.generation } else { self.generation };
        self.version = if self.version == 0 { later.version } else { self.version };
        self.last_template = later.last_template;
        self.lines = self.lines.saturating_add(later.lines);
    }
}

const _: () = assert!(size_of::<Pass>() == 56);
