//! Joins the sources of one run into workloads, containers and timelines.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::{Habits, Log, Timeline, outcomes, without_generated_suffix};
use crate::audit::AuditLog;
use crate::passes::{Content, Identity, PodFile, Process, Reading, Track, controller_stem};
use crate::records::sink::Stream;
use crate::records::{Micros, SECOND};
use crate::report::{ObjectRef, Skipped, Source};
use crate::sources::{Life, Origin};

/// Everything that was read of one cluster or CI run.
#[derive(Default)]
pub struct Run {
    pub timelines: Vec<Timeline>,
    pub containers: Vec<Container>,
    /// Each with its path.
    pub pod_files: Vec<(String, PodFile)>,
    pub audit_logs: Vec<Arc<AuditLog>>,
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
}

/// The logs of one container.
pub struct Container {
    /// Empty where it is not known.
    pub place: Stream,
    pub log: Arc<Log>,
    pub files: Vec<(Life, Process)>,
}

/// Namespace, name, container, and the family of files where the pod is not known.
type WorkloadKey = (String, String, String, String);

type Workloads = IndexMap<WorkloadKey, Workload>;

#[derive(Default)]
struct Workload {
    containers: BTreeMap<Stream, Vec<(Life, Process)>>,
    /// Each with the number of its pod.
    tracks: Vec<(usize, Track)>,
    pods: IndexSet<String>,
    zap_json: bool,
}

impl Run {
    pub fn of(mut readings: Vec<Reading>) -> Self {
        readings.sort_by(|a, b| (&a.origin, &a.source.path).cmp(&(&b.origin, &b.source.path)));
        let mut run = Self::default();
        let mut workloads: Workloads = Workloads::default();
        for Reading { origin, source, content } in readings {
            match content {
                Content::Skipped(reason) => {
                    run.skipped.push(Skipped { path: source.path, reason: reason.into() });
                    continue;
                }
                Content::Log { streams, tracks } => {
                    add_log(&mut workloads, &origin, &source, streams, tracks)
                }
                Content::Pods(file) => run.pod_files.push((source.path.clone(), file)),
                Content::Audit(log) => run.audit_logs.push(log),
                Content::Nothing => {}
            }
            run.sources.push(source);
        }
        let joined: Vec<_> =
            workloads.into_par_iter().map(|(key, workload)| workload.join(&key)).collect();
        for (containers, timelines) in joined {
            run.containers.extend(containers);
            if run.timelines.is_empty() {
                run.timelines = timelines;
            } else {
                run.timelines.extend(timelines);
            }
        }
        run
    }
}

fn add_log(
    workloads: &mut Workloads,
    origin: &Origin,
    source: &Source,
    streams: Vec<(Stream, Process)>,
    tracks: Vec<Track>,
) {
    let mut by_stream: Vec<Vec<Track>> = streams.iter().map(|_| Vec::new()).collect();
    match &mut by_stream[..] {
        [only] => *only = tracks,
        _ => tracks.into_iter().for_each(|track| by_stream[track.stream as usize].push(track)),
    }
    for ((stream, process), tracks) in streams.into_iter().zip(by_stream) {
        if process.records + process.bad_times == 0 {
            continue;
        }
        let either = |own: String, path: &Option<String>| {
            if own.is_empty() { path.clone().unwrap_or_default() } else { own }
        };
        let place = Stream {
            namespace: either(stream.namespace, &origin.namespace),
            pod: either(stream.pod, &origin.pod),
            container: either(stream.container, &origin.container),
        };
        let family = if place.pod.is_empty() { origin.family.clone() } else { String::new() };
        let key = (
            place.namespace.clone(),
            without_generated_suffix(&place.pod).to_owned(),
            place.container.clone(),
            family,
        );
        let workload = workloads.entry(key).or_default();
        let (pod, _) = workload.pods.insert_full(place.pod.clone());
        workload.zap_json |= source.format.as_deref() == Some("zap-json");
        workload.tracks.extend(tracks.into_iter().map(|track| (pod, track)));
        workload.containers.entry(place).or_default().push((origin.life, process));
    }
}

