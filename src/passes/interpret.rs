//! Records to events. This runs on every block in parallel, so it looks at one record at a time.

use std::cell::RefCell;
use std::rc::Rc;

use branches::unlikely;
use xxhash_rust::xxh3::xxh3_64;

use super::event::{Batch, Event, Sort};
use super::fields::{Fields, Sums};
use super::identify::Said;
use super::meaning::{Captured, Meaning};
use super::memory::Memory;
use super::pass::Pass;
use super::seen::Seen;
use super::tokens::tokens;
use super::wording::{Wording, mix, short};
use crate::prefetch::prefetch_spare;
use crate::profiles::{Marks, Profiles};
use crate::records::contexts::Contexts;
use crate::records::sink::{Place, Sink, Tally};
use crate::records::{Level, Record, Stamp, Syntax, Value};

thread_local! {
    static MEMORY: RefCell<Option<(Memory, Seen)>> = const { RefCell::new(None) };
}

/// Fills `batch` with the events of the records that `decode` finds.
pub fn interpret(
    profiles: &Profiles,
    batch: &mut Batch,
    decode: impl FnOnce(&mut Interpreter<'_>) -> Tally,
) {
    MEMORY.with_borrow_mut(|kept| {
        kept.take_if(|(memory, _)| memory.serial != profiles.serial);
        let (memory, seen) =
            kept.get_or_insert_with(|| (Memory::new(profiles.serial), Seen::default()));
        seen.begin_block();
        batch.clear();
        let tally = decode(&mut Interpreter { profiles, memory, batch, seen });
        batch.tally = tally;
    });
}

pub struct Interpreter<'a> {
    pub(super) profiles: &'a Profiles,
    pub(super) memory: &'a mut Memory,
    pub(super) batch: &'a mut Batch,
    pub(super) seen: &'a mut Seen,
}

impl Interpreter<'_> {
    /// As "Updated Deployment" does, unless that is the subject's own `kind`, or only its status is meant.
    #[cold]
    fn writes_child(&self, message: &[u8], kind: &[u8], subject: u32) -> bool {
        let has = |word: &[u8]| tokens(message).any(|token| token.text.eq_ignore_ascii_case(word));
        let own_kind = self.batch.text(self.batch.subjects[subject as usize].kind);
        !own_kind.eq_ignore_ascii_case(kind) && has(kind) && !has(b"status")
    }

    /// A structured line that reports a Kubernetes event has the event's own text in a field.
    #[inline(never)]
    fn captured_in_event(&mut self, record: &Record<'_>) -> Option<Rc<Captured>> {
        let text = record.field("message").or_else(|| record.field("note"))?;
        let captured = self.memory.message(text, self.profiles).captured;
        captured.filter(|captured| !captured.states.is_empty())
    }
}

