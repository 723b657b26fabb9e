//! All that one source says of one object.

use branches::unlikely;
use compact_str::CompactString;
use smallvec::SmallVec;

use super::changes::Changes;
use super::event::{Batch, ClueKind, Detail};
use super::masked::Nature;
use super::pass::Pass;
use super::quotes::{self, Line, Quote, Topic, is_due};
use super::segment::{PAUSE, Segmenter};
use crate::lists::push_lean;
use crate::profiles::Marks;
use crate::records::text::lossy;
use crate::records::{Micros, SECOND};

/// Errors further apart than this are never one loop.
pub const LONGEST_RETRY: Micros = 1800 * SECOND;
/// The key under which conflicts are quoted, whatever their text.
pub const CONFLICT_KEY: u32 = 0;
/// A line can join only this many of its track's latest passes.
pub const REACH: usize = 16;
const SPELL_GAP: Micros = 150 * SECOND;
const MOST_CLUES: usize = 6;
/// More than a pass has, or those of a loop would always be news.
const MOST_EVENTS: usize = 256;
const MOST_STORY_LINES: usize = 50_000;

/// One line that reports an error.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    pub time: Micros,
    /// Equal for errors that are the same once masked.
    pub key: u32,
    /// Differs once a number such as `2/5 ready` has moved.
    pub progress: u32,
    pub marks: Marks,
    /// Tells the several lines that report one error apart.
    pub template: u16,
    pub nature: Nature,
}

#[derive(Clone, Debug)]
pub struct Clue {
    pub kind: ClueKind,
    pub text: String,
    /// The passes that gave this text.
    pub count: u64,
}

/// Parts that the log does not name are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    pub namespace: CompactString,
    pub name: CompactString,
    pub controller: CompactString,
    pub kind: CompactString,
    /// Stands in for the controller.
    pub logger: CompactString,
}

/// What only some objects have.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    pub failures: Vec<Failure>,
    /// For the latest errors: key, time and repeats.
    streaks: SmallVec<(u32, Micros, u32), 2>,
    /// The wording and values of its latest events.
    events: Vec<[u32; 2]>,
    pub changes: Changes,
    /// Of each kind the latest few, the latest last.
    pub clues: Vec<Clue>,
    /// Every line, for `explain`, each with the `id` of its pass.
    pub story: Vec<(u32, Quote)>,
}

/// Notices when passes begin to repeat.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rhythm {
    pub last_line: Micros,
    first_template: u32,
    wording: u32,
    wording_before: u32,
    passes: u32,
    in_a_row: u32,
    in_spell: u32,
}

// What each line needs comes first, so that the rest can stay out of the cache.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Track {
    /// Those with an ID, and after [`Self::finish`] all of them.
    pub passes: Vec<Pass>,
    pub loose: Option<Box<Segmenter>>,
    /// Its latest line, unless that closed a pass.
    pub last: Option<Box<Quote>>,
    pub extras: Option<Box<Extras>>,
    pub(super) rhythm: Rhythm,
    /// The number of its latest event among all of its source, from one on.
    pub(super) latest: u32,
    pub stream: u32,
    /// So far only lines that write to it, or fail to, have named it: it may be another's child.
    pub tentative: bool,
    pub(super) is_named: bool,
    pub quotes: Vec<Quote>,
    pub identity: Identity,
}

impl Track {
    pub fn new(identity: Identity, stream: u32) -> Self {
        Self { is_named: !identity.name.is_empty(), identity, stream, ..Self::default() }
    }

