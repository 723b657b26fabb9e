//! Builds timelines from an audit log alone. A burst of one client's writes to an object and its
//! children stands for a pass; passes that write nothing cannot be seen.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::case::Case;
use super::clock::Windows;
use super::family::{Family, Subject, families, owner_of, rank};
use super::join::is_input;
use super::log::{AuditLog, Effect, ObjectId, Verb, Write, WriterId};
use super::texts::Text;
use super::writers::could_be_controller;
use crate::passes::{CONFLICT_KEY, Failure, Line, Outcome, Pass, Topic, is_due, keep};
use crate::profiles::Marks;
use crate::records::SECOND;
use crate::report::ObjectRef;
use crate::timelines::{Log, Timeline};

/// No kind of loop shows in fewer writes.
const FEWEST_WRITES: usize = 4;
/// Past this many objects, the timelines of quiet ones would take more memory than the index.
const MOST_QUIET_OBJECTS: usize = 10_000;
/// A flap, the slowest loop that does not fail, has its first writes within this time.
const BUSY_SPAN: i64 = 600 * SECOND;

/// A timeline for each client that keeps writing to an object that is not `claimed`.
pub fn timelines(
    log: &AuditLog,
    covered: &[(i64, i64)],
    claimed: &[bool],
    notes: &mut Vec<String>,
) -> Vec<Timeline> {
    let Some((&(start, _), &(_, end))) = covered.first().zip(covered.last()) else {
        return Vec::new();
    };
    let is_large = log.objects.len() > MOST_QUIET_OBJECTS;
    if is_large {
        notes.push("The audit log names very many objects, so only those that come near a loop are listed and counted.".to_owned());
    }
    let objects = subjects(log, claimed, is_large);
    let subjects: Vec<_> =
        objects.iter().map(|object| Subject { controller: "", object }).collect();
    let families = families(log, &subjects);
    let mut is_child = vec![false; log.objects.len()];
    families
        .iter()
        .flat_map(|family| &family.children)
        .for_each(|&child| is_child[child as usize] = true);
    let builder = Builder {
        log,
        covered,
        whole: Arc::new(Log { start, end, ..Log::default() }),
        paths: log.files.iter().map(|file| file.path.as_str().into()).collect(),
    };
    (families.par_iter().zip(objects.par_iter()))
        .filter(|(family, _)| family.members().all(|member| !claimed[member as usize]))
        .flat_map_iter(|(family, object)| {
            builder.timelines(object, family, family.itself.is_some_and(|id| is_child[id as usize]))
        })
        .filter(|timeline| !is_large || may_loop(timeline))
        .collect()
}

fn may_loop(timeline: &Timeline) -> bool {
    let passes = &timeline.passes;
    let idle = passes.iter().filter(|pass| pass.outcome != Outcome::Changed).count();
    let is_fast = |run: &[Pass]| run[run.len() - 1].start - run[0].start < 30 * SECOND;
    idle >= FEWEST_WRITES || !timeline.changes().is_empty() || passes.windows(10).any(is_fast)
}

/// The objects that may be reconciled: those that are written often, and their likely owners.
fn subjects(log: &AuditLog, claimed: &[bool], only_busy: bool) -> IndexSet<ObjectRef> {
    let mut subjects = IndexSet::new();
    let text = |text: Text| (text != Text::EMPTY).then(|| log.texts.get(text).to_owned());
    for writes in log.writes.chunk_by(|a, b| a.object == b.object) {
        let id = writes[0].object;
        let is_busy = |run: &[Write]| {
            !only_busy
                || run[run.len() - 1].time - run[0].time < BUSY_SPAN
                || run.iter().all(|write| write.effect == Effect::Refused)
        };
        if claimed[id as usize] || !writes.windows(FEWEST_WRITES).any(is_busy) {
            continue;
        }
        let (key, owner) = (log.key(id), log.objects[id as usize]);
        let reference = |id: ObjectId| {
            let kind = log.kind_or_plural(id).to_owned();
            Some(ObjectRef {
                kind: Some(kind),
                namespace: text(log.key(id).namespace),
                name: text(log.key(id).name)?,
            })
        };
        subjects.extend(reference(id));
        subjects.extend(match owner_of(log, id) {
            Some(owner) if rank(log, owner) > 0 => reference(owner),
            _ => text(owner.name).map(|name| ObjectRef {
                kind: text(owner.kind),
                namespace: text(key.namespace),
                name,
            }),
        });
    }
    subjects
}

