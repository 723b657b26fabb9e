//! Sorts a record's fields by what their keys stand for.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::event::ClueKind;
use super::meaning::{Key, Memory};
use super::naming::{Named, is_name};
use super::pass::Pass;
use super::wording::{mix, short};
use crate::profiles::{Marks, Profiles, Role};
use crate::records::text::{contains, is_object_name};
use crate::records::{Field, Record, Shape, Syntax, Value};

type Slot<'r, 'a> = Option<&'r Field<'a>>;

/// The first field of each role: a framework's keys come before an author's.
#[derive(Default)]
pub struct Fields<'r, 'a> {
    pub pass: Slot<'r, 'a>,
    /// The ID is a counter, which other controllers count too.
    pub numbered: bool,
    pub controller: Slot<'r, 'a>,
    own_kind: Slot<'r, 'a>,
    kind: Slot<'r, 'a>,
    own_namespace: Slot<'r, 'a>,
    namespace: Slot<'r, 'a>,
    /// The key that is named after the kind.
    typed: Slot<'r, 'a>,
    own_name: Slot<'r, 'a>,
    own_object: Slot<'r, 'a>,
    name: Slot<'r, 'a>,
    object: Slot<'r, 'a>,
    pub error: Slot<'r, 'a>,
    pub condition: Slot<'r, 'a>,
    pub reason: Slot<'r, 'a>,
    pub state: Slot<'r, 'a>,
    pub from: Slot<'r, 'a>,
    pub to: Slot<'r, 'a>,
    pub clues: [Slot<'r, 'a>; 3],
    /// What the fields up to the pass's ID amount to, if they say no more than whose line it is.
    pub opening: Option<Opening>,
}

/// The effect of a run of fields, which stands in for them on the pass's other lines.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    filled: [bool; 9],
    line: Pass,
}

/// Fills a slot whose field the parser stepped over.
static STEPPED_OVER: Field<'static> =
    Field { key: &[], value: Value { raw: &[], shape: Shape::Bare } };

pub const CLUES: [ClueKind; 3] = [ClueKind::Trigger, ClueKind::Delay, ClueKind::Diff];

/// An object that the fields name.
pub struct Found<'a> {
    pub named: Named<'a>,
    /// Another candidate, to be preferred if only it is known from other lines.
    pub other: &'a [u8],
    /// The key could mean anything, so the line counts only for an object that is known.
    pub mentioned: bool,
}

/// How surely a field under an unknown key names the object.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Mentioned,
    BesideNamespace,
    Keyed,
    Qualified,
}

/// The beginning of a text, in a form in which `backup-location` is `BackupLocation`.
fn letters(text: &[u8]) -> SmallVec<[u8; 128]> {
    text.iter()
        .take(128)
        .filter(|b| b.is_ascii_alphanumeric())
        .map(u8::to_ascii_lowercase)
        .collect()
}

/// The first `Widget.Name` with a `Widget.Namespace` next to it.
fn paired<'a>(fields: &[Field<'a>]) -> Option<Named<'a>> {
    let pair = |name: &Field<'a>, namespace: &Field<'a>| {
        let (stem, space) = namespace.key.split_at_checked(name.key.len())?;
        let is_pair = space == b"space" && stem.eq_ignore_ascii_case(name.key);
        (is_pair && is_name(name.value.raw)).then(|| Named {
            kind: stem[..stem.len().saturating_sub(4)].strip_suffix(b".").unwrap_or_default(),
            namespace: namespace.value.raw,
            name: name.value.raw,
        })
    };
    fields.windows(2).find_map(|two| pair(&two[0], &two[1]).or_else(|| pair(&two[1], &two[0])))
}

fn raw<'a>(slot: Slot<'_, 'a>) -> &'a [u8] {
    slot.map_or(&[], |field| field.value.raw)
}

impl<'r, 'a> Fields<'r, 'a> {
    #[inline(always)]
    fn identity_slots(&mut self) -> [&mut Slot<'r, 'a>; 9] {
        [
            &mut self.pass,
            &mut self.controller,
            &mut self.own_kind,
            &mut self.kind,
            &mut self.own_namespace,
            &mut self.namespace,
            &mut self.own_name,
            &mut self.own_object,
            &mut self.name,
        ]
    }