impl Workload {
    fn join(
        self,
        (namespace, name, container, _): &WorkloadKey,
    ) -> (Vec<Container>, Vec<Timeline>) {
        let processes = || self.containers.values().flatten().map(|(_, process)| process);
        let stretches = || processes().flat_map(|process| &process.stretches);
        let parts: Vec<_> = [namespace, name, container]
            .into_iter()
            .filter(|part| !part.is_empty())
            .map(String::as_str)
            .collect();
        let mut process_ends: Vec<_> = self
            .containers
            .values()
            .flat_map(|files| super::lives(files))
            .map(|life| life.end)
            .collect();
        process_ends.sort_unstable();
        let log = Arc::new(Log {
            workload: (!parts.is_empty()).then(|| parts.join("/")),
            start: stretches().map(|stretch| stretch.start).min().unwrap_or(0),
            end: stretches().map(|stretch| stretch.end).max().unwrap_or(0),
            process_ends,
            whole_seconds: processes().map(|p| 2 * p.whole_second_records).sum::<u64>()
                > processes().map(|p| p.records).sum(),
            zap_json: self.zap_json,
            forgotten: Default::default(),
        });
        let mut tracks = self.tracks;
        if processes().nth(1).is_some() {
            complete_identities(&mut tracks);
        }
        let mut timelines = timelines(tracks, &log);
        judge(&mut timelines);
        let containers = self.containers.into_iter().map(|(place, files)| Container {
            place,
            log: log.clone(),
            files,
        });
        (containers.collect(), timelines)
    }
}

/// One file may name an object more fully than another.
fn complete_identities(tracks: &mut [(usize, Track)]) {
    let gaps = |identity: &Identity| {
        [&identity.namespace, &identity.controller, &identity.kind].map(|part| part.is_empty())
    };
    tracks.sort_by(|(_, a), (_, b)| {
        (&a.identity.name, gaps(&a.identity)).cmp(&(&b.identity.name, gaps(&b.identity)))
    });
    for namesakes in tracks.chunk_by_mut(|(_, a), (_, b)| a.identity.name == b.identity.name) {
        for at in 1..namesakes.len() {
            let (fuller, [(_, track), ..]) = namesakes.split_at_mut(at) else { continue };
            let identity = &mut track.identity;
            if gaps(identity).contains(&true)
                && !identity.name.is_empty()
                && let Some((_, model)) =
                    fuller.iter().take(64).find(|(_, model)| model.identity.fits(identity))
            {
                identity.complete_from(model.identity.clone());
            }
        }
    }
}

/// One timeline for each object, in the order of their names. Pods that took turns share it;
/// replicas that worked at the same time do not.
fn timelines(mut tracks: Vec<(usize, Track)>, log: &Arc<Log>) -> Vec<Timeline> {
    tracks.par_sort_by(|(_, a), (_, b)| {
        (&a.identity.namespace, &a.identity.name).cmp(&(&b.identity.namespace, &b.identity.name))
    });
    let is_namesake = |a: &Identity, b: &Identity| a.name == b.name && a.namespace == b.namespace;
    let habits = Arc::<Habits>::default();
    let namesakes = tracks.par_chunk_by_mut(|(_, a), (_, b)| is_namesake(&a.identity, &b.identity));
    namesakes
        .flat_map_iter(|namesakes| {
            if namesakes.len() > 1 {
                namesakes.sort_by_cached_key(|(_, track)| {
                    (owner(&track.identity), track.passes.first().map(|pass| pass.start))
                });
            }
            let mut joined: smallvec::SmallVec<[Timeline; 1]> = smallvec::SmallVec::new();
            let mut open = None;
            let is_alone = namesakes.len() == 1;
            for (pod, track) in namesakes {
                let track = std::mem::take(track);
                let key = if is_alone { String::new() } else { owner(&track.identity) };
                let continues = open.as_ref().zip(joined.last()).is_some_and(
                    |((known, known_pod), timeline): (&(String, usize), &Timeline)| {
                        let end =
                            timeline.passes.last().map_or(Micros::MIN, |pass| pass.start - SECOND);
                        *known == key
                            && (known_pod == pod
                                || track.passes.first().is_none_or(|pass| pass.start >= end))
                    },
                );
                if !continues {
                    joined.push(Timeline::new(&track.identity, log.clone(), habits.clone()));
                }
                joined
                    .last_mut()
                    .into_iter()
                    .zip([track])
                    .for_each(|(timeline, track)| timeline.add(track));
                open = Some((key, *pod));
            }
            joined.iter_mut().for_each(Timeline::put_in_order);
            joined
        })
        .collect()
}