/// What one user does to a family.
#[derive(Default)]
struct Client {
    writers: Vec<WriterId>,
    writes: usize,
    /// Whether it writes status or creates children, as the object's own controller does.
    leads: bool,
}

/// The clients that keep writing, the likeliest controller first.
fn clients<'a>(
    log: &AuditLog,
    family: &Family,
    writes: impl Iterator<Item = &'a Write>,
) -> Vec<Client> {
    let mut by_user: IndexMap<Text, Client, foldhash::fast::RandomState> = IndexMap::default();
    for write in writes {
        let client = by_user.entry(log.writers[write.writer as usize].user).or_default();
        if !client.writers.contains(&write.writer) {
            if !could_be_controller(log, write.writer) {
                continue;
            }
            client.writers.push(write.writer);
        }
        client.writes += 1;
        client.leads |=
            write.to_status || (write.verb == Verb::Create && family.itself != Some(write.object));
    }
    let mut clients: Vec<_> =
        by_user.into_values().filter(|client| client.writes >= FEWEST_WRITES).collect();
    clients.sort_by_key(|client| std::cmp::Reverse((client.leads, client.writes)));
    clients
}

struct Builder<'a> {
    log: &'a AuditLog,
    covered: &'a [(i64, i64)],
    whole: Arc<Log>,
    paths: Vec<Arc<str>>,
}

