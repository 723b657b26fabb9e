//! The runs of fields that a thread has understood, so that the parsers can step over them.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::event::{Batch, Parts, Subject};
use super::fields::{Fields, Opening, Run, raw};
use super::naming::Named;
use crate::prefetch::{prefetch_spare, prefetch_to_write};
use crate::records::contexts::{Contexts, Known};
use crate::records::runs::SLOTS;
use crate::records::stencils::{Filled, Gap, Stencils};
use crate::records::text::start_in;
use crate::records::{Record, Shape};

/// Frames that a thread remembers before it starts afresh.
const MOST_FRAMES: usize = 4096;

/// Where passes have one line, or more log at once than there are slots, runs are not worth the copying.
const MOST_UNUSED_RUNS: u32 = 48;

/// What the run of fields with which a framework names an object says of any object.
struct Frame {
    /// Its effect without the pass's ID, and with it.
    openings: [Opening; 2],
    controller: Box<[u8]>,
    kind: Box<[u8]>,
    /// The block that last had it, and there a subject that lacks the object.
    block: u64,
    owner: Subject,
}

#[derive(Default)]
pub struct Seen {
    pub contexts: Contexts,
    block: u64,
    /// This block's subjects, by their key and by the IDs of their passes.
    pub subjects: HashMap<u64, u32>,
    /// For each run: its effect, its pass's ID or zero, and its subject.
    runs: [(Opening, u64, u32); SLOTS],
    /// How many more runs this block has offered than it has met again.
    unused_runs: u32,
    /// For each stencil.
    frames: Vec<Frame>,
}

impl Seen {
    pub fn begin_block(&mut self) {
        (self.block, self.unused_runs) = (self.block + 1, 0);
        self.subjects.clear();
        self.contexts.runs.forget();
        if self.frames.len() >= MOST_FRAMES {
            self.contexts.stencils = Stencils::new();
            self.frames.clear();
        }
    }

    #[inline(always)]
    pub fn opening(&self, known: &Known) -> &Opening {
        match known {
            Known::Run(slot) => &self.runs[usize::from(*slot) % SLOTS].0,
            Known::Stencil(filled) => {
                &self.frames[usize::from(filled.number)].openings[usize::from(filled.has_pass())]
            }
        }
    }

    /// The ID, or zero, and the subject.
    #[inline(always)]
    pub fn of_run(&mut self, slot: u8) -> (u64, u32) {
        self.unused_runs = self.unused_runs.saturating_sub(1);
        let (_, id, subject) = self.runs[usize::from(slot) % SLOTS];
        (id, subject)
    }

    /// The same for a stencil that fits `text`.
    #[inline(never)]
    pub fn of_stencil(&mut self, filled: &Filled, text: &[u8], batch: &mut Batch) -> (u64, u32) {
        let frame = &mut self.frames[usize::from(filled.number)];
        if std::mem::replace(&mut frame.block, self.block) != self.block {
            let named = Named { kind: &frame.kind, ..Named::default() };
            let parts = Parts { controller: &frame.controller, named, ..Parts::default() };
            frame.owner = batch.subject(parts.key(), &parts);
        }
        let [namespace, name] = [Gap::Namespace, Gap::Name].map(|gap| filled.get(gap, text));
        let named = Named { kind: &[], namespace, name };
        let key = frame.owner.key ^ Parts { named, ..Parts::default() }.key();
        prefetch_spare(&batch.subjects);
        prefetch_to_write(batch.text.as_ptr_range().end, 128);
        let subject =
            *self.subjects.entry(key).or_insert_with(|| batch.add_object(key, &frame.owner, named));
        if !filled.has_pass() {
            return (0, subject);
        }
        let (opening, id) = (frame.openings[1], xxh3_64(filled.get(Gap::Pass, text)));
        self.remember_run(&text[..filled.len()], opening, id, subject);
        (id, subject)
    }

    #[inline(always)]
    pub fn subject_of(&mut self, parts: &Parts<'_>, batch: &mut Batch) -> u32 {
        let key = parts.key();
        *self.subjects.entry(key).or_insert_with(|| batch.add_subject(key, parts))
    }

