//! Tells an error that is logged twice from two errors.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::{by_key, quoted_error};
use crate::kinds::Kind;
use crate::records::{Micros, SECOND};
use crate::report::Finding;
use crate::timelines::Timeline;

/// Two lines this close report one error.
const ECHO: Micros = SECOND / 20;

/// Whether nearly every one of `times` comes with one of `others`.
pub fn coincides(times: &[Micros], others: &[Micros], whole_seconds: bool) -> bool {
    let fits = |shift: Micros| {
        let has_partner = |time: &Micros| {
            others
                .get(others.partition_point(|&other| other < time - ECHO))
                .is_some_and(|&other| other <= time + ECHO)
        };
        5 * times.iter().map(|time| time + shift).filter(has_partner).count() >= 4 * times.len()
    };
    // A much busier loop coincides with anything, if its stamps are coarse or its errors close.
    let is_chance =
        || others.len() > 3 * times.len() && (whole_seconds || (fits(-5 * ECHO) && fits(5 * ECHO)));
    fits(0) && !is_chance()
}

/// Drops the loops without an object whose errors are an object's, logged a second time. The same
/// goes for those without a controller, whose errors are a controller's.
pub fn drop_echoes(findings: &mut Vec<(Finding, Option<usize>)>, timelines: &[Timeline]) {
    let loops = findings.iter().filter(|(finding, _)| finding.kind == Kind::ErrorLoop);
    let failing: IndexSet<_> = loops.filter_map(|(_, at)| *at).collect();
    let with_object = |timeline: &Timeline| timeline.object.is_some();
    // Timers that start with the process share their whole seconds.
    let with_controller = |timeline: &Timeline| {
        timeline.object.is_some() || timeline.controller.is_some() || timeline.log.whole_seconds
    };
    let echoes: HashSet<_> = [with_object, with_controller]
        .into_iter()
        .flat_map(|is_named| echoes(&failing, timelines, is_named))
        .collect();
    findings.retain(|(finding, at)| {
        finding.kind != Kind::ErrorLoop || !echoes.contains(&(*at, finding.error.as_deref()))
    });
}

/// The errors of the `failing` timelines that come with those of better named ones, each after its timeline.
fn echoes<'t>(
    failing: &IndexSet<usize>,
    timelines: &'t [Timeline],
    is_named: fn(&Timeline) -> bool,
) -> Vec<(Option<usize>, Option<&'t str>)> {
    let (named, nameless): (Vec<_>, Vec<_>) =
        failing.iter().partition(|&&at| is_named(&timelines[at]));
    let logs: HashSet<_> =
        nameless.iter().map(|&at: &usize| Arc::as_ptr(&timelines[at].log)).collect();
    let mut of_named: HashMap<_, Vec<Micros>> = HashMap::default();
    for timeline in named.into_iter().map(|at| &timelines[at]) {
        if let Some(&log) = logs.get(&Arc::as_ptr(&timeline.log)) {
            of_named
                .entry(log)
                .or_default()
                .extend(timeline.failures().iter().map(|failure| failure.time));
        }
    }
    of_named.values_mut().for_each(|times| times.sort_unstable());
    let mut echoes = Vec::new();
    for at in nameless {
        let timeline = &timelines[at];
        let Some(others) = of_named.get(&Arc::as_ptr(&timeline.log)) else { continue };
        let mut failures = by_key(timeline.failures(), |failure| Some(failure.key));
        for (key, text) in timeline.quotes.iter().filter_map(quoted_error) {
            let Some(series) = failures.remove(&key) else { continue };
            let times: Vec<_> = series.iter().map(|failure| failure.time).collect();
            if coincides(&times, others, timeline.log.whole_seconds) {
                echoes.push((Some(at), Some(text)));
            }
        }
    }
    echoes
}