impl Builder<'_> {
    fn timelines(&self, object: &ObjectRef, family: &Family, is_child: bool) -> Vec<Timeline> {
        let log = self.log;
        // An object's status is its own controller's business, and all else its owner's.
        let counts = |write: &Write| match family.itself == Some(write.object) {
            true => write.to_status || !is_child,
            false => !write.to_status,
        };
        let mut writes = family.writes(log);
        writes.retain(|write| (self.whole.start..=self.whole.end).contains(&write.time));
        let clients = clients(log, family, writes.iter().copied().filter(|write| counts(write)));

        let mut timelines: Vec<Timeline> = Vec::new();
        for Client { writers: own, .. } in &clients {
            // A fight is one fault, and is reported on the side that is likelier to reconcile the object.
            let fights = timelines
                .iter()
                .filter_map(|timeline| timeline.proof.as_ref())
                .flat_map(|proof| &proof.fights);
            if fights
                .flat_map(|fight| &fight.sides)
                .any(|side| side.writer == log.writer_name(own[0]))
            {
                continue;
            }
            let mut timeline = Timeline {
                controller: Some(log.account(own[0]).into()),
                object: Some(object.clone()),
                log: self.whole.clone(),
                ..Timeline::default()
            };
            self.add_passes(&mut timeline, &writes, family, |write| {
                own.contains(&write.writer) && counts(write)
            });
            let windows =
                Windows::exact(timeline.passes.iter().map(|pass| (pass.start, pass.end() + 1000)));
            let case = Case {
                log,
                family,
                windows: &windows,
                own,
                skew: 0,
                covered: self.covered,
                doubts: &[],
                sees_children: true,
                controllers_of: &|_| None,
            };
            case.judge(&mut timeline);
            if let Some(extras) = &mut timeline.extras {
                let whole = self.whole.start..=self.whole.end;
                extras.changes.list.retain(|change| whole.contains(&change.time));
            }
            // Without bodies, only the next update tells what one did, and the last has none.
            if let [.., before, last] = &mut timeline.passes[..]
                && before.is_noop()
                && !last.has(Marks::WROTE | Marks::FAILED | Marks::NEW_INPUT)
            {
                last.outcome = before.outcome;
            }
            if let Some(proof) = &mut timeline.proof {
                proof.stands_alone = true;
                // The client's own edits are new input, unless they are turns in a fight.
                if proof.fights.iter().any(|fight| !fight.fields.is_empty()) {
                    timeline.passes.iter_mut().for_each(|pass| pass.marks -= Marks::NEW_INPUT);
                }
            }
            timelines.push(timeline);
        }
        timelines
    }

    fn add_passes(
        &self,
        timeline: &mut Timeline,
        writes: &[&Write],
        family: &Family,
        is_own: impl Fn(&Write) -> bool,
    ) {
        let log = self.log;
        let mut made: SmallVec<(ObjectId, bool), 8> = SmallVec::new();
        let mut advanced = false;
        timeline.passes.reserve_exact(writes.iter().filter(|write| is_own(write)).count());
        for &write in writes {
            let to_itself = family.itself == Some(write.object);
            let own = is_own(write);
            // Children that come, go and become ready are a rollout.
            advanced |= !to_itself
                && write.effect.may_have_moved()
                && (write.to_status || matches!(write.verb, Verb::Create | Verb::Delete));
            if !own {
                continue;
            }
            let request = (write.object, write.to_status);
            let mut line =
                Pass { start: write.time, line: write.line, lines: 1, ..Pass::default() };
            line.marks.set(Marks::ADVANCED, std::mem::take(&mut advanced));
            let is_edit =
                to_itself && is_input(log, write) == Some(true) && !log.changes_only_times(write);
            line.marks.set(Marks::NEW_INPUT, is_edit);
            if write.effect == Effect::Refused {
                line.marks |=
                    if write.code == 409 { Marks::FAILED | Marks::CONFLICT } else { Marks::FAILED };
                self.add_failure(timeline, write, line.marks);
            }
            let open = timeline.passes.last_mut().filter(|pass| {
                write.time - pass.end() < SECOND && !made.contains(&request) && made.len() < 64
            });
            if let Some(pass) = open {
                pass.absorb(&line);
            } else {
                made.clear();
                timeline.passes.push(line);
                let count = timeline.passes.len() as u32;
                if is_due(count, 3) {
                    self.quote(timeline, write, Topic::Pass, count);
                }
            }
            made.push(request);
            if let Some(pass) = timeline.passes.last_mut().filter(|pass| pass.has(Marks::FAILED)) {
                pass.outcome = Outcome::Error;
            }
        }
        timeline.passes.shrink_to_fit();
    }

    fn add_failure(&self, timeline: &mut Timeline, write: &Write, marks: Marks) {
        let log = self.log;
        let summary = || {
            format!(
                "{} of {} refused with status {}",
                write.verb.name(),
                log.plural(write.object),
                write.code
            )
        };
        let key = match write.code {
            409 => CONFLICT_KEY,
            code => xxh3_64(log.plural(write.object).as_bytes()) as u32 ^ u32::from(code),
        };
        let failures = &mut timeline.extras.get_or_insert_default().failures;
        failures.push(Failure {
            time: write.time,
            key,
            progress: 0,
            marks,
            template: 0,
            nature: Default::default(),
        });
        let count = failures.len() as u32;
        if is_due(count, 3) {
            self.quote(timeline, write, Topic::Failure(key, summary().into()), 2 * count);
        }
    }

    /// An event may hold a Secret, so it is summed up and never quoted.
    fn quote(&self, timeline: &mut Timeline, write: &Write, topic: Topic, weight: u32) {
        let log = self.log;
        let (request, writer) = (
            write.verb.of(&log.describe(write.object), write.to_status),
            log.writer_name(write.writer),
        );
        let text = format!(
            "{request} by {writer}, {}: {} {}",
            write.effect.words(),
            write.code,
            log.refusal(write)
        );
        let source = &self.paths[usize::from(write.file)];
        let line = Line {
            source,
            number: write.line.into(),
            time: write.time,
            raw: text.trim_end().as_bytes(),
        };
        keep(&mut timeline.quotes, line.quote(topic, weight));
    }
}