    /// Adds a line to its pass. `known` says that its ID has been seen lately.
    #[inline]
    pub fn add_line(&mut self, line: &Pass, known: bool, at: &Line<'_>) {
        let reach = if known { REACH } else { 1 };
        // controller-runtime reports the error of a numbered pass under an ID of its own.
        let is_verdict = |pass: &Pass| {
            pass.has(Marks::NUMBERED)
                && line.has(Marks::END)
                && !line.has(Marks::NUMBERED)
                && line.start - pass.end() <= PAUSE
        };
        let open = if unlikely(line.has(Marks::FAILED))
            && self.passes.last().is_some_and(is_verdict)
        {
            self.passes.last_mut()
        } else if line.id != 0 {
            self.passes.iter_mut().rev().take(reach).find(|pass| pass.id == line.id)
        } else {
            // An author's logger may lack the ID that the framework's lines carry.
            self.passes.last_mut().filter(|pass| pass.has(Marks::START) && !pass.has(Marks::END))
        };
        let mut opens = false;
        if let Some(pass) = open {
            pass.absorb(line);
        } else if line.id != 0
            && !(self.loose.is_some() && line.marks.contains(Marks::END | Marks::FAILED))
        {
            push_lean(&mut self.passes, *line);
            opens = true;
        } else {
            opens = line.has(Marks::START)
                || line.wording == self.rhythm.first_template
                || line.start - self.rhythm.last_line >= PAUSE;
            self.loose.get_or_insert_default().add(Pass { id: 0, ..*line });
        }
        if opens {
            self.note_opening(line, at);
        }
        self.rhythm.wording = self.rhythm.wording.wrapping_add(line.wording);
        self.rhythm.last_line = line.start;
    }

    fn note_opening(&mut self, line: &Pass, at: &Line<'_>) {
        let rhythm = &mut self.rhythm;
        let gap = line.start - rhythm.last_line;
        if gap >= PAUSE || line.has(Marks::OPENING) {
            rhythm.first_template = line.wording;
        }
        rhythm.passes = rhythm.passes.saturating_add(1);
        rhythm.in_a_row = if rhythm.wording == rhythm.wording_before {
            rhythm.in_a_row.saturating_add(1)
        } else {
            1
        };
        rhythm.in_spell = if gap < SPELL_GAP { rhythm.in_spell.saturating_add(1) } else { 1 };
        rhythm.wording_before = std::mem::take(&mut rhythm.wording);
        if rhythm.passes == 2 || is_due(rhythm.in_a_row, 3) || is_due(rhythm.in_spell, 6) {
            quotes::keep(
                &mut self.quotes,
                at.quote(Topic::Pass, rhythm.in_a_row.max(rhythm.in_spell)),
            );
        }
    }

    pub fn add_details(&mut self, details: &[Detail], batch: &Batch, line: &Pass, at: &Line<'_>) {
        for detail in details {
            let extras = self.extras.get_or_insert_default();
            match *detail {
                Detail::Failure { key, progress, text, nature } if line.is_timed() => {
                    let failure = Failure {
                        time: line.start,
                        key,
                        progress,
                        marks: line.marks,
                        template: line.last_template,
                        nature,
                    };
                    push_lean(&mut extras.failures, failure);
                    let key = if line.has(Marks::CONFLICT) { CONFLICT_KEY } else { key };
                    let repeats = extras.count_repeat(key, line.start);
                    if is_due(repeats, 3) {
                        quotes::keep(
                            &mut self.quotes,
                            at.quote(
                                Topic::Failure(key, lossy(batch.text(text)).into()),
                                2 * repeats,
                            ),
                        );
                    }
                }
                Detail::State(ref state) if line.is_timed() => {
                    let changes = extras.changes.observe(state, batch, line.start, line.id);
                    if changes.is_some() && state.definite && !line.has(Marks::ASIDE) {
                        self.mark_changed(line.id);
                    }
                    if let Some(changes) = changes.filter(|&changes| is_due(changes, 3)) {
                        quotes::keep(
                            &mut self.quotes,
                            at.quote(Topic::Change(state.subject), 4 * changes),
                        );
                    }
                }
                // kube-rs repeats its reason on every line of a pass.
                Detail::Clue(ClueKind::Trigger, _)
                    if self.rhythm.wording != line.wording && !line.has(Marks::END) => {}
                Detail::Clue(kind, text) => extras.add_clue(kind, batch.text(text)),
                _ => {}
            }
        }
    }

