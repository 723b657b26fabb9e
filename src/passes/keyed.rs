//! The object that a line's fields name.

use smallvec::SmallVec;

use super::event::Parts;
use super::fields::{Fields, Slot, raw};
use super::memory::Memory;
use super::naming::{Named, is_name};
use crate::profiles::{Marks, Profiles, Role};
use crate::records::text::{contains, is_object_name, is_pod_name};
use crate::records::{Field, Record, Syntax};

/// An object that the fields name.
#[derive(Default)]
pub struct Found<'a> {
    pub named: Named<'a>,
    /// Another candidate, to be preferred if only it is known from other lines.
    pub other: &'a [u8],
    /// The key could mean anything, so the line counts only for an object that is known.
    pub mentioned: bool,
}

impl<'a> Found<'a> {
    pub fn surely(named: Named<'a>) -> Self {
        Self { named, ..Self::default() }
    }
}

/// How surely a field under an unknown key names the object.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    OwnProcess,
    Mentioned,
    BesideNamespace,
    Keyed,
    Qualified,
}

/// The beginning of a text, in a form in which `backup-location` is `BackupLocation`.
fn letters(text: &[u8]) -> SmallVec<u8, 128> {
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

/// A `gvk` ends in its kind.
pub fn kind_in(text: &[u8]) -> &[u8] {
    text.rsplit(|b| !b.is_ascii_alphanumeric()).next().unwrap_or_default()
}

/// `db-operator` or a pod of it, which a logger may put on every line.
fn is_own_process(name: &[u8]) -> bool {
    let workload = name.rsplitn(3, |&b| b == b'-').nth(2).filter(|_| is_pod_name(name));
    [name, workload.unwrap_or_default()].iter().any(|name| {
        name.ends_with(b"operator")
            || name.ends_with(b"controller")
            || name.ends_with(b"controller-manager")
    })
}

fn namespace_in(text: &[u8]) -> &[u8] {
    if is_name(text) && text != b"null" { text } else { &[] }
}

impl<'r, 'a> Fields<'r, 'a> {
    /// Whom the line's frame names. In klog an author's `name` replaces the framework's, and the
    /// key that is named after the kind gives that away.
    pub fn framed(&self) -> Option<Parts<'a>> {
        let name = Some(raw(self.name)).filter(|name| is_name(name))?;
        let namespace = match self.typed.and_then(|typed| Named::parse(typed.value)) {
            Some(typed) if typed.name != name => return None,
            Some(typed) if !typed.namespace.is_empty() => typed.namespace,
            _ => namespace_in(raw(self.namespace)),
        };
        let named = Named { kind: kind_in(raw(self.own_kind)), namespace, name };
        Some(Parts { controller: raw(self.controller), named, ..Parts::default() })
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

        // In klog an author's `name` replaces the framework's; elsewhere it follows it.
        let replaced = !matches!(record.syntax, Syntax::ZapJson | Syntax::ZapConsole);
        let framework = self.name.filter(|_| !replaced && self.own_kind.is_some());
        let sure = parse(framework)
            .or_else(|| parse(self.typed))
            .or_else(|| parse(self.own_name))
            .or_else(|| parse(self.own_object));
        // zap writes a logger's own fields first, so a `name` after `widget=shop/web` is a child's.
        let by_context = || {
            let first = record.fields.first().filter(|_| !replaced && self.name.is_some())?;
            memory.unmistakable(first.value, profiles).filter(|_| {
                matches!(memory.key(first.key, profiles).role, Role::Other | Role::Part)
            })
        };
        let by_pair = || self.namespace.is_none().then(|| paired(&record.fields))?;
        let by_name = || {
            parse(self.name).filter(|named| {
                self.namespace.is_some() || (self.object.is_none() && !is_own_process(named.name))
            })
        };
        let by_object = || {
            let is_key = self.object?.key == b"key";
            parse(self.object).filter(|named| {
                !named.namespace.is_empty()
                    || raw(self.object).starts_with(b"{")
                    || (is_key && marks.intersects(Marks::START | Marks::END | Marks::OPENING))
            })
        };

        let named = sure
            .or_else(by_context)
            .or_else(by_pair)
            .or_else(by_name)
            .or_else(by_object)
            .map(Found::surely);
        let mut found = named
            .or_else(|| self.infer(record, marks, memory, profiles))
            .or_else(|| parse(self.name).map(Found::surely))?;
        let named = &mut found.named;
        if named.namespace.is_empty() {
            named.namespace = namespace_in(raw(self.own_namespace.or(self.namespace)));
        }
        if self.own_kind.is_some() || named.kind.is_empty() {
            let kind = raw(self.own_kind.or(self
                .kind
                .filter(|_| self.own_name.is_none() || raw(self.kind).contains(&b'='))));
            named.kind = kind_in(kind);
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
            let is_open =
                matches!(key.role, Role::Other | Role::Part | Role::Object | Role::PassNumber);
            if !capital && !is_open {
                continue;
            }
            let (rank, mut named) = if let Some(named) = memory.unmistakable(field.value, profiles)
            {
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
                            || ((key.is_kind || key.is_name) && !is_own_process(named.name))
                            || key.role == Role::Object
                            || is_topic());
                if is_object {
                    (Rank::Keyed, named)
                } else if opens && namespace_at.is_some_and(|other| other.abs_diff(at) == 1) {
                    (Rank::BesideNamespace, named)
                } else if is_own_process(named.name) {
                    (Rank::OwnProcess, named)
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
                    best = Some((rank, Found { named, other, mentioned: rank <= Rank::Mentioned }));
                }
            }
        }
        best.map(|(_, found)| found)
    }
}
