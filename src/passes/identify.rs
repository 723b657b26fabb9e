//! Decides which pass a line belongs to and whom it is about, and lets the parsers step over the
//! fields that say so once they are known.

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::event::{Batch, Detached, Parts};
use super::fields::{Fields, Opening, Run, raw};
use super::interpret::Interpreter;
use super::keyed::Found;
use super::meaning::Captured;
use super::naming::Named;
use super::prefetch::prefetch;
use super::wording::mix;
use crate::profiles::Marks;
use crate::records::contexts::{Contexts, Known};
use crate::records::runs::SLOTS;
use crate::records::text::start_in;
use crate::records::{Field, Record, Shape};

/// Objects whose runs a thread remembers before it starts afresh.
const MOST_FRAMES: usize = 1 << 14;

/// What a line's message and logger say of it.
pub struct Said<'a> {
    pub marks: Marks,
    pub writes: bool,
    pub by_prefix: Option<&'a Captured>,
    pub by_message: Option<&'a Captured>,
    pub by_logger: Option<&'a Captured>,
    pub is_minor_logger: bool,
}

/// The run of fields with which a framework names one object.
struct Frame {
    opening: Opening,
    /// The block that last had it, and its subject there.
    block: u64,
    subject: u32,
    detached: Detached,
}

/// What a thread has been shown so far.
#[derive(Default)]
pub struct Seen {
    pub contexts: Contexts,
    block: u64,
    /// This block's subjects, by their key and by the IDs of their passes.
    subjects: HashMap<u64, u32>,
    /// For each pass's run: its effect, its ID and its subject.
    passes: [(Opening, u64, u32); SLOTS],
    frames: Vec<Frame>,
}

impl Seen {
    pub fn begin_block(&mut self) {
        self.block += 1;
        self.subjects.clear();
        self.contexts.passes.forget();
        if self.frames.len() >= MOST_FRAMES {
            self.contexts.forget_objects();
            self.frames.clear();
        }
    }

    #[inline(always)]
    pub fn opening(&self, known: Known) -> &Opening {
        match known {
            Known::Pass(slot) => &self.passes[usize::from(slot) % SLOTS].0,
            Known::Object(number) => {
                let frame = &self.frames[number as usize];
                prefetch(frame);
                &frame.opening
            }
        }
    }

    #[inline(always)]
    fn subject_of_frame(&mut self, number: u32, batch: &mut Batch) -> u32 {
        let frame = &mut self.frames[number as usize];
        if frame.block != self.block {
            (frame.block, frame.subject) = (self.block, batch.attach(&frame.detached));
        }
        frame.subject
    }

    #[inline(always)]
    fn subject_of(&mut self, parts: &Parts<'_>, batch: &mut Batch) -> u32 {
        let key = parts.key();
        *self.subjects.entry(key).or_insert_with(|| batch.add_subject(key, parts))
    }

    #[inline(never)]
    fn new_frame(
        &mut self,
        record: &Record<'_>,
        run: &Run<'_, '_>,
        parts: &Parts<'_>,
        batch: &mut Batch,
    ) -> u32 {
        let number = self.frames.len() as u32;
        let start = |part| start_in(record.context.text, part);
        if run.is_plain
            && let Some(text) = text_up_to(run.last, record)
            && let (Some(key @ 2..), Some(value)) = (start(run.last.key), start(run.last.value.raw))
            && self.contexts.remember_object(text, &text[key - 2..value], number)
        {
            let subject = batch.add_subject(parts.key(), parts);
            let detached = batch.detach(subject);
            self.frames.push(Frame { opening: run.opening, block: self.block, subject, detached });
            return subject;
        }
        self.subject_of(parts, batch)
    }

    #[inline(always)]
    fn remember_pass(
        &mut self,
        record: &Record<'_>,
        fields: &Fields<'_, '_>,
        id: u64,
        subject: u32,
    ) {
        if let Some(run) = fields.to_pass.as_ref().filter(|run| run.is_plain)
            && let Some(text) = text_up_to(run.last, record)
            && let Some(slot) = self.contexts.passes.remember(text)
        {
            self.passes[slot] = (run.opening, id, subject);
        }
    }
}

