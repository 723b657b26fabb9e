//! Decides which pass a line belongs to and whom it is about.

use branches::unlikely;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::event::Parts;
use super::fields::{Fields, raw};
use super::interpret::Interpreter;
use super::keyed::{Found, kind_in};
use super::meaning::Captured;
use super::naming::{Guess, Named};
use super::wording::mix;
use crate::profiles::Marks;
use crate::records::Record;
use crate::records::contexts::Known;
use crate::records::stencils::Filled;

/// What a line's message and logger say of it.
pub struct Said<'a> {
    pub marks: Marks,
    pub writes: bool,
    /// The object that the words of the message name.
    pub guess: &'a Option<Guess>,
    pub by_prefix: Option<&'a Captured>,
    pub by_message: Option<&'a Captured>,
    pub by_logger: Option<&'a Captured>,
    pub is_minor_logger: bool,
}

/// The hash of the pass's ID. One that is only a number counts the passes of its `subject`.
#[inline(always)]
fn pass_id(fields: &Fields<'_, '_>, said: &Said<'_>, name: &[u8], owner: [&[u8]; 2]) -> u64 {
    let stated = if raw(fields.pass).is_empty() { 0 } else { xxh3_64(raw(fields.pass)) };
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
        let (subject, filled) = match (record.context.known, &fields.frame) {
            (Some(Known::Run(slot)), _) => match self.seen.of_run(slot) {
                (0, subject) => (subject, None),
                (id, subject) => return (id, Some(subject)),
            },
            (Some(Known::Stencil(filled)), _) => {
                let (id, subject) = self.seen.of_stencil(&filled, record.context.text, self.batch);
                if id != 0 {
                    return (id, Some(self.with_stated_kind(subject, fields)));
                }
                (subject, Some(filled))
            }
            (None, Some(run)) if let Some(parts) = fields.framed() => {
                let filled = self.seen.remember_frame(record, fields, run, &parts);
                (self.seen.subject_of(&parts, self.batch), filled)
            }
            _ => return self.identify_unframed(record, fields, said),
        };
        let id = self.pass_of(subject, filled, record, fields, said);
        (id, Some(self.with_stated_kind(subject, fields)))
    }

    /// Where the frame has no kind, an author's key may give it.
    #[inline(always)]
    fn with_stated_kind(&mut self, subject: u32, fields: &Fields<'_, '_>) -> u32 {
        match fields.kind.filter(|_| unlikely(!fields.has_own_kind())) {
            Some(kind) => self.seen.with_kind(subject, kind_in(kind.value.raw), self.batch),
            None => subject,
        }
    }

    #[inline(never)]
    fn pass_of(
        &mut self,
        subject: u32,
        filled: Option<Filled>,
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
            self.seen.remember_pass(record, fields, filled, id, subject);
        } else if let Some(filled) = filled {
            self.seen.remember_object(&filled, record.context.text, subject);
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
        self.seen.remember_pass(record, fields, None, id, subject);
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
        let of_error =
            error.filter(|_| !is_named).map(|error| self.memory.error(error, &[], profiles));
        let of_error = of_error.as_deref().map(|(_, meaning)| meaning);
        let in_error = of_error.and_then(|meaning| meaning.captured.as_deref());
        let sources = [said.by_prefix, said.by_message, in_error, said.by_logger];
        let by_rule = |guessed| {
            sources.iter().find_map(|&captured| {
                captured?.object.as_ref().filter(|object| object.guessed == guessed)
            })
        };

        let text;
        let mut guessed = false;
        let found = if let Some(object) = by_rule(false) {
            let named = completed(object.named(), by_keys);
            Some(Found { named, other: &[], mentioned: may_be_a_tag(named, fields, said) })
        } else if is_named || (marks.contains(Marks::ASIDE) && !failed) {
            by_keys
        } else {
            let guess =
                (said.guess.zip(Some(record.message))).or_else(|| of_error?.guess.zip(error));
            text = guess.map_or_default(|(_, value)| value.text());
            let in_text = guess.map(|(guess, _)| (Named::at(guess.places, &text), guess.declared));
            let object = match (in_text, by_rule(true)) {
                // An error that names an object in full is about that object.
                (Some((named, declared)), _) if !named.namespace.is_empty() => {
                    Some((named, !declared && !failed))
                }
                (_, Some(object)) => Some((object.named(), false)),
                (guess, None) => guess.map(|(named, declared)| (named, !declared)),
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

/// In "[metrics] scraped all targets", nothing says that the prefix is an object.
#[inline(always)]
fn may_be_a_tag(named: Named<'_>, fields: &Fields<'_, '_>, said: &Said<'_>) -> bool {
    said.by_prefix.is_some()
        && said.by_logger.is_none()
        && named.namespace.is_empty()
        && named.kind.is_empty()
        && fields.pass.is_none()
        && !said.marks.intersects(Marks::OPENING | Marks::TRAILER)
        && !matters_alone(fields, said)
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
