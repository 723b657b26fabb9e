//! Joins the indexes of rotated files, or of several API servers.

use super::bodies::Revision;
use super::fields::{Extent, diff};
use super::log::{AuditLog, Change, Effect, Key, ObjectId, Owner, Resource, Restored, Writer};
use super::recorder::Recorder;
use super::texts::Text;

impl AuditLog {
    /// Adds the writes of another log; one that both hold counts once. They are out of order until
    /// [`Self::finish_merging`], so that many files cost one sort.
    pub(crate) fn append(&mut self, other: Self) {
        if self.files.is_empty() {
            *self = other;
            return;
        }
        let text = self.texts.adopt(&other.texts);
        let resources: Vec<u32> = (other.resources.iter())
            .map(|(resource, &kind)| {
                let resource =
                    Resource { group: text(resource.group), plural: text(resource.plural) };
                let entry = self.resources.entry(resource);
                let id = entry.index() as u32;
                let known = entry.or_default();
                *known = text(kind).max(*known);
                id
            })
            .collect();
        let writers: Vec<u32> = (other.writers.iter())
            .map(|writer| Writer { user: text(writer.user), program: text(writer.program) })
            .map(|writer| self.writers.insert_full(writer).0 as u32)
            .collect();
        let objects: Vec<ObjectId> = (other.objects.iter())
            .map(|(key, owner)| {
                let entry = self.objects.entry(Key {
                    resource: resources[key.resource as usize],
                    namespace: text(key.namespace),
                    name: text(key.name),
                });
                let id = entry.index() as ObjectId;
                let known = entry.or_default();
                if owner.name != Text::EMPTY {
                    *known = Owner { kind: text(owner.kind), name: text(owner.name) };
                }
                id
            })
            .collect();

        let (first_file, first_change) = (self.files.len() as u16, self.changes.len() as u32);
        self.files.extend(other.files);
        self.changes.extend(other.changes.into_iter().map(|change| Change {
            path: text(change.path),
            old: change.old.renumbered(&text),
            new: change.new.renumbered(&text),
        }));
        self.writes.extend(other.writes.into_iter().map(|mut write| {
            write.object = objects[write.object as usize];
            write.writer = writers[write.writer as usize];
            write.file = write.file.saturating_add(first_file);
            write.detail = match write.effect {
                Effect::Refused => text(Text(write.detail)).0,
                _ => write.detail + first_change,
            };
            write
        }));
        self.restored.extend(other.restored.into_iter().map(|restored| Restored {
            object: objects[restored.object as usize],
            file: restored.file.saturating_add(first_file),
            ..restored
        }));
    }

    pub(crate) fn finish_merging(&mut self) {
        if self.files.len() < 2 {
            return;
        }
        self.settle();
        let mut restored = std::mem::take(&mut self.restored);
        restored.sort_unstable();
        for bodies in restored.chunk_by(|a, b| a.object == b.object) {
            for ours in bodies {
                // Bodies that differ in bookkeeping alone explain nothing, and leave the writes to the next.
                bodies.iter().take(8).for_each(|theirs| self.explain_restores(ours, &theirs.body));
            }
        }
        self.restored = restored;
    }

    /// Two writers that fight through different API servers each seem to write the same body again
    /// and again. What each one changes is the difference between the two bodies.
    fn explain_restores(&mut self, ours: &Restored, old: &[u8]) {
        let (object, new) = (ours.object, &ours.body);
        let start = self.changes.len();
        let hide = self.holds_secrets(object);
        let mut recorder = Recorder::new(&mut self.changes, hide);
        diff(old, new, Extent::Whole, &mut |field| {
            recorder.record(&Revision::of(&field, &mut self.texts), &mut self.texts);
        });
        let first = self.writes.partition_point(|write| write.object < object);
        for write in self.writes[first..].iter_mut().take_while(|write| write.object == object) {
            if write.file == ours.file && write.effect == Effect::Moved && write.change_count == 0 {
                write.detail = start as u32;
                write.change_count = (self.changes.len() - start) as u8;
            }
        }
    }
}