    /// An event that reports a write belongs to no pass. But if it is news, as `Created pod web-2`
    /// is after `Created pod web-1`, the pass that it came with has changed something.
    pub fn add_event(&mut self, line: &Pass) {
        let events = &mut self.extras.get_or_insert_default().events;
        if events.contains(&[line.wording, line.values]) {
            return;
        }
        let is_news = events.iter().any(|&[wording, _]| wording == line.wording);
        if events.len() == MOST_EVENTS {
            events.remove(0);
        }
        push_lean(events, [line.wording, line.values]);
        if is_news && (line.start - self.rhythm.last_line).abs() <= PAUSE {
            self.mark_changed(0);
        }
    }

    /// A condition that flips is a change, even in a pass that found a child up to date.
    fn mark_changed(&mut self, id: u32) {
        let pass = match &mut self.loose {
            Some(loose) if id == 0 => loose.last_line(),
            _ => self.passes.iter_mut().rev().take(REACH).find(|pass| id == 0 || pass.id == id),
        };
        pass.into_iter().for_each(|pass| pass.marks |= Marks::CHANGED);
    }

    #[cold]
    pub fn add_to_story(&mut self, line: &Pass, at: &Line<'_>) {
        let story = &mut self.extras.get_or_insert_default().story;
        if story.len() >= MOST_STORY_LINES {
            story.drain(MOST_STORY_LINES / 4..MOST_STORY_LINES / 2);
        }
        story.push((line.id, at.quote(Topic::Other, 0)));
    }

    /// Settles which lines make the passes, where some have an ID and some do not.
    pub fn finish(&mut self) {
        let Some(loose) = self.loose.take() else { return };
        let mut inferred = loose.finish();
        let declared =
            inferred.iter().filter(|pass| pass.has(Marks::OPENING | Marks::START)).count();
        if self.passes.is_empty() || declared > self.passes.len() {
            for pass in std::mem::take(&mut self.passes) {
                let before = inferred.partition_point(|inferred| inferred.start <= pass.start);
                inferred[before.saturating_sub(1)].absorb(&pass);
            }
            self.passes = inferred;
        } else {
            self.passes.extend(
                inferred.into_iter().filter(|pass| pass.marks.contains(Marks::END | Marks::FAILED)),
            );
        }
    }
}

impl Extras {
    /// Moves in the lists that another source has of the same object.
    pub fn append(&mut self, more: &mut Self) {
        self.failures.append(&mut more.failures);
        self.changes.list.append(&mut more.changes.list);
        self.clues.append(&mut more.clues);
        self.story.append(&mut more.story);
    }

    fn count_repeat(&mut self, key: u32, time: Micros) -> u32 {
        let known = self
            .streaks
            .iter()
            .position(|streak| streak.0 == key)
            .map(|at| self.streaks.remove(at));
        let repeats = known
            .filter(|streak| time - streak.1 <= LONGEST_RETRY)
            .map_or(0, |streak| streak.2)
            .saturating_add(1);
        self.streaks.truncate(15);
        self.streaks.insert(0, (key, time, repeats));
        repeats
    }

    fn add_clue(&mut self, kind: ClueKind, text: &[u8]) {
        let known =
            self.clues.iter().position(|clue| clue.kind == kind && clue.text.as_bytes() == text);
        let mut clue = known
            .map_or_else(|| Clue { kind, text: lossy(text), count: 0 }, |at| self.clues.remove(at));
        clue.count += 1;
        let of_kind = || (0..self.clues.len()).filter(|&at| self.clues[at].kind == kind);
        if of_kind().count() >= MOST_CLUES
            && let Some(rarest) = of_kind().min_by_key(|&at| self.clues[at].count)
        {
            self.clues.remove(rarest);
        }
        self.clues.push(clue);
    }
}
