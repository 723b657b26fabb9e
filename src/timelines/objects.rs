//! Joins a workload's tracks into one timeline for each object.

use std::mem::take;
use std::sync::Arc;

use compact_str::CompactString;

use super::pieces::{count_each, map_fetched};
use super::text_sort::{Keyed, sort_into_runs};
use super::{Habits, Log, Timeline};
use crate::lists::append;
use crate::passes::{Identity, Pass, Track, controller_stem, prefetch_finished};
use crate::records::{Micros, SECOND};
use crate::report::ObjectRef;

/// Stands for a track while they are sorted, since tracks are large.
pub struct Entry<'a> {
    track: &'a mut Track,
    /// The number of its pod.
    pod: u32,
    /// Whether it belongs to the timeline of the entry before it.
    continues: bool,
}

impl<'a> Entry<'a> {
    pub fn new(track: &'a mut Track, pod: u32) -> Keyed<Self> {
        Self { track, pod, continues: false }.into()
    }

    fn namespace(&self) -> &str {
        &self.track.identity.namespace
    }

    fn name(&self) -> &str {
        &self.track.identity.name
    }

    fn first_start(&self) -> Option<Micros> {
        self.track.passes.first().map(|pass| pass.start)
    }
}

/// One file may name an object more fully than another.
pub fn complete_identities(entries: &mut [Keyed<Entry<'_>>]) {
    let gaps = |identity: &Identity| {
        [&identity.namespace, &identity.controller, &identity.kind].map(|part| part.is_empty())
    };
    sort_into_runs(entries, Entry::name, |namesakes| {
        namesakes.sort_by_key(|entry| gaps(&entry.item.track.identity));
        for at in 1..namesakes.len() {
            let (fuller, [entry, ..]) = namesakes.split_at_mut(at) else { continue };
            let identity = &mut entry.item.track.identity;
            let mut models = fuller.iter().take(64).map(|model| &model.item.track.identity);
            if gaps(identity).contains(&true)
                && !identity.name.is_empty()
                && let Some(model) = models.find(|model| model.fits(identity))
            {
                identity.complete_from(model.clone());
            }
        }
    });
}

/// One timeline for each object, in the order of their names. Empties the tracks.
pub fn timelines(entries: &mut [Keyed<Entry<'_>>], log: &Arc<Log>) -> Vec<Timeline> {
    sort_into_runs(entries, Entry::namespace, |neighbours| {
        sort_into_runs(neighbours, Entry::name, tell_apart);
    });
    // With their number known, each timeline is built where it will stay.
    let mut objects: Vec<_> = entries.chunk_by_mut(|_, later| later.item.continues).collect();
    // Each thread counts references to a placeholder of its own, until the habits are known.
    let build = |no_habits: &mut Arc<Habits>, entries: &mut [Keyed<Entry<'_>>]| {
        let identity = take(&mut entries[0].item.track.identity);
        let mut timeline = Timeline::new(identity, log.clone(), no_habits.clone());
        entries.iter_mut().for_each(|entry| timeline.add(entry.item.track));
        timeline.put_in_order();
        timeline
    };
    // In the order of their names, tracks lie all over memory.
    let fetch = |objects: &[&mut [Keyed<Entry<'_>>]]| {
        prefetch_finished(objects.iter().map(|entries| &*entries[0].item.track))
    };
    map_fetched(&mut objects, fetch, |no_habits, entries| build(no_habits, entries))
}

/// Pods that took turns share a timeline; replicas that worked at the same time do not.
fn tell_apart(namesakes: &mut [Keyed<Entry<'_>>]) {
    if namesakes.len() == 1 {
        return;
    }
    namesakes
        .sort_by_cached_key(|Keyed { item, .. }| (owner(&item.track.identity), item.first_start()));
    let (mut before, mut end) = (None, Micros::MIN);
    for Keyed { item: entry, .. } in namesakes {
        let owner = owner(&entry.track.identity);
        entry.continues = before.is_some_and(|(known, pod)| {
            known == owner
                && (pod == entry.pod || entry.first_start().is_none_or(|start| start >= end))
        });
        let known_end = if entry.continues { end } else { Micros::MIN };
        end = entry.track.passes.last().map_or(known_end, |pass| pass.start - SECOND);
        before = Some((owner, entry.pod));
    }
}

/// Tells apart the objects that share a name.
fn owner(identity: &Identity) -> String {
    let named = [&identity.controller, &identity.kind, &identity.logger]
        .into_iter()
        .find(|part| !part.is_empty());
    named.map_or_else(String::new, |name| controller_stem(name))
}

impl Timeline {
    fn new(identity: Identity, log: Arc<Log>, habits: Arc<Habits>) -> Self {
        let known = |part: CompactString| (!part.is_empty()).then(|| part.into_string());
        let Identity { namespace, name, controller, kind, logger } = identity;
        let object = known(name).map(|name| ObjectRef {
            kind: known(kind),
            namespace: known(namespace),
            name,
        });
        let is_singleton = object.is_none() && !controller.is_empty();
        let controller = match object {
            _ if !controller.is_empty() => controller,
            None => logger,
            Some(_) => logger.rsplit(['.', '/']).next().unwrap_or_default().into(),
        };
        let (passes, quotes, last, extras, proof) = Default::default();
        Self {
            controller: Some(controller).filter(|name| !name.is_empty()),
            object,
            is_singleton,
            log,
            habits,
            passes,
            quotes,
            last,
            extras,
            proof,
        }
    }

    /// Its controller, or its kind where the log names none.
    pub fn family(&self) -> Option<&str> {
        self.controller.as_deref().or_else(|| self.object.as_ref()?.kind.as_deref())
    }

    /// The passes that had begun by `time`. The last is the one that was under way, if any was.
    pub fn begun_by(&self, time: Micros) -> &[Pass] {
        &self.passes[..self.passes.partition_point(|pass| pass.start <= time)]
    }

    /// Leaves the freeing to whoever holds the track: threads that free side by side wait for each other.
    fn add(&mut self, track: &mut Track) {
        if !track.passes.is_empty() {
            self.last = track.last.take();
        }
        append(&mut self.passes, take(&mut track.passes));
        append(&mut self.quotes, take(&mut track.quotes));
        match (&mut self.extras, &mut track.extras) {
            (Some(all), Some(more)) => all.append(more),
            (all @ None, more) => *all = more.take(),
            (_, None) => {}
        }
    }

    fn put_in_order(&mut self) {
        fn sort<T>(list: &mut [T], time: impl Fn(&T) -> Micros) {
            // A stable sort allocates even when there is nothing to do.
            if !list.is_sorted_by_key(&time) {
                list.sort_by_key(time);
            }
        }
        // A pass that crossed the end of a file is in two pieces.
        let is_same = |pass: &Pass, later: &Pass| later.id != 0 && later.id == pass.id;
        let [flaws] = count_each(self.passes.len().saturating_sub(1), |at| {
            let (pass, later) = (&self.passes[at], &self.passes[at + 1]);
            [later.start < pass.start || is_same(pass, later)]
        });
        if flaws > 0 {
            sort(&mut self.passes, |pass| pass.start);
            self.passes.dedup_by(|later, pass| {
                let is_same = is_same(pass, later);
                if is_same {
                    pass.absorb(later);
                }
                is_same
            });
        }
        if let Some(extras) = &mut self.extras {
            sort(&mut extras.failures, |failure| failure.time);
            sort(&mut extras.changes.list, |change| change.time);
        }
        sort(&mut self.quotes, |quote| quote.time);
    }
}