    /// The same object as a `subject` that lacks its `kind`.
    #[inline(never)]
    pub fn with_kind(&mut self, subject: u32, kind: &[u8], batch: &mut Batch) -> u32 {
        let (subject, named) =
            (batch.subjects[subject as usize], Named { kind, ..Named::default() });
        let key = subject.key ^ Parts { named, ..Parts::default() }.key();
        *self.subjects.entry(key).or_insert_with(|| {
            let kind = batch.keep(kind);
            batch.push(Subject { key, kind, ..subject })
        })
    }

    #[inline(never)]
    pub fn remember_frame(
        &mut self,
        record: &Record<'_>,
        fields: &Fields<'_, '_>,
        run: &Run<'_, '_>,
        parts: &Parts<'_>,
    ) -> Option<Filled> {
        let text = text_of(run, record)?;
        let typed = fields.typed.and_then(|typed| Named::parse(typed.value)).unwrap_or_default();
        let namespaces = [raw(fields.namespace), typed.namespace];
        let gaps = (namespaces.into_iter().filter(|&own| own == parts.named.namespace))
            .map(|namespace| (namespace, Gap::Namespace))
            .chain([(parts.named.name, Gap::Name), (typed.name, Gap::Name)])
            .filter(|(part, _)| !part.is_empty());
        let gaps: Vec<_> = gaps
            .map(|(part, gap)| Some((start_in(text, part)?, part.len(), gap)))
            .collect::<Option<_>>()?;
        let controller = start_in(text, parts.controller)?;
        let needs_pass = !fields.has_own_kind();
        let filled =
            self.contexts.stencils.remember(text, controller, gaps.into_iter(), needs_pass)?;
        self.frames.push(Frame {
            openings: [run.opening; 2],
            controller: parts.controller.into(),
            kind: parts.named.kind.into(),
            block: 0,
            owner: Subject::default(),
        });
        Some(filled)
    }

    /// For a line without an ID, since the next ones are likely about the same object.
    pub fn remember_object(&mut self, filled: &Filled, text: &[u8], subject: u32) {
        let opening = self.frames[usize::from(filled.number)].openings[0];
        self.remember_run(&text[..filled.len()], opening, 0, subject);
    }

    /// `filled` is the stencil that the line begins with.
    #[inline(always)]
    pub fn remember_pass(
        &mut self,
        record: &Record<'_>,
        fields: &Fields<'_, '_>,
        filled: Option<Filled>,
        id: u64,
        subject: u32,
    ) {
        let Some(run) = &fields.to_pass else { return };
        let Some(text) = text_of(run, record) else { return };
        self.remember_run(text, run.opening, id, subject);
        if let Some(Filled { number, object_end, .. }) = filled
            && let Some(before) =
                text.get(object_end.into()..text.len() - run.last.value.raw.len() - 1)
        {
            self.contexts.stencils.extend(number, before);
            self.frames[usize::from(number)].openings[1] = run.opening;
        }
    }

    #[inline(always)]
    fn remember_run(&mut self, text: &[u8], opening: Opening, id: u64, subject: u32) {
        self.unused_runs += 1;
        if self.unused_runs < MOST_UNUSED_RUNS
            && let Some(slot) = self.contexts.runs.remember(text)
        {
            self.runs[slot] = (opening, id, subject);
        }
    }
}

/// The text of the record's fields up to the end of the run, if the parsers may step over it.
#[inline(always)]
fn text_of<'a>(run: &Run<'_, '_>, record: &Record<'a>) -> Option<&'a [u8]> {
    let (text, last) = (record.context.text, run.last.value);
    let end = start_in(text, last.raw)? + last.raw.len() + 1;
    // Only a closing quote marks the end of a run for certain.
    let is_whole = last.shape == Shape::Quoted && !record.context.has_levels;
    let has_no_logger = start_in(text, record.logger).is_none_or(|logger| logger > end);
    (run.is_plain && is_whole && has_no_logger).then(|| &text[..end])
}
