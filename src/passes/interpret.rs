//! Records to events. This runs on every block in parallel, so it looks at one record at a time.

use std::cell::RefCell;

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::event::{Batch, Detail, Event, Sort, State, Subject};
use super::fields::{CLUES, Fields, Found, Opening, is_condition_status};
use super::meaning::{Captured, Meaning, Memory, key_words};
use super::naming::Named;
use super::pass::Pass;
use super::tokens::tokens;
use super::wording::{mix, short};
use crate::profiles::{Marks, Profiles, WordClass as Class, word_hash};
use crate::records::contexts::{Context, Contexts, SLOTS};
use crate::records::decoder::{Place, Sink, Tally};
use crate::records::json::Members;
use crate::records::{Level, Record, Shape, Stamp, Syntax, Value};

const LONGEST_CLUE: usize = 4096;

/// What this block has shown so far.
#[derive(Default)]
struct Seen {
    /// Its subjects, by their key and by the IDs of their passes.
    subjects: HashMap<u64, u32>,
    contexts: Contexts,
    /// For each context: its effect, its pass's ID and its subject.
    openings: [(Opening, u64, u32); SLOTS],
}

thread_local! {
    static MEMORY: RefCell<(Option<Memory>, Seen)> = RefCell::default();
}

/// Fills `batch` with the events of the records that `decode` finds.
pub fn interpret(
    profiles: &Profiles,
    batch: &mut Batch,
    decode: impl FnOnce(&mut Interpreter<'_>) -> Tally,
) {
    MEMORY.with_borrow_mut(|(memory, seen)| {
        memory.take_if(|memory| memory.serial != profiles.serial);
        let memory = memory.get_or_insert_with(|| Memory::new(profiles.serial));
        seen.subjects.clear();
        seen.contexts.clear();
        batch.clear();
        let tally = decode(&mut Interpreter { profiles, memory, batch, seen });
        batch.tally = tally;
    });
}

pub struct Interpreter<'a> {
    profiles: &'a Profiles,
    memory: &'a mut Memory,
    batch: &'a mut Batch,
    seen: &'a mut Seen,
}