/// The text of the record's fields up to the end of `last`, if the parsers may step over it.
#[inline(always)]
fn text_up_to<'a>(last: &Field<'_>, record: &Record<'a>) -> Option<&'a [u8]> {
    let text = record.context.text;
    let start = |part| start_in(text, part);
    let end = start(last.value.raw)? + last.value.raw.len() + 1;
    // Only a closing quote marks the end of a run for certain.
    (last.value.shape == Shape::Quoted && start(record.logger).is_none_or(|logger| logger > end))
        .then(|| &text[..end])
}

/// The hash of the pass's ID. One that is only a number counts the passes of its `subject`.
#[inline(always)]
fn pass_id(fields: &Fields<'_, '_>, said: &Said<'_>, name: &[u8], owner: [&[u8]; 2]) -> u64 {
    let stated = Some(raw(fields.pass)).filter(|id| !id.is_empty()).map_or(0, xxh3_64);
    match said.by_message.filter(|captured| !captured.pass.is_empty()) {
        _ if stated != 0 && !fields.numbered => stated,
        Some(captured) => xxh3_64_with_seed(&captured.pass, xxh3_64(name)),
        None if fields.numbered => {
            owner.map(xxh3_64).into_iter().fold(mix(stated, xxh3_64(name)), mix)
        }
        None => 0,
    }
}

