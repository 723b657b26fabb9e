//! Says what an audit log could not prove, and what it shows that is no finding.

use chrono::{DateTime, SecondsFormat};

use super::activity::{Activity, Proof, Role};
use super::clock::LARGEST_SKEW;
use super::log::{AuditLog, Effect, Verb};
use crate::records::SECOND;
use crate::records::time::seconds;
use crate::report::{first_of, span};
use crate::timelines::Timeline;

const NAMED_OBJECTS: usize = 3;
/// Fewer writes than this are not worth a note.
const NOTEWORTHY: usize = 10;

/// How much of one timeline an audit log covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    NotTheObject,
    Mismatch,
    Passes { covered: usize, skew: i64 },
}

fn stamp(time: i64) -> String {
    DateTime::from_timestamp_micros(time)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Secs, true)
}

fn length(time: i64) -> String {
    span(seconds(time))
}

fn some_of(names: &[String]) -> String {
    first_of(names.iter(), NAMED_OBJECTS)
}

pub fn on_coverage(
    spans: &[(i64, i64)],
    timelines: &[&mut Timeline],
    coverage: &[Coverage],
    notes: &mut Vec<String>,
) {
    let start = timelines.iter().map(|timeline| timeline.log.start).min();
    let (Some(start), Some(end)) = (start, timelines.iter().map(|timeline| timeline.log.end).max())
    else {
        return;
    };
    let Some((&(from, _), &(_, to))) = spans.first().zip(spans.last()) else { return };
    let (mut passes, mut covered, mut skew) = (0, 0, 0_i64);
    for (timeline, coverage) in timelines.iter().zip(coverage) {
        if let Coverage::Passes { covered: count, skew: own_skew } = *coverage {
            (passes, covered) = (passes + timeline.passes.len(), covered + count);
            skew = std::cmp::max_by_key(skew, own_skew, |skew| skew.abs());
        }
    }
    let ran = format!("runs from {} to {}", stamp(from), stamp(to));
    if covered == 0 && (passes > 0 || to < start || end < from) {
        notes.push(format!(
            "The audit log does not cover the log's time: it {ran} and the log from {} to {}. It proves nothing, and the log's own verdict stands. \
             Clocks may differ by up to {}, and times without a zone are read as UTC.",
            stamp(start), stamp(end), length(LARGEST_SKEW)
        ));
        return;
    }
    if 20 * (passes - covered) > passes {
        notes.push(format!(
            "The audit log {ran} and does not cover {} of {passes} passes; for those the log's own verdict stands.",
            passes - covered
        ));
    }
    let objects = |wanted| {
        let found = timelines
            .iter()
            .zip(coverage)
            .filter(|(timeline, coverage)| **coverage == wanted && !timeline.passes.is_empty());
        found
            .filter_map(|(timeline, _)| Some(timeline.object.as_ref()?.to_string()))
            .collect::<Vec<_>>()
    };
    if let names @ [_, ..] = &objects(Coverage::NotTheObject)[..] {
        notes.push(format!(
            "The audit log does not cover {}: it holds no write to such an object or its children, so it proves nothing there and the log's own verdict stands.",
            some_of(names)
        ));
    }
    if let names @ [_, ..] = &objects(Coverage::Mismatch)[..] {
        notes.push(format!(
            "The audit log's writes to {} do not line up with their passes, so it proves nothing there and the log's own verdict stands. Is it of the same run?",
            some_of(names)
        ));
    }
    if skew.abs() >= SECOND / 2 {
        let side = if skew > 0 { "ahead of" } else { "behind" };
        notes.push(format!("The API server's clock is about {} {side} the controller's; this skew was allowed for.", length(skew.abs())));
    }
}

pub fn on_writes(log: &AuditLog, timelines: &[Timeline], notes: &mut Vec<String>) {
    if log.writes.is_empty() {
        notes.push("The audit log holds no writes other than leases, events and dry runs, which are no loops.".to_owned());
    }
    let proofs: Vec<_> =
        timelines.iter().filter_map(|timeline| timeline.proof.as_deref()).collect();
    notes.extend([on_levels, on_waste, on_timestamps].iter().filter_map(|note| note(&proofs)));
}

fn activities<'a>(proofs: &[&'a Proof]) -> impl Iterator<Item = &'a Activity> {
    proofs.iter().flat_map(|proof| &proof.activities)
}

fn on_levels(proofs: &[&Proof]) -> Option<String> {
    let mut unseen: Vec<_> = activities(proofs)
        .filter(|a| {
            !a.has_bodies
                && matches!(a.verb, Verb::Update | Verb::Patch)
                && a.effect != Effect::Refused
        })
        .filter_map(|activity| activity.object.split(' ').next().map(str::to_owned))
        .collect();
    unseen.sort_unstable();
    unseen.dedup();
    (!unseen.is_empty()).then(|| {
        format!(
            "The audit log has {} at Metadata or Request level, which shows who wrote when, and whether an update changed anything. \
             Level RequestResponse would add that for patches too, with the fields that changed and the values that each writer sets.",
            some_of(&unseen)
        )
    })
}

fn on_waste(proofs: &[&Proof]) -> Option<String> {
    let wasted: usize = proofs.iter().map(|proof| proof.wasted.len()).sum();
    let covered = proofs.iter().map(|proof| proof.covered.1 - proof.covered.0).max().unwrap_or(0);
    let rate = wasted as f64 * (60 * SECOND) as f64 / covered.max(SECOND) as f64;
    (wasted >= NOTEWORTHY).then(|| {
        format!(
            "The audit log shows {wasted} writes by controllers that changed nothing: {rate:.1} \
             requests a minute."
        )
    })
}

/// These passes do move a resourceVersion, so they are no no-ops, and too slow for a hot loop.
fn on_timestamps(proofs: &[&Proof]) -> Option<String> {
    let stamping: Vec<_> = activities(proofs)
        .filter(|a| {
            a.own
                && a.role != Role::Owner
                && a.effect == Effect::Moved
                && a.times.len() >= NOTEWORTHY
        })
        .filter(|a| !a.fields.is_empty() && a.fields.iter().all(|field| field.is_time))
        .filter_map(|a| {
            let gap = (a.times.last()? - a.times[0]) / (a.times.len() - 1) as i64;
            let text = || format!("{} of {} every {}", a.fields[0].path, a.object, length(gap));
            (2 * SECOND..50 * SECOND).contains(&gap).then(text)
        })
        .collect();
    (!stamping.is_empty()).then(|| {
        format!(
            "Some writes change nothing but a timestamp, and wake every watcher all the same: {}.",
            some_of(&stamping)
        )
    })
}