impl Sink for Interpreter<'_> {
    #[inline]
    fn contexts(&self) -> &Contexts {
        &self.seen.contexts
    }

    #[inline]
    fn record(&mut self, place: &Place, record: &Record<'_>) {
        let profiles = self.profiles;
        let first_detail = self.batch.details.len() as u32;
        let mut line = Pass { line: place.line, lines: 1, ..Pass::default() };
        let mut fields = Fields::default();
        if let Context::Known(slot) = record.context {
            fields.resume(&self.seen.openings[slot].0, &mut line);
        }
        fields.sort(record, &mut line, self.memory, profiles);
        let mut meaning = self.memory.message(record.message, profiles);
        let logger = if record.logger.is_empty() {
            Meaning::default()
        } else {
            self.memory.logger(record.logger, profiles)
        };
        let stated =
            std::mem::replace(&mut line.marks, meaning.wording.marks | logger.wording.marks);
        if line.has(Marks::START | Marks::END) {
            line.marks -= Marks::MINOR;
        }
        if line.has(Marks::TRAILER) {
            line.marks -= Marks::ASIDE;
        }
        line.marks.set(Marks::NUMBERED, fields.numbered);
        if record.syntax == Syntax::Table {
            line.marks |= Marks::ASIDE;
        }
        let failed = is_failure(record.level, line.marks, fields.error.is_some());
        line.marks.set(Marks::FAILED, failed);

        let captured = meaning.captured.clone();
        // Its own bit is known only once the object's name is out of the template.
        line.verbs = u32::from(meaning.wording.writes);
        let (id, subject) = self.identify(record, &fields, &mut line, captured.as_deref(), &logger);
        if let Some(subject) = subject.map(|index| &self.batch.subjects[index as usize]) {
            let name = self.batch.text(subject.name);
            if !name.is_empty() {
                self.memory.without_name(
                    record.message,
                    &mut meaning,
                    name,
                    subject.name_word,
                    profiles,
                );
            }
        }
        add_wording(&mut line, &meaning, stated);
        line.id = if id == 0 { 0 } else { (id as u32).max(1) };
        if failed {
            self.failure(
                fields.error.map_or(record.message, |field| field.value),
                subject,
                &mut line,
            );
        }
        if subject.is_some() {
            self.states(&fields, &line, captured.as_deref());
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
            && let Some(event) = self
                .batch
                .events
                .iter_mut()
                .rev()
                .take(64)
                .find(|event| event.stream as usize == place.stream)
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
        line: Pass { line: place.line, ..Pass::default() },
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
    let by_words = match level {
        Level::Error | Level::Fatal => true,
        Level::Warning | Level::Unknown => marks.contains(Marks::TROUBLE),
        Level::Info => marks.contains(Marks::TROUBLE_FIRST),
        Level::Debug => false,
    };
    marks.contains(Marks::FAILED)
        || (!marks.contains(Marks::NOT_FAILED)
            && (has_error || by_words || marks.contains(Marks::CONFLICT)))
}

/// Adds what the message says to what the fields `stated`.
#[inline]
fn add_wording(line: &mut Pass, meaning: &Meaning, stated: Marks) {
    let wording = &meaning.wording;
    if line.has(Marks::NEUTRAL) {
        (line.values, line.progress, line.numbers) = (0, 0, 0.0);
    }
    line.marks |= stated;
    line.wording = wording.template;
    line.templates = 1 << (wording.template % 32);
    line.last_template = (wording.template >> 16) as u16;
    line.values =
        mix(u64::from(line.values.wrapping_add(wording.values)), u64::from(wording.template))
            as u32;
    line.progress = line.progress.wrapping_add(wording.progress);
    line.numbers += wording.numbers;
    line.generation = if line.generation == 0 { wording.generation } else { line.generation };
    line.verbs = 0;
    // "Applied the Service" with operation=unchanged wrote nothing.
    if wording.writes && !stated.contains(Marks::UNCHANGED) {
        line.verbs = 1 << ((wording.template >> 5) % 32);
        // What a write reports is absent from its echo, and must not look like a step back.
        line.values = line.values.wrapping_add(std::mem::take(&mut line.progress));
    }
}

impl Interpreter<'_> {
    /// The hash of the pass's ID, and whom the line is about.
    #[inline]
    fn identify<'r, 't>(
        &mut self,
        record: &'r Record<'t>,
        fields: &Fields<'r, 't>,
        line: &mut Pass,
        captured: Option<&Captured>,
        logger: &Meaning,
    ) -> (u64, Option<u32>) {
        if let Some(version) =
            captured.map(|captured| &captured.version).filter(|version| !version.is_empty())
        {
            line.version = short(xxh3_64(version));
        }
        if let Context::Known(slot) = record.context {
            let (_, id, subject) = self.seen.openings[slot];
            return (id, Some(subject));
        }
        let stated = fields.pass.map(|field| field.value.raw).filter(|id| !id.is_empty());
        let id = stated.map_or(0, xxh3_64);
        if id != 0
            && !fields.numbered
            && let Some(&known) = self.seen.subjects.get(&id)
        {
            self.remember_context(record, fields, id, known);
            return (id, Some(known));
        }
        let (id, subject) = self.identify_afresh(id, record, fields, line, captured, logger);
        if let Some(index) = subject.filter(|_| id != 0 && !fields.numbered) {
            // Only a line that names the object may speak for the rest of its pass.
            let subject = &self.batch.subjects[index as usize];
            if !subject.mentioned && !self.batch.text(subject.name).is_empty() {
                self.seen.subjects.insert(id, index);
                self.remember_context(record, fields, id, index);
            }
        }
        (id, subject)
    }

    /// Lets the parsers step over these fields, up to the ID, on the pass's other lines.
    fn remember_context(
        &mut self,
        record: &Record<'_>,
        fields: &Fields<'_, '_>,
        id: u64,
        subject: u32,
    ) {
        let (Context::New(text), Some(opening), Some(pass)) =
            (record.context, fields.opening, fields.pass)
        else {
            return;
        };
        let offset = |part: &[u8]| text.element_offset(part.first()?);
        // Only a closing quote marks the end of a run for certain.
        let is_plain = pass.value.shape == Shape::Quoted;
        if let Some(end) = offset(pass.value.raw)
            .filter(|_| is_plain)
            .map(|start| start + pass.value.raw.len() + 1)
            && offset(record.logger).is_none_or(|logger| logger > end)
            && let Some(slot) = self.seen.contexts.remember(&text[..end])
        {
            self.seen.openings[slot] = (opening, id, subject);
        }
    }

    #[inline(never)]
    fn identify_afresh<'r, 't>(
        &mut self,
        mut id: u64,
        record: &'r Record<'t>,
        fields: &Fields<'r, 't>,
        line: &Pass,
        captured: Option<&Captured>,
        logger: &Meaning,
    ) -> (u64, Option<u32>) {
        let profiles = self.profiles;
        let failed = line.has(Marks::FAILED);
        let error = fields.error.filter(|_| failed).map(|field| field.value);
        let by_keys = if record.fields.is_empty() {
            None
        } else {
            fields.object(record, line.marks, self.memory, profiles)
        };
        let is_named = by_keys.as_ref().is_some_and(|found| !found.mentioned);
        let in_error = error
            .filter(|_| !is_named)
            .and_then(|error| self.memory.error(error, &[], profiles).1.captured.clone());
        let sources = [captured, in_error.as_deref(), logger.captured.as_deref()];
        let by_rule = |guessed| {
            sources.iter().find_map(|&captured| {
                captured?.object.as_ref().filter(|object| object.guessed == guessed)
            })
        };

        let in_text;
        let mut guessed = false;
        let found = if let Some(object) = by_rule(false) {
            let mut named = object.named();
            // A rule may capture less than the keys give.
            if let Some(keyed) = by_keys.filter(|keyed| keyed.named.name == named.name) {
                named = Named {
                    kind: if named.kind.is_empty() { keyed.named.kind } else { named.kind },
                    ..if named.namespace.is_empty() { keyed.named } else { named }
                };
            }
            Some(Found { named, other: &[], mentioned: false })
        } else if is_named || (line.has(Marks::ASIDE) && !failed) {
            by_keys
        } else {
            in_text = self
                .memory
                .guess(record.message, profiles)
                .or_else(|| self.memory.guess(error?, profiles));
            let qualified =
                in_text.as_deref().filter(|object| !object.named().namespace.is_empty());
            let object = qualified.or_else(|| by_rule(true)).or(in_text.as_deref());
            guessed = object.is_some();
            // An error that names an object in full is about that object.
            let mentioned = |object: &super::meaning::OwnedName| {
                object.mentioned && !(failed && qualified.is_some())
            };
            object
                .map(|object| Found {
                    named: object.named(),
                    other: by_keys.as_ref().map_or(&[], |keyed| keyed.named.name),
                    mentioned: mentioned(object),
                })
                .or(by_keys)
        };

        fn controller_of(captured: Option<&Captured>) -> Option<&[u8]> {
            captured.map(|captured| &*captured.controller).filter(|name| !name.is_empty())
        }
        let keyed = fields
            .controller
            .map(|field| field.value.raw)
            .filter(|_| !logger.wording.marks.contains(Marks::MINOR));
        let controller =
            keyed.or_else(|| sources.iter().copied().find_map(controller_of)).unwrap_or_default();
        let named = found.as_ref().map(|found| found.named).unwrap_or_default();
        if let Some(number) =
            captured.map(|captured| &captured.pass).filter(|number| !number.is_empty())
        {
            id = xxh3_64_with_seed(number, xxh3_64(named.name));
        } else if fields.numbered {
            id = mix(
                mix(id, xxh3_64(named.name)),
                mix(xxh3_64(controller), xxh3_64(named.namespace)),
            );
        }
        let has_state = captured.is_some_and(|captured| !captured.states.is_empty())
            || fields.condition.and(fields.state).is_some();
        if found.is_none()
            && id == 0
            && !has_state
            && line.verbs == 0
            && !line.has(Marks::UNCHANGED | Marks::CHANGED)
            && !line.has(
                Marks::FAILED | Marks::RECONCILING | Marks::STARTUP | Marks::START | Marks::END,
            )
        {
            return (0, None);
        }

        let (other, mentioned) =
            found.as_ref().map_or((&[][..], false), |found| (found.other, found.mentioned));
        let shows_logger = controller.is_empty()
            && !line.has(Marks::ANONYMOUS)
            && (found.is_none() || mentioned || fields.pass.is_some() && !fields.numbered);
        let logger = if shows_logger { record.logger } else { &[] };
        let hash = |part: &[u8]| if part.is_empty() { 0 } else { xxh3_64(part) };
        let flags = u64::from(mentioned) + 2 * u64::from(guessed);
        let key = mix(
            mix(hash(named.name), hash(named.namespace)),
            hash(controller)
                ^ hash(named.kind).rotate_left(16)
                ^ hash(logger).rotate_left(32)
                ^ hash(other).rotate_left(48)
                ^ flags,
        );
        let batch = &mut *self.batch;
        let index = *self.seen.subjects.entry(key).or_insert_with(|| {
            let (controller, logger) = (batch.keep(controller), batch.keep(logger));
            let (kind, namespace, name) =
                (batch.keep(named.kind), batch.keep(named.namespace), batch.keep(named.name));
            let (name_word, other_name_word) = (word_hash(named.name), word_hash(other));
            batch.subjects.push(Subject {
                key,
                name_word,
                other_name_word,
                controller,
                kind,
                namespace,
                name,
                logger,
                mentioned,
                guessed,
            });
            batch.subjects.len() as u32 - 1
        });
        (id, Some(index))
    }

    fn failure(&mut self, error: Value<'_>, subject: Option<u32>, line: &mut Pass) {
        let subject = subject
            .map(|index| &self.batch.subjects[index as usize])
            .filter(|subject| !subject.mentioned);
        let name = subject.map_or(&[][..], |subject| self.batch.text(subject.name));
        let (masked, meaning) = &*self.memory.error(error, name, self.profiles);
        line.marks |= meaning.wording.marks
            & (Marks::CONFLICT | Marks::GAVE_UP | Marks::HARMLESS | Marks::SHUTDOWN);
        let text = self.batch.keep(masked.text.as_bytes());
        self.batch.details.push(Detail::Failure {
            key: masked.key,
            progress: masked.progress,
            text,
        });
    }

    #[inline(always)]
    fn states(&mut self, fields: &Fields<'_, '_>, line: &Pass, captured: Option<&Captured>) {
        if line.has(Marks::NEUTRAL) {
            return;
        }
        if let Some(captured) = captured.filter(|captured| !captured.states.is_empty()) {
            for state in &captured.states {
                let is_telling = |word: &&[u8]| {
                    !self.profiles.classes_of(word).any(&[
                        Class::Wrote,
                        Class::Writing,
                        Class::Filler,
                    ]) && !word.eq_ignore_ascii_case(b"condition")
                };
                let words: Vec<_> =
                    tokens(&state.subject).map(|token| token.text).filter(is_telling).collect();
                let label = if is_condition_status(&state.value) {
                    words.last().map(|word| word.to_vec())
                } else {
                    None
                };
                self.state(
                    &label.unwrap_or_else(|| words.join(&b' ')),
                    0,
                    [&state.from, &state.value, &state.reason],
                    !state.from.is_empty() || is_condition_status(&state.value),
                );
            }
            return;
        }
        if let Some(whole) = fields.condition.filter(|field| field.value.shape == Shape::Nested) {
            let [label, value, reason] = [&b"type"[..], b"status", b"reason"].map(|key| {
                let member = Members::new(whole.value.raw).find(|member| member.key == key);
                member.map_or(&[][..], |member| member.value.raw)
            });
            if is_condition_status(value) {
                return self.state(label, 0, [&[], value, reason], true);
            }
        }
        let Some(field) = fields.to.or(fields.state) else { return };
        let [from, reason] = [fields.from, fields.reason]
            .map(|field| field.map_or(&[][..], |field| field.value.raw));
        let value = field.value.raw;
        if value.len() > 80 {
            return;
        }
        if let Some(condition) = fields.condition.filter(|_| {
            is_condition_status(value)
                || value.eq_ignore_ascii_case(b"true")
                || value.eq_ignore_ascii_case(b"false")
        }) {
            self.state(condition.value.raw, 0, [from, value, reason], true);
        } else if fields.to.is_some() {
            let label = key_words(field.key).skip(1).collect::<Vec<_>>().join(&b' ');
            if fields.from.is_some() || !label.is_empty() {
                self.state(&label, 0, [from, value, reason], fields.from.is_some());
            }
        } else {
            // "Scaling up" and "Scaling down" report one value; other lines each report their own.
            let scope = if line.verbs != 0 || line.has(Marks::CHANGED) { 0 } else { line.wording };
            self.state(field.key, scope, [&[], value, reason], false);
        }
    }

    fn state(&mut self, label: &[u8], scope: u32, texts: [&[u8]; 3], definite: bool) {
        let subject = mix(word_hash(label), u64::from(scope)) as u32;
        let mut keep = |text: &[u8]| self.batch.keep(&text[..text.len().min(120)]);
        let (label, from, value, reason) =
            (keep(label), keep(texts[0]), keep(texts[1]), keep(texts[2]));
        self.batch.details.push(Detail::State(State {
            subject,
            label,
            from,
            value,
            reason,
            definite,
        }));
    }

    #[inline]
    fn clues(&mut self, fields: &Fields<'_, '_>, captured: Option<&Captured>) {
        let mut add = |kind, text: &[u8]| {
            let text = self.batch.keep(&text[..text.len().min(LONGEST_CLUE)]);
            self.batch.details.push(Detail::Clue(kind, text));
        };
        for (&kind, field) in CLUES.iter().zip(&fields.clues) {
            if let Some(field) = field {
                add(kind, &field.value.text());
            }
        }
        for (kind, text) in captured.map_or(&[][..], |captured| &captured.clues) {
            add(*kind, text);
        }
    }
}
