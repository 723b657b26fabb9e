//! Sorts a record's fields by what their keys stand for.

use branches::unlikely;
use xxhash_rust::xxh3::xxh3_64;

use super::event::ClueKind;
use super::meaning::Key;
use super::memory::Memory;
use super::naming::{Named, may_be_qualified};
use super::wording::{Wording, mix, short};
use crate::profiles::{Marks, Profiles, Role};
use crate::records::text::position;
use crate::records::{Field, Record, Shape, Value};

pub type Slot<'r, 'a> = Option<&'r Field<'a>>;

/// The first field of each role: a framework's keys come before an author's.
#[derive(Default)]
pub struct Fields<'r, 'a> {
    /// A bit for each role that is taken, also by a field that the parser stepped over.
    taken: u32,
    pub sums: Sums,
    pub pass: Slot<'r, 'a>,
    /// The ID is a counter, which other controllers count too.
    pub numbered: bool,
    pub controller: Slot<'r, 'a>,
    pub own_kind: Slot<'r, 'a>,
    pub kind: Slot<'r, 'a>,
    pub own_namespace: Slot<'r, 'a>,
    pub namespace: Slot<'r, 'a>,
    /// The key that is named after the kind, or stands in its place.
    pub typed: Slot<'r, 'a>,
    pub own_name: Slot<'r, 'a>,
    pub own_object: Slot<'r, 'a>,
    pub name: Slot<'r, 'a>,
    pub object: Slot<'r, 'a>,
    /// Only after the fields that the parsers may step over, so that all lines read alike.
    pub part: Slot<'r, 'a>,
    /// Likewise: a key that is named after a kind, and that key if the generation comes after it.
    child: Slot<'r, 'a>,
    pub before_generation: Slot<'r, 'a>,
    pub error: Slot<'r, 'a>,
    pub condition: Slot<'r, 'a>,
    pub reason: Slot<'r, 'a>,
    pub state: Slot<'r, 'a>,
    pub from: Slot<'r, 'a>,
    pub to: Slot<'r, 'a>,
    pub clues: [Slot<'r, 'a>; 3],
    /// The fields up to the last of [`FRAME`], which settle whom the line is about.
    pub frame: Option<Run<'r, 'a>>,
    /// The fields up to the pass's ID.
    pub to_pass: Option<Run<'r, 'a>>,
}

/// What the fields add to their line's [`Pass`](super::Pass).
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub marks: Marks,
    pub values: u32,
    pub progress: u32,
    pub numbers: f32,
    pub generation: u16,
    pub version: u16,
}

/// A line's first fields.
pub struct Run<'r, 'a> {
    pub last: &'r Field<'a>,
    pub opening: Opening,
    /// They say no more than whose line it is, so that `opening` can stand in for them.
    pub is_plain: bool,
}

/// The effect of a run of fields.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    taken: u32,
    sums: Sums,
}

const fn bit(role: Role) -> u32 {
    1 << role as u32
}

/// The keys with which controller-runtime names an object.
const FRAME: u32 =
    bit(Role::Controller) | bit(Role::OwnKind) | bit(Role::Namespace) | bit(Role::Name);
/// A controller that was built without `For` has no kind. Any author may use the other keys, so
/// they are a frame only if the pass's ID comes next.
const KINDLESS_FRAME: u32 = FRAME & !bit(Role::OwnKind);
/// No frame follows these.
const UNFRAMED: u32 = bit(Role::Pass) | bit(Role::OwnName) | bit(Role::OwnObject);
/// All that have a say in whom a line is about.
const NAMING: u32 = FRAME | UNFRAMED | bit(Role::Kind) | bit(Role::OwnNamespace);
/// Some field is one that must be read on each line.
const TELLING: u32 = bit(Role::Other);

pub const CLUES: [ClueKind; 3] = [ClueKind::Trigger, ClueKind::Delay, ClueKind::Diff];

pub fn raw<'a>(slot: Slot<'_, 'a>) -> &'a [u8] {
    slot.map_or(&[], |field| field.value.raw)
}

impl<'r, 'a> Fields<'r, 'a> {
    /// Goes on from a run of fields that an earlier line had too.
    #[inline(always)]
    pub fn resume(&mut self, opening: &Opening) {
        (self.taken, self.sums) = (opening.taken, opening.sums);
    }