impl Interpreter<'_> {
    /// The hash of the pass's ID, and whom the line is about.
    #[inline(always)]
    pub(super) fn identify<'r, 't>(
        &mut self,
        record: &'r Record<'t>,
        fields: &Fields<'r, 't>,
        said: &Said<'_>,
    ) -> (u64, Option<u32>) {
        let subject = match (record.context.known, &fields.frame) {
            (Some(Known::Pass(slot)), _) => {
                let (_, id, subject) = self.seen.passes[usize::from(slot) % SLOTS];
                return (id, Some(subject));
            }
            (Some(Known::Object(number)), _) => self.seen.subject_of_frame(number, self.batch),
            (None, Some(run)) if let Some(parts) = fields.framed() => {
                self.seen.new_frame(record, run, &parts, self.batch)
            }
            _ => return self.identify_unframed(record, fields, said),
        };
        (self.pass_of(subject, record, fields, said), Some(subject))
    }

    #[inline(never)]
    fn pass_of(
        &mut self,
        subject: u32,
        record: &Record<'_>,
        fields: &Fields<'_, '_>,
        said: &Said<'_>,
    ) -> u64 {
        let parts = &self.batch.subjects[subject as usize];
        let text = |span| self.batch.text(span);
        let id = pass_id(
            fields,
            said,
            text(parts.name),
            [text(parts.controller), text(parts.namespace)],
        );
        if id != 0 && fields.has_own_id() {
            self.seen.remember_pass(record, fields, id, subject);
        }
        id
    }

    #[inline(never)]
    fn identify_unframed<'r, 't>(
        &mut self,
        record: &'r Record<'t>,
        fields: &Fields<'r, 't>,
        said: &Said<'_>,
    ) -> (u64, Option<u32>) {
        if !fields.has_own_id() {
            return self.identify_afresh(record, fields, said);
        }
        let id = pass_id(fields, said, &[], [&[]; 2]);
        let subject = match self.seen.subjects.get(&id) {
            Some(&known) => known,
            None => match self.identify_afresh(record, fields, said) {
                // Only a line that names the object may speak for the rest of its pass.
                (_, Some(index)) if self.batch.names_surely(index) => {
                    self.seen.subjects.insert(id, index);
                    index
                }
                vague => return vague,
            },
        };
        self.seen.remember_pass(record, fields, id, subject);
        (id, Some(subject))
    }

    /// Weighs what the keys, the rules and the free text say, in that order of trust.
    fn identify_afresh<'r, 't>(
        &mut self,
        record: &'r Record<'t>,
        fields: &Fields<'r, 't>,
        said: &Said<'_>,
    ) -> (u64, Option<u32>) {
        let (profiles, marks) = (self.profiles, said.marks);
        let failed = marks.contains(Marks::FAILED);
        let error = fields.error.filter(|_| failed).map(|field| field.value);
        let by_keys = if record.fields.is_empty() {
            None
        } else {
            fields.object(record, marks, self.memory, profiles)
        };
        let is_named = by_keys.as_ref().is_some_and(|found| !found.mentioned);
        let in_error = error
            .filter(|_| !is_named)
            .and_then(|error| self.memory.error(error, &[], profiles).1.captured.clone());
        let sources = [said.by_prefix, said.by_message, in_error.as_deref(), said.by_logger];
        let by_rule = |guessed| {
            sources.iter().find_map(|&captured| {
                captured?.object.as_ref().filter(|object| object.guessed == guessed)
            })
        };

        let (message, error_text);
        let mut guessed = false;
        let found = if let Some(object) = by_rule(false) {
            Some(Found::surely(completed(object.named(), by_keys)))
        } else if is_named || (marks.contains(Marks::ASIDE) && !failed) {
            by_keys
        } else {
            message = record.message.text();
            let mut in_text = self.memory.guess(&message, profiles);
            if let (None, Some(error)) = (in_text, error) {
                error_text = error.text();
                in_text = self.memory.guess(&error_text, profiles);
            }
            let object = match (in_text, by_rule(true)) {
                // An error that names an object in full is about that object.
                (Some(guess), _) if !guess.named.namespace.is_empty() => {
                    Some((guess.named, !guess.declared && !failed))
                }
                (_, Some(object)) => Some((object.named(), false)),
                (guess, None) => guess.map(|guess| (guess.named, !guess.declared)),
            };
            guessed = object.is_some();
            let other = by_keys.as_ref().map_or(&[][..], |keyed| keyed.named.name);
            object.map(|(named, mentioned)| Found { named, other, mentioned }).or(by_keys)
        };

        let keyed =
            fields.controller.map(|field| field.value.raw).filter(|_| !said.is_minor_logger);
        let controller = keyed
            .or_else(|| {
                sources
                    .iter()
                    .flatten()
                    .map(|captured| &*captured.controller)
                    .find(|name| !name.is_empty())
            })
            .unwrap_or_default();
        let is_vague = found.as_ref().is_none_or(|found| found.mentioned);
        let is_found = found.is_some();
        let Found { named, other, mentioned } = found.unwrap_or_default();
        let id = pass_id(fields, said, named.name, [controller, named.namespace]);
        if !is_found && id == 0 && !matters_alone(fields, said) {
            return (0, None);
        }
        let shows_logger = controller.is_empty()
            && !marks.contains(Marks::ANONYMOUS)
            && (is_vague || fields.pass.is_some() && !fields.numbered);
        let logger = if shows_logger { record.logger } else { &[] };
        let parts = Parts { controller, named, logger, other, mentioned, guessed };
        (id, Some(self.seen.subject_of(&parts, self.batch)))
    }
}

/// A rule may capture less than the keys give.
fn completed<'a>(named: Named<'a>, by_keys: Option<Found<'a>>) -> Named<'a> {
    match by_keys.map(|found| found.named).filter(|keyed| keyed.name == named.name) {
        Some(keyed) => Named {
            kind: if named.kind.is_empty() { keyed.kind } else { named.kind },
            ..if named.namespace.is_empty() { keyed } else { named }
        },
        None => named,
    }
}

/// Whether a line with no object and no ID may still tell of a pass or of the process.
fn matters_alone(fields: &Fields<'_, '_>, said: &Said<'_>) -> bool {
    let telling = Marks::UNCHANGED
        | Marks::CHANGED
        | Marks::FAILED
        | Marks::RECONCILING
        | Marks::STARTUP
        | Marks::START
        | Marks::END;
    said.writes
        || said.marks.intersects(telling)
        || said.by_message.is_some_and(|captured| !captured.states.is_empty())
        || fields.condition.and(fields.state).is_some()
}
