//! Keeps the counts of the passes that are forgotten.

use std::collections::{BTreeMap, HashMap};

use crate::report::{ObjectRef, ObjectSummary, Report};
use crate::settings::Settings;
use crate::timelines::Forgotten;

/// Objects that are forgotten altogether stay in the report's list, up to this many.
const MOST_GONE: usize = 10_000;

/// Workload, object and controller, in the order of a report.
type Key = (Option<String>, Option<ObjectRef>, Option<String>);

#[derive(Default)]
pub(super) struct Totals {
    listed: BTreeMap<Key, Share>,
    /// The passes of objects that are no longer listed, and their number.
    unlisted: (Counts, i64),
    /// For each workload, what the budget of a controller's no-op share needs.
    pub by_workload: HashMap<Option<String>, Forgotten>,
}

/// Passes, no-ops and errors. Signed, since a pass may be judged anew once its neighbours are gone.
type Counts = [i64; 3];

#[derive(Default)]
struct Share {
    counts: Counts,
    /// How many entries of a report it stands for; replicas have one each.
    entries: i64,
    period_s: Option<f64>,
}

impl Totals {
    /// Notes what the objects lost when passes were forgotten.
    pub(super) fn enter(
        &mut self,
        before: Vec<ObjectSummary>,
        after: Vec<ObjectSummary>,
        settings: &Settings,
    ) {
        let after = shares(after);
        for (key, mut lost) in shares(before) {
            add(
                &mut lost.counts,
                after.get(&key).map_or([0; 3], |rest| rest.counts.map(|count| -count)),
            );
            if lost.counts != [0; 3] {
                self.enter_for_budget(&key, lost.counts, settings);
                add(&mut lost.counts, self.listed.get(&key).map_or([0; 3], |known| known.counts));
                self.listed.insert(key, lost);
            }
        }
        let mut gone = 0;
        self.listed.retain(|key, share| {
            let is_held = after.contains_key(key);
            gone += usize::from(!is_held);
            if !is_held && gone > MOST_GONE {
                add(&mut self.unlisted.0, share.counts);
                self.unlisted.1 += share.entries;
            }
            is_held || gone <= MOST_GONE
        });
    }

    fn enter_for_budget(
        &mut self,
        (workload, object, controller): &Key,
        [passes, noops, _]: Counts,
        settings: &Settings,
    ) {
        if let Some(budget) =
            settings.thresholds_for(controller.as_deref(), object.as_ref()).max_noop_ratio
        {
            let family = controller.clone().or_else(|| object.as_ref()?.kind.clone());
            let counts = self
                .by_workload
                .entry(workload.clone())
                .or_default()
                .entry((family, budget.to_bits()))
                .or_default();
            *counts = (counts.0 + passes as isize, counts.1 + noops as isize);
        }
    }

    /// Adds what is forgotten to a report on the passes that are still held.
    pub(super) fn complete(&self, report: &mut Report) {
        let mut left: BTreeMap<_, _> = self.listed.iter().collect();
        for object in &mut report.objects {
            if let Some(share) = left.remove(&key_of(object)) {
                raise([&mut object.reconciles, &mut object.noop, &mut object.errors], share.counts);
            }
        }
        if !left.is_empty() {
            report.objects.extend(left.into_iter().map(|(key, share)| {
                let (workload, object, controller) = key.clone();
                let [reconciles, noop, errors] = share.counts.map(|count| count.max(0) as u64);
                ObjectSummary {
                    controller,
                    object,
                    run: None,
                    workload,
                    reconciles,
                    noop,
                    errors,
                    period_s: share.period_s,
                }
            }));
            report.objects.sort_by_cached_key(|entry| {
                (
                    entry.workload.clone(),
                    entry.object.clone().map(|object| (object.namespace, object.name)),
                )
            });
        }
        let (mut counts, unlisted) = self.unlisted;
        self.listed.values().for_each(|share| add(&mut counts, share.counts));
        let summary = &mut report.summary;
        raise([&mut summary.reconciles, &mut summary.noop, &mut summary.errors], counts);
        summary.objects = report.objects.len() as u64 + unlisted as u64;
        if counts[0] > 0 {
            report.notes.push(format!("The oldest {} passes were forgotten to keep memory flat. Counts and findings include them; periods and rates are those of the rest.", counts[0]));
        }
        if unlisted > 0 {
            report.notes.push(format!("{unlisted} objects that had long been idle are counted but not listed; one that came back counts twice."));
        }
    }
}

fn key_of(object: &ObjectSummary) -> Key {
    (object.workload.clone(), object.object.clone(), object.controller.clone())
}

fn shares(objects: Vec<ObjectSummary>) -> BTreeMap<Key, Share> {
    let mut shares = BTreeMap::<_, Share>::new();
    for object in objects {
        let share = shares.entry((object.workload, object.object, object.controller)).or_default();
        add(
            &mut share.counts,
            [object.reconciles, object.noop, object.errors].map(|count| count as i64),
        );
        (share.entries, share.period_s) = (share.entries + 1, object.period_s);
    }
    shares
}

fn add(counts: &mut Counts, more: Counts) {
    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
}

fn raise(counts: [&mut u64; 3], by: Counts) {
    counts.into_iter().zip(by).for_each(|(count, by)| *count = count.saturating_add_signed(by));
}
