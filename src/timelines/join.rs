//! Joins the sources of one run into workloads, containers and timelines.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::objects::{self, Entry};
use super::{Log, Timeline, outcomes, without_generated_suffix};
use crate::audit::AuditLog;
use crate::lists::concatenate;
use crate::passes::{Content, PodFile, Process, Reading, Track};
use crate::records::sink::Stream;
use crate::report::{Skipped, Source};
use crate::sources::{Life, Origin, workload_name};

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

type Workloads = IndexMap<WorkloadKey, Vec<Part>, foldhash::fast::RandomState>;

/// What one file holds of one container.
struct Part {
    place: Stream,
    life: Life,
    process: Process,
    tracks: Vec<Track>,
    zap_json: bool,
}

impl Run {
    pub fn of(mut readings: Vec<Reading>) -> Self {
        readings.sort_by(|a, b| (&a.origin, &a.source.path).cmp(&(&b.origin, &b.source.path)));
        let mut run = Self::default();
        run.sources.reserve(readings.len());
        let mut workloads = Workloads::default();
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
        let (containers, timelines): (Vec<_>, Vec<_>) =
            workloads.into_par_iter().map(|(key, parts)| join(&key, parts)).unzip();
        Self { containers: concatenate(containers), timelines: concatenate(timelines), ..run }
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
        let zap_json = source.format.as_deref() == Some("zap-json");
        let part = Part { place, life: origin.life, process, tracks, zap_json };
        workloads.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(part);
    }
}

fn join(key: &WorkloadKey, mut parts: Vec<Part>) -> (Vec<Container>, Vec<Timeline>) {
    let mut pods: IndexSet<&str, foldhash::fast::RandomState> = IndexSet::default();
    let zap_json = parts.iter().any(|part| part.zap_json);
    let mut tracks: Vec<_> = (parts.iter_mut())
        .map(|part| (pods.insert_full(&part.place.pod).0, std::mem::take(&mut part.tracks)))
        .collect();
    let containers = by_container(parts);
    let log = Arc::new(log_of(key, &containers, zap_json));

    let has_several_files = tracks.len() > 1;
    let mut entries = Vec::with_capacity(tracks.iter().map(|(_, tracks)| tracks.len()).sum());
    for (pod, tracks) in &mut tracks {
        entries.extend(tracks.iter_mut().map(|track| Entry::new(track, *pod as u32)));
    }
    if has_several_files {
        objects::complete_identities(&mut entries);
    }
    let mut timelines = objects::timelines(&mut entries, &log);
    drop(entries);
    rayon::join(|| outcomes::judge_all(&mut timelines), || drop(tracks));
    let container = |(place, files)| Container { place, log: log.clone(), files };
    (containers.into_iter().map(container).collect(), timelines)
}

type Files = Vec<(Life, Process)>;

fn by_container(mut parts: Vec<Part>) -> Vec<(Stream, Files)> {
    parts.sort_by(|a, b| a.place.cmp(&b.place));
    let mut containers: Vec<(Stream, Files)> = Vec::with_capacity(1);
    for Part { place, life, process, .. } in parts {
        match containers.last_mut().filter(|(known, _)| *known == place) {
            Some((_, files)) => files.push((life, process)),
            None => containers.push((place, vec![(life, process)])),
        }
    }
    containers
}

fn log_of(
    (namespace, name, container, _): &WorkloadKey,
    containers: &[(Stream, Files)],
    zap_json: bool,
) -> Log {
    let files = || containers.iter().map(|(_, files)| files);
    let processes = || files().flatten().map(|(_, process)| process);
    let stretches = || processes().flat_map(|process| &process.stretches);
    let lives: Vec<_> = files().flat_map(|files| super::lives(files)).collect();
    let mut process_ends: Vec<_> = lives.iter().map(|life| life.end).collect();
    process_ends.sort_unstable();
    Log {
        workload: workload_name([namespace, name, container]),
        start: stretches().map(|stretch| stretch.start).min().unwrap_or(0),
        end: stretches().map(|stretch| stretch.end).max().unwrap_or(0),
        process_ends,
        last_start: lives.iter().map(|life| life.start).max().unwrap_or(0),
        whole_seconds: processes().map(|p| 2 * p.whole_second_records).sum::<u64>()
            > processes().map(|p| p.records).sum(),
        zap_json,
        forgotten: Default::default(),
    }
}