    /// Whether the line has an ID that no other pass has.
    #[inline(always)]
    pub fn has_own_id(&self) -> bool {
        !self.numbered && !raw(self.pass).is_empty()
    }

    /// Whether any field may be an error, a state or a clue.
    #[inline(always)]
    pub fn has_details(&self) -> bool {
        self.taken & TELLING != 0
    }

    /// At the end of a run, since a line on which it is stepped over would not have them.
    #[inline(always)]
    fn forget_parts(&mut self) {
        (self.part, self.child, self.before_generation) = (None, None, None);
    }

    /// Says whether the role was still free.
    #[inline(always)]
    fn take(&mut self, role: Role) -> bool {
        let was_free = self.taken & bit(role) == 0;
        self.taken |= bit(role);
        was_free
    }

    #[inline(always)]
    fn run(&self, last: &'r Field<'a>, before: &[Field<'a>]) -> Option<Run<'r, 'a>> {
        // A shipper's labels say which stream a line is in, so they must be read on each.
        let is_plain = !self.has_details() && before.iter().all(|field| field.key != b"kubernetes");
        Some(Run { last, opening: Opening { taken: self.taken, sums: self.sums }, is_plain })
    }

    #[inline(never)]
    fn kindless_frame(&self, before: &'r [Field<'a>], id: Value<'_>) -> Option<Run<'r, 'a>> {
        let (last, before) = before.split_last()?;
        let is_frame = last.key == b"name" && id.shape == Shape::Quoted && !id.raw.is_empty();
        self.run(last, before).filter(|_| is_frame)
    }

    /// Whether the framework names a kind, also in a field that the parser stepped over.
    #[inline(always)]
    pub fn has_own_kind(&self) -> bool {
        self.taken & bit(Role::OwnKind) != 0
    }

