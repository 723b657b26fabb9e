//! Puts writes in order and works out, from the resourceVersions, which ones changed anything.

use rayon::prelude::*;

use super::log::{AuditLog, Effect, Verb, Version, Write};

/// Concurrent requests can be answered in another order than they came in.
const OVERTAKERS: usize = 4;

impl AuditLog {
    pub(super) fn settle(&mut self) {
        let identity = |write: &Write| (write.object, write.time, write.writer, write.verb);
        self.writes.par_sort_unstable_by_key(|write| (identity(write), write.file, write.line));
        // Only across files: a clock may be too coarse to tell one file's own events apart.
        self.writes.dedup_by(|a, b| {
            identity(a) == identity(b) && (a.file != b.file || a.time % 1000 != 0)
        });
        self.writes.par_chunk_by_mut(|a, b| a.object == b.object).for_each(infer_effects);
    }
}

/// `writes` are those to one object.
fn infer_effects(writes: &mut [Write]) {
    // The latest versions that the object is known to have had, and the writes since then.
    let mut known: Vec<[u8; 4]> = Vec::new();
    let mut since: Vec<usize> = Vec::new();
    let mut generation = 0;
    for index in 0..writes.len() {
        let write = writes[index];
        if write.code >= 300 {
            continue;
        }
        if matches!(write.verb, Verb::Create | Verb::Delete) {
            known.clear();
            since.clear();
        } else if write.generation != 0 && generation != 0 && !write.to_status {
            writes[index].spec_changed = Some(write.generation != generation);
        }
        generation = write.generation;
        let (Version::Sent(version) | Version::Answered(version)) = write.version else {
            since.push(index);
            continue;
        };
        if write.answered() {
            since.push(index);
        }
        // The version moved or it did not; which of several writes moved it cannot be told.
        let effect = match since[..] {
            _ if known.contains(&version) => Effect::Unchanged,
            [_] if !known.is_empty() => Effect::Moved,
            _ => Effect::Unknown,
        };
        for earlier in since.drain(..) {
            let earlier = &mut writes[earlier];
            // An update's own two versions are proof. All else can be revised after a merge.
            let proven = earlier.verb == Verb::Update && earlier.answered();
            let open = earlier.effect == Effect::Unknown || !proven;
            if open
                && effect != Effect::Unknown
                && matches!(earlier.verb, Verb::Update | Verb::Patch)
            {
                earlier.effect = effect;
            }
        }
        if !write.answered() {
            since.push(index);
        }
        if known.len() == OVERTAKERS {
            known.remove(0);
        }
        known.push(version);
    }
}
