//! Timelines to findings, with one detector in each file.

mod bad_timestamp;
mod budgets;
mod conflict_loop;
mod draft;
mod error_loop;
mod flapping;
mod hot_loop;
mod id;
mod noop_loop;
mod pod_status;
mod restart;
mod stuck;

use std::ops::Range;

use rayon::prelude::*;

use self::noop_loop::Tolerated;
pub(crate) use self::stuck::is_unfinished;
use crate::kinds::Kind;
use crate::prefetch::prefetch;
use crate::report::{Finding, Severity};
use crate::settings::{Settings, Thresholds};
use crate::timelines::{Run, TIMELINES, Timeline, fetched};

/// The findings of a run, each with the index of its timeline if it has one.
pub(crate) fn detect(run: &Run, settings: &Settings) -> Vec<(Finding, Option<usize>)> {
    let of_timeline = |(at, timeline): (usize, &Timeline)| {
        let limits =
            settings.thresholds_for(timeline.controller.as_deref(), timeline.object.as_ref());
        detect_in(timeline, limits).into_iter().map(move |finding| (finding, Some(at)))
    };
    let of_piece = |(number, piece)| {
        let piece: &[Timeline] = fetched(piece);
        piece.iter().flat_map(|timeline| &timeline.extras).for_each(|extras| prefetch(&**extras));
        (number * TIMELINES..).zip(piece).flat_map(of_timeline)
    };
    let pieces = run.timelines.par_chunks(TIMELINES).enumerate();
    let mut findings: Vec<_> = pieces.flat_map_iter(of_piece).collect();
    error_loop::drop_echoes(&mut findings, &run.timelines);
    let of_processes = restart::detect(run, settings).into_iter().chain(bad_timestamp::detect(run));
    let selected = of_processes.filter(|finding| {
        settings.filter.selects(finding.controller.as_deref(), finding.object.as_ref())
    });
    findings.extend(
        selected
            .chain(budgets::over_ratio(&run.timelines, settings))
            .map(|finding| (finding, None)),
    );
    findings
}

/// One fault is one finding, of the most specific kind.
fn detect_in(timeline: &Timeline, limits: &Thresholds) -> Vec<Finding> {
    let hot = hot_loop::episodes(timeline, limits);
    let mut findings = Vec::new();
    findings.extend(hot_loop::detect(timeline, &hot, limits));
    findings.extend(noop_loop::detect(timeline, &hot, Tolerated::LoneErrors, limits));
    budgets::apply_rate(timeline, limits, &mut findings);
    findings.extend(error_loop::detect(timeline, limits));
    findings.extend(stuck::detect(timeline, limits));
    // Conflicts and flips come with a hot loop, and polling with a flap.
    let is_within_hot = |(start, end)| {
        hot.iter().any(|run| draft::covers(&timeline.passes[run.clone()], start, end))
    };
    let others = conflict_loop::detect(timeline, limits)
        .into_iter()
        .chain(flapping::detect(timeline, limits));
    findings.extend(others.filter(|(_, span)| !is_within_hot(*span)).map(|(finding, _)| finding));
    if findings.iter().any(|finding| finding.kind == Kind::HotLoop) {
        let worst = findings
            .iter()
            .filter(|finding| finding.kind == Kind::HotLoop)
            .map(|finding| finding.severity)
            .max();
        findings
            .retain(|finding| finding.kind != Kind::NoopLoop || Some(finding.severity) >= worst);
    }
    if limits.max_noop_rate.is_none() && timeline.failures().len() > 1 {
        add_fitful_loop(timeline, &hot, limits, &mut findings);
    }
    findings
}

/// In a loop that fails now and then, errors cut the no-ops into pieces and no-ops the errors.
/// Unless a finding as grave has it, the whole takes the place of the no-ops' pieces.
fn add_fitful_loop(
    timeline: &Timeline,
    hot: &[Range<usize>],
    limits: &Thresholds,
    findings: &mut Vec<Finding>,
) {
    let Some(whole) = noop_loop::detect(timeline, hot, Tolerated::AllErrors, limits) else {
        return;
    };
    let is_rival = |other: &Finding| {
        let overlaps = other.start <= whole.end && whole.start <= other.end;
        other.kind == Kind::NoopLoop
            || (overlaps && matches!(other.kind, Kind::ErrorLoop | Kind::ConflictLoop))
    };
    let gravest = findings.iter().filter(|other| is_rival(other)).map(|other| other.severity).max();
    if whole.severity > gravest.unwrap_or(Severity::Info) {
        findings.retain(|other| other.kind != Kind::NoopLoop);
        findings.push(whole);
    }
}