impl Sink for Interpreter<'_> {
    #[inline]
    fn contexts(&self) -> &Contexts {
        &self.seen.contexts
    }

    #[inline]
    fn record(&mut self, place: &Place, record: &Record<'_>) {
        let profiles = self.profiles;
        prefetch_spare(&self.batch.events);
        let first_detail = self.batch.details.len() as u32;
        let mut fields = Fields::default();
        if let Some(known) = &record.context.known {
            fields.resume(self.seen.opening(known));
        }
        if !record.fields.is_empty() {
            fields.sort(record, self.memory, profiles);
        }
        let mut message = record.message;
        let by_prefix = if unlikely(message.raw.starts_with(b"[")) {
            self.memory.take_prefix(&mut message, profiles)
        } else {
            None
        };
        let mut meaning = Meaning::default();
        self.memory.read_into(&mut meaning, message, profiles);
        let Meaning { wording, captured, guess } = &mut meaning;
        if unlikely(wording.marks.contains(Marks::ASIDE) && captured.is_none()) {
            *captured = self.captured_in_event(record);
        }
        let (logger_marks, by_logger) = if record.logger.is_empty() {
            (Marks::empty(), None)
        } else {
            self.memory.logger(record.logger, profiles)
        };
        let mut marks = wording.marks | logger_marks;
        if marks.intersects(Marks::START | Marks::END) {
            marks -= Marks::MINOR;
        }
        if marks.contains(Marks::TRAILER) {
            marks -= Marks::ASIDE;
        }
        marks.set(Marks::NUMBERED, fields.numbered);
        if record.syntax == Syntax::Table {
            marks |= Marks::ASIDE;
        }
        let failed = is_failure(record.level, marks, fields.error.is_some());
        marks.set(Marks::FAILED, failed);

        let said = Said {
            marks,
            writes: wording.writes,
            guess,
            by_prefix: by_prefix.as_deref(),
            by_message: captured.as_deref(),
            by_logger: by_logger.as_deref(),
            is_minor_logger: logger_marks.contains(Marks::MINOR),
        };
        let (id, subject) = self.identify(record, &fields, &said);
        if let Some(subject) = subject.map(|index| &self.batch.subjects[index as usize])
            && unlikely(wording.may_have_word(subject.name_word))
        {
            let name = self.batch.text(subject.name);
            if let Some(without_name) = self.memory.without_name(message, name, profiles) {
                *wording = without_name;
            }
        }
        let mut line = line_of(marks, &fields.sums, wording);
        if let Some(child) = fields.before_generation
            && let Some(subject) = subject
            && unlikely(wording.wrote && self.writes_child(message.raw, child.key, subject))
        {
            // The generation that a write has given a child is no new input.
            line.generation = 0;
        }
        line.id = if id == 0 { 0 } else { (id as u32).max(1) };
        if let Some(captured) = captured.as_deref()
            && unlikely(!captured.version.is_empty())
        {
            line.version = short(xxh3_64(&captured.version));
        }
        if unlikely(failed) {
            let error = fields.error.map_or(message, |field| field.value);
            line.marks |= self.failure(error, subject);
        }
        if subject.is_some() && (fields.has_details() || captured.is_some()) {
            self.states(&fields, line, captured.as_deref());
            self.clues(&fields, captured.as_deref());
        }
        let details = (first_detail, self.batch.details.len() as u32);
        self.batch.events.push(Event {
            line,
            time: record.time,
            id,
            subject,
            details,
            ..event(Sort::Record, place)
        });
    }

    /// An exception's cause stands in its trace, and what a playbook changed in the recap after its end.
    fn trace(&mut self, place: &Place, line: &[u8]) {
        let is_frame = line[0].is_ascii_whitespace() || memchr::memchr(b' ', line).is_none();
        if !is_frame
            && let Some(event) = self.batch.events.iter_mut().rev().take(64).find(|event| {
                event.stream as usize == place.stream
                    && (event.line.has(Marks::FAILED) || !event.line.has(Marks::ASIDE))
            })
            && event.line.has(Marks::FAILED | Marks::END)
        {
            let wanted = if event.line.has(Marks::FAILED) {
                Marks::CONFLICT
            } else {
                Marks::CHANGED | Marks::UNCHANGED
            };
            event.line.marks |=
                self.memory.message(Value::bare(line), self.profiles).wording.marks & wanted;
        }
    }

    fn crash(&mut self, place: &Place) {
        self.batch.events.push(event(Sort::Crash, place));
    }

    fn section(&mut self, place: &Place) {
        self.batch.events.push(event(Sort::Section, place));
    }
}

#[inline]
fn event(sort: Sort, place: &Place) -> Event {
    Event {
        sort,
        line: Pass::default(),
        lines_before: place.line,
        time: Stamp::default(),
        id: 0,
        raw: (place.raw.start as u32, place.raw.end as u32),
        stream: place.stream as u32,
        subject: None,
        details: (0, 0),
    }
}

#[inline]
fn is_failure(level: Level, marks: Marks, has_error: bool) -> bool {
    // No branch: a line's level cannot be predicted.
    let sign = match level {
        Level::Debug => Marks::empty(),
        Level::Info => Marks::TROUBLE_FIRST,
        _ => Marks::TROUBLE,
    };
    let is_suspect = has_error | (level >= Level::Error) | marks.intersects(sign | Marks::CONFLICT);
    marks.contains(Marks::FAILED) | (is_suspect & !marks.contains(Marks::NOT_FAILED))
}

/// The line as a pass: what its fields and its message say together.
#[inline(always)]
fn line_of(marks: Marks, fields: &Sums, wording: &Wording) -> Pass {
    let (values, progress, numbers) = if unlikely(marks.contains(Marks::NEUTRAL)) {
        (0, 0, 0.0)
    } else {
        (fields.values, fields.progress, fields.numbers)
    };
    let mut line = Pass {
        marks: marks | fields.marks,
        wording: wording.template,
        templates: 1 << (wording.template % 32),
        last_template: (wording.template >> 16) as u16,
        values: mix(values.wrapping_add(wording.values).into(), wording.template.into()) as u32,
        progress: progress.wrapping_add(wording.progress),
        numbers: numbers + wording.numbers,
        generation: if fields.generation == 0 { wording.generation } else { fields.generation },
        version: fields.version,
        lines: 1,
        ..Pass::default()
    };
    // "Applied the Service" with operation=unchanged wrote nothing.
    if wording.writes && !fields.marks.contains(Marks::UNCHANGED) {
        line.verbs = 1 << ((wording.template >> 5) % 32);
        // What a write reports is absent from its echo, and must not look like a step back.
        line.values = line.values.wrapping_add(std::mem::take(&mut line.progress));
    }
    line
}