    /// Goes on from a run of fields that an earlier line had too.
    #[inline]
    pub fn resume(&mut self, opening: &Opening, line: &mut Pass) {
        *line = Pass { line: line.line, ..opening.line };
        for (slot, filled) in self.identity_slots().into_iter().zip(opening.filled) {
            *slot = filled.then_some(&STEPPED_OVER);
        }
    }

    fn note_opening(&mut self, before: &[Field<'a>], line: &Pass) {
        let others = [self.error, self.condition, self.reason, self.state, self.from, self.to];
        // A shipper's labels say which stream a line is in, so they must be read on each.
        if others.iter().chain(&self.clues).all(Option::is_none)
            && before.iter().all(|field| field.key != b"kubernetes")
        {
            self.opening = Some(Opening {
                filled: self.identity_slots().map(|slot| slot.is_some()),
                line: *line,
            });
        }
    }

    /// Fills the slots, and adds all other fields to `line`.
    #[inline]
    pub fn sort(
        &mut self,
        record: &'r Record<'a>,
        line: &mut Pass,
        memory: &mut Memory,
        profiles: &Profiles,
    ) {
        for (at, field) in record.fields.iter().enumerate() {
            let kind = raw(self.own_kind);
            if kind.len() == field.key.len()
                && self.typed.or(self.pass).is_none()
                && (kind == field.key || kind.eq_ignore_ascii_case(field.key))
            {
                self.typed = Some(field);
                continue;
            }
            let key = memory.key(field.key, profiles);
            let value = field.value;
            let slot = match key.role {
                Role::Ignore => continue,
                Role::Pass => &mut self.pass,
                Role::Controller => &mut self.controller,
                Role::OwnKind => &mut self.own_kind,
                Role::Kind => &mut self.kind,
                Role::OwnNamespace => &mut self.own_namespace,
                Role::Namespace => &mut self.namespace,
                Role::OwnName => &mut self.own_name,
                Role::Name => &mut self.name,
                _ => {
                    self.add(field, key, line, memory, profiles);
                    continue;
                }
            };
            if slot.is_none() {
                *slot = Some(field);
                if key.role == Role::Pass {
                    self.note_opening(&record.fields[..at], line);
                }
            } else {
                add_value(key, value, line, memory, profiles);
            }
        }
    }

    fn add(
        &mut self,
        field: &'r Field<'a>,
        key: Key,
        line: &mut Pass,
        memory: &mut Memory,
        profiles: &Profiles,
    ) {
        let value = field.value;
        let exact = || mix(key.hash(), xxh3_64(value.raw));
        let first = |slot: &mut Slot<'r, 'a>| *slot = slot.or(Some(field));
        match key.role {
            Role::PassNumber if value.raw.iter().all(u8::is_ascii_digit) => {
                if value.shape == Shape::Quoted && self.pass.is_none() {
                    (self.pass, self.numbered) = (Some(field), true);
                }
                return;
            }
            // No spec has been edited a million times: this "revision" is a resourceVersion.
            Role::Generation
                if value.raw.len() > 6
                    && value.raw.iter().all(u8::is_ascii_digit)
                    && field.key == b"revision" =>
            {
                return line.version = short(xxh3_64(value.raw));
            }
            Role::Generation | Role::Digest => {
                if key.role == Role::Generation && line.generation == 0 {
                    line.generation = short(xxh3_64(value.raw));
                }
                return line.values = line.values.wrapping_add(exact() as u32);
            }
            Role::Version => {
                return line.version =
                    if line.version == 0 { short(xxh3_64(value.raw)) } else { line.version };
            }
            Role::Error if value.is_nothing() => return,
            Role::Error => return first(&mut self.error),
            Role::Trigger => return first(&mut self.clues[0]),
            Role::Delay => return first(&mut self.clues[1]),
            Role::Diff if value.is_nothing() => return line.marks |= Marks::UNCHANGED,
            Role::Diff => first(&mut self.clues[2]),
            Role::Switch => {
                line.marks |= if value.is_nothing() || value.raw == b"False" {
                    Marks::UNCHANGED
                } else if value.raw.eq_ignore_ascii_case(b"true") {
                    Marks::CHANGED
                } else {
                    Marks::empty()
                }
            }
            Role::Outcome => {
                let said = |text: &[u8]| memory.value(Value::bare(text), profiles);
                // Flux gives a map from each child to what became of it.
                let outcomes =
                    crate::records::json::Members::new(value.raw).map(|member| member.value.raw);
                for wording in
                    outcomes.chain((value.shape != Shape::Nested).then_some(value.raw)).map(said)
                {
                    line.marks |= if wording.wrote {
                        Marks::CHANGED
                    } else {
                        wording.marks & Marks::UNCHANGED
                    };
                }
            }
            Role::OwnObject if self.own_object.is_none() && Named::parse(value).is_some() => {
                return first(&mut self.own_object);
            }
            Role::Object => first(&mut self.object),
            Role::Condition => first(&mut self.condition),
            // A reason that is a sentence about a failure is the error.
            Role::Reason
                if value.raw.contains(&b' ')
                    && memory
                        .message(value, profiles)
                        .wording
                        .marks
                        .intersects(Marks::TROUBLE_FIRST | Marks::CONFLICT) =>
            {
                return first(&mut self.error);
            }
            Role::Reason => first(&mut self.reason),
            Role::From => first(&mut self.from),
            // A new size is no noise, although it may go up and down. A new time is.
            Role::To if value.raw.len() <= 4 || value.raw.starts_with(b"[") => {
                first(&mut self.to);
                return line.values = line.values.wrapping_add(exact() as u32);
            }
            Role::To => first(&mut self.to),
            Role::State
                if value.raw.len() <= 80
                    && value.shape != Shape::Nested
                    && memchr::memchr2(b' ', b',', value.raw).is_none()
                    && Named::unmistakable(value).is_none() =>
            {
                if self.state.is_none() || is_condition_status(value.raw) {
                    self.state = Some(field);
                }
                let sum = if is_condition_status(value.raw) {
                    &mut line.values
                } else {
                    &mut line.progress
                };
                return *sum = sum.wrapping_add(exact() as u32);
            }
            _ => {}
        }
        add_value(key, value, line, memory, profiles);
    }

    /// The object that the fields name, from the surest key to the least sure.
    pub fn object(
        &self,
        record: &'r Record<'a>,
        marks: Marks,
        memory: &mut Memory,
        profiles: &Profiles,
    ) -> Option<Found<'a>> {
        let parse = |slot: Slot<'r, 'a>| Named::parse(slot?.value);
        let plain = |slot: Slot<'r, 'a>| parse(slot).filter(|named| is_name(named.name));
        // In klog an author's `name` replaces the framework's; elsewhere it follows it.
        let replaced = !matches!(record.syntax, Syntax::ZapJson | Syntax::ZapConsole);
        let framework = self.name.filter(|_| !replaced && self.own_kind.is_some());
        let sure = plain(framework)
            .or_else(|| parse(self.typed))
            .or_else(|| plain(self.own_name))
            .or_else(|| parse(self.own_object));
        // zap writes a logger's own fields first, so a `name` after `widget=shop/web` is a child's.
        let by_context = || {
            let first = record.fields.first().filter(|_| !replaced && self.name.is_some())?;
            Named::unmistakable(first.value)
                .filter(|_| memory.key(first.key, profiles).role == Role::Other)
        };
        let by_pair = || self.namespace.is_none().then(|| paired(&record.fields))?;
        let by_name =
            || plain(self.name).filter(|_| self.namespace.is_some() || self.object.is_none());
        let by_object = || {
            let is_key = self.object?.key == b"key";
            parse(self.object).filter(|named| {
                !named.namespace.is_empty()
                    || raw(self.object).starts_with(b"{")
                    || (is_key && marks.intersects(Marks::START | Marks::END | Marks::OPENING))
            })
        };
        let found = |named| Found { named, other: &[], mentioned: false };
        let named = sure
            .or_else(by_context)
            .or_else(by_pair)
            .or_else(by_name)
            .or_else(by_object)
            .map(found);
        let mut found = named
            .or_else(|| self.infer(record, marks, memory, profiles))
            .or_else(|| plain(self.name).map(found))?;
        let named = &mut found.named;
        if named.namespace.is_empty() {
            named.namespace = Some(raw(self.own_namespace.or(self.namespace)))
                .filter(|name| is_name(name) && *name != b"null")
                .unwrap_or_default();
        }
        if self.own_kind.is_some() || named.kind.is_empty() {
            // A `gvk` ends in its kind.
            let kind = raw(self.own_kind.or(self
                .kind
                .filter(|_| self.own_name.is_none() || raw(self.kind).contains(&b'='))));
            named.kind = kind.rsplit(|b| !b.is_ascii_alphanumeric()).next().unwrap_or_default();
        }
        Some(found)
    }