/// Tells apart the objects that share a name.
fn owner(identity: &Identity) -> String {
    let named = [&identity.controller, &identity.kind, &identity.logger]
        .into_iter()
        .find(|part| !part.is_empty());
    named.map_or_else(String::new, |name| controller_stem(name))
}

fn judge(timelines: &mut [Timeline]) {
    let mut controllers: IndexMap<_, Vec<usize>, foldhash::fast::RandomState> = IndexMap::default();
    for (at, timeline) in timelines.iter().enumerate() {
        controllers.entry(timeline.family()).or_default().push(at);
    }
    let groups: Vec<_> = controllers.into_values().collect();
    let habits: Vec<_> = groups
        .par_iter()
        .map(|group| Arc::new(Habits::of(group.iter().map(|&at| &timelines[at]))))
        .collect();
    for (group, habits) in groups.iter().zip(habits) {
        group.iter().for_each(|&at| timelines[at].habits = habits.clone());
    }
    timelines.par_iter_mut().for_each(outcomes::judge);
}

impl Timeline {
    fn new(identity: &Identity, log: Arc<Log>, habits: Arc<Habits>) -> Self {
        let known = |part: &str| (!part.is_empty()).then(|| part.to_owned());
        let logger = || match identity.name.is_empty() {
            true => known(&identity.logger),
            false => known(identity.logger.rsplit(['.', '/']).next()?),
        };
        let object = known(&identity.name).map(|name| ObjectRef {
            kind: known(&identity.kind),
            namespace: known(&identity.namespace),
            name,
        });
        let controller = known(&identity.controller).or_else(logger);
        let (passes, failures, changes, quotes, clues, story) = Default::default();
        let is_singleton = object.is_none() && !identity.controller.is_empty();
        Self {
            controller,
            object,
            is_singleton,
            log,
            habits,
            passes,
            failures,
            changes,
            quotes,
            last: None,
            clues,
            story,
            proof: None,
        }
    }

    /// Its controller, or its kind where the log names none.
    pub fn family(&self) -> Option<&str> {
        self.controller.as_deref().or_else(|| self.object.as_ref()?.kind.as_deref())
    }

    fn add(&mut self, track: Track) {
        fn join<T>(list: &mut Vec<T>, more: Vec<T>) {
            if list.is_empty() { *list = more } else { list.extend(more) }
        }
        if !track.passes.is_empty() {
            self.last = track.last;
        }
        join(&mut self.passes, track.passes);
        join(&mut self.quotes, track.quotes);
        if let Some(extras) = track.extras {
            join(&mut self.failures, extras.failures);
            join(&mut self.changes, extras.changes.list);
            join(&mut self.clues, extras.clues);
            join(&mut self.story, extras.story);
        }
    }

    fn put_in_order(&mut self) {
        fn sort<T>(list: &mut [T], time: impl Fn(&T) -> Micros) {
            // A stable sort allocates even when there is nothing to do.
            if !list.is_sorted_by_key(&time) {
                list.sort_by_key(time);
            }
        }
        sort(&mut self.passes, |pass| pass.start);
        // A pass that crossed the end of a file is in two pieces.
        self.passes.dedup_by(|later, pass| {
            let is_same = later.id != 0 && later.id == pass.id;
            if is_same {
                pass.absorb(later);
            }
            is_same
        });
        sort(&mut self.failures, |failure| failure.time);
        sort(&mut self.changes, |change| change.time);
        sort(&mut self.quotes, |quote| quote.time);
    }
}