    /// Fills the slots, and adds all other fields to the sums.
    #[inline(always)]
    pub fn sort(&mut self, record: &'r Record<'a>, memory: &mut Memory, profiles: &Profiles) {
        for (at, field) in record.fields.iter().enumerate() {
            if let Some(kind) = self.own_kind
                && kind.value.raw.len() == field.key.len()
                && self.typed.is_none()
                && self.frame.is_none()
                && self.taken & bit(Role::Pass) == 0
                && kind.value.raw.eq_ignore_ascii_case(field.key)
            {
                self.typed = Some(field);
                continue;
            }
            let key = memory.key(field.key, profiles);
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
                Role::Object if is_frames_object(&record.fields, at) && self.typed.is_none() => {
                    self.typed = Some(field);
                    continue;
                }
                _ => {
                    self.add(field, key, memory, profiles);
                    continue;
                }
            };
            if self.taken & bit(key.role) != 0 {
                self.sums.add(key, field.value, memory, profiles);
                continue;
            }
            *slot = Some(field);
            if key.role == Role::Pass && self.taken & NAMING == KINDLESS_FRAME {
                self.frame = self.kindless_frame(&record.fields[..at], field.value);
            }
            self.taken |= bit(key.role);
            if key.role == Role::Pass {
                self.to_pass = self.run(field, &record.fields[..at]);
                self.forget_parts();
            } else if bit(key.role) & FRAME != 0 && self.taken & (FRAME | UNFRAMED) == FRAME {
                self.frame = self.run(field, &record.fields[..at]);
                self.forget_parts();
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, field: &'r Field<'a>, key: Key, memory: &mut Memory, profiles: &Profiles) {
        let value = field.value;
        let exact = || exact_hash(key, value.raw);
        let first = |slot: &mut Slot<'r, 'a>, taken: &mut u32| {
            *slot = slot.or(Some(field));
            *taken |= TELLING;
        };
        match key.role {
            Role::PassNumber if value.raw.iter().all(u8::is_ascii_digit) => {
                if value.shape == Shape::Quoted && self.take(Role::Pass) {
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
                return self.sums.version = short(xxh3_64(value.raw));
            }
            Role::Generation | Role::Digest => {
                if key.role == Role::Generation && self.sums.generation == 0 {
                    self.sums.generation = short(xxh3_64(value.raw));
                    self.before_generation =
                        self.child.filter(|_| self.taken & bit(Role::Name) != 0);
                }
                return self.sums.values = self.sums.values.wrapping_add(exact() as u32);
            }
            Role::Version => {
                return self.sums.version = if self.sums.version == 0 {
                    short(xxh3_64(value.raw))
                } else {
                    self.sums.version
                };
            }
            Role::Error if value.is_nothing() => return,
            Role::Error => return first(&mut self.error, &mut self.taken),
            Role::Trigger => return first(&mut self.clues[0], &mut self.taken),
            Role::Delay => return first(&mut self.clues[1], &mut self.taken),
            Role::Diff if value.is_nothing() => return self.sums.marks |= Marks::UNCHANGED,
            Role::Diff => first(&mut self.clues[2], &mut self.taken),
            Role::Switch => {
                self.sums.marks |= if value.is_nothing() || value.raw == b"False" {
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
                    self.sums.marks |= if wording.wrote {
                        Marks::CHANGED
                    } else {
                        wording.marks & Marks::UNCHANGED
                    };
                }
            }
            Role::OwnObject if Named::parse(value).is_some() && self.take(Role::OwnObject) => {
                return self.own_object = Some(field);
            }
            Role::Part => self.part = Some(field),
            Role::Object => self.object = self.object.or(Some(field)),
            Role::Condition => first(&mut self.condition, &mut self.taken),
            // A reason that is a sentence about a failure is the error.
            Role::Reason
                if value.raw.contains(&b' ')
                    && memory
                        .message(value, profiles)
                        .wording
                        .marks
                        .intersects(Marks::TROUBLE_FIRST | Marks::CONFLICT) =>
            {
                return first(&mut self.error, &mut self.taken);
            }
            Role::Reason => first(&mut self.reason, &mut self.taken),
            Role::From => first(&mut self.from, &mut self.taken),
            // A new size is no noise, although it may go up and down. A new time is.
            Role::To if value.raw.len() <= 4 || value.raw.starts_with(b"[") => {
                first(&mut self.to, &mut self.taken);
                return self.sums.values = self.sums.values.wrapping_add(exact() as u32);
            }
            Role::To => first(&mut self.to, &mut self.taken),
            Role::State
                if value.raw.len() <= 80
                    && value.shape != Shape::Nested
                    && position(value.raw, b' ', b',').is_none()
                    && Named::unmistakable(value).is_none() =>
            {
                if self.state.is_none() || is_condition_status(value.raw) {
                    self.state = Some(field);
                    self.taken |= TELLING;
                }
                let sum = if is_condition_status(value.raw) {
                    &mut self.sums.values
                } else {
                    &mut self.sums.progress
                };
                return *sum = sum.wrapping_add(exact() as u32);
            }
            _ => {}
        }
        self.child = if key.is_kind { Some(field) } else { self.child };
        if unlikely(self.taken & NAMING == 0) && may_be_qualified(value) {
            return self.sums.add_wording(key, &memory.qualified(value, profiles).wording);
        }
        self.sums.add(key, value, memory, profiles);
    }
}

#[inline(always)]
fn exact_hash(key: Key, value: &[u8]) -> u64 {
    mix(key.hash(), xxh3_64(value))
}

/// Without a kind to name it after, controller-runtime calls the key `object`.
#[inline(never)]
fn is_frames_object(fields: &[Field<'_>], at: usize) -> bool {
    let [controller, object, namespace, name, ..] = &fields[at.saturating_sub(1)..] else {
        return false;
    };
    [controller.key, object.key, namespace.key, name.key]
        == [&b"controller"[..], b"object", b"namespace", b"name"]
        && (may_be_qualified(object.value) || object.value.raw == name.value.raw)
}

#[inline]
pub fn is_condition_status(value: &[u8]) -> bool {
    matches!(value, b"True" | b"False" | b"Unknown")
}

impl Sums {
    #[inline(never)]
    fn add(&mut self, key: Key, value: Value<'_>, memory: &mut Memory, profiles: &Profiles) {
        self.add_wording(key, &memory.value(value, profiles));
    }

    #[inline(always)]
    fn add_wording(&mut self, key: Key, wording: &Wording) {
        let words = u64::from(wording.template) << 32 | u64::from(wording.values);
        self.values = self.values.wrapping_add(mix(key.hash(), words) as u32);
        self.progress = self.progress.wrapping_add(wording.progress);
        self.numbers += wording.numbers;
    }
}