    /// An object under a key that no profile knows.
    fn infer(
        &self,
        record: &'r Record<'a>,
        marks: Marks,
        memory: &mut Memory,
        profiles: &Profiles,
    ) -> Option<Found<'a>> {
        let in_context =
            self.pass.or(self.namespace).is_some() || marks.contains(Marks::RECONCILING);
        let opens = marks.intersects(Marks::RECONCILING | Marks::OPENING | Marks::START);
        let namespace_at = self.namespace.and_then(|field| record.fields.element_offset(field));
        let mut best: Option<(Rank, Found<'a>)> = None;
        for (at, field) in record.fields.iter().enumerate() {
            let key = memory.key(field.key, profiles);
            let capital = key.is_capitalised;
            if !capital && !matches!(key.role, Role::Other | Role::Object | Role::PassNumber) {
                continue;
            }
            let (rank, mut named) = if let Some(named) = Named::unmistakable(field.value) {
                (Rank::Qualified, named)
            } else if let Some(named) = Named::parse(field.value).filter(|named| {
                named.namespace.is_empty()
                    && is_object_name(named.name)
                    && named.name[0].is_ascii_lowercase()
            }) {
                let is_topic = || contains(&letters(record.message.raw), &letters(field.key));
                let names_controller = self
                    .controller
                    .is_some_and(|controller| letters(controller.value.raw) == letters(field.key));
                let is_object = names_controller
                    || in_context
                        && (capital
                            || key.is_kind
                            || key.is_name
                            || key.role == Role::Object
                            || is_topic());
                if is_object {
                    (Rank::Keyed, named)
                } else if opens && namespace_at.is_some_and(|other| other.abs_diff(at) == 1) {
                    (Rank::BesideNamespace, named)
                } else {
                    (Rank::Mentioned, named)
                }
            } else {
                continue;
            };
            if named.kind.is_empty() && (capital || key.is_kind) {
                named.kind = field.key;
            }
            match &mut best {
                Some((known, found)) if *known >= rank => {
                    found.other = if found.other.is_empty() { named.name } else { found.other }
                }
                _ => {
                    let other = best.as_ref().map_or(&[][..], |(_, found)| found.named.name);
                    best = Some((rank, Found { named, other, mentioned: rank == Rank::Mentioned }));
                }
            }
        }
        best.map(|(_, found)| found)
    }
}

pub fn is_condition_status(value: &[u8]) -> bool {
    matches!(value, b"True" | b"False" | b"Unknown")
}

#[inline]
fn add_value(
    key: Key,
    value: Value<'_>,
    line: &mut Pass,
    memory: &mut Memory,
    profiles: &Profiles,
) {
    let wording = memory.value(value, profiles);
    let words = u64::from(wording.template) << 32 | u64::from(wording.values);
    line.values = line.values.wrapping_add(mix(key.hash(), words) as u32);
    line.progress = line.progress.wrapping_add(wording.progress);
    line.numbers += wording.numbers;
}
