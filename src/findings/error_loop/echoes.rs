//! Tells an error that is logged twice from two errors.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::{by_key, quoted_error};
use crate::kinds::Kind;
use crate::records::{Micros, SECOND};
use crate::report::Finding;
use crate::timelines::{Log, Timeline};

/// Two lines this close report one error.
const ECHO: Micros = SECOND / 20;
/// Each error without a controller is sought in these, so their number must be bounded.
const MOST_TEXTS: usize = 256;

/// Whether nearly every one of `times`, moved by `shift`, comes with one of `others`.
fn comes_with(times: &[Micros], shift: Micros, others: &[Micros]) -> bool {
    let has_partner = |time: &Micros| {
        others
            .get(others.partition_point(|&other| other < time - ECHO))
            .is_some_and(|&other| other <= time + ECHO)
    };
    5 * times.iter().map(|time| time + shift).filter(has_partner).count() >= 4 * times.len()
}

/// Whether they come together, and not by chance. A much busier loop coincides with anything if
/// the stamps are whole seconds or, unless the error `is_same`, if it has hardly any gaps.
pub fn coincides(times: &[Micros], others: &[Micros], whole_seconds: bool, is_same: bool) -> bool {
    let is_gapless = || [-5 * ECHO, 5 * ECHO].iter().all(|&shift| comes_with(times, shift, others));
    let is_chance =
        || others.len() > 3 * times.len() && (whole_seconds || (!is_same && is_gapless()));
    comes_with(times, 0, others) && !is_chance()
}

/// Drops the loops without an object whose errors are an object's, logged a second time. The same
/// goes for those without a controller, if a controller's error repeats their text.
pub fn drop_echoes(findings: &mut Vec<(Finding, Option<usize>)>, timelines: &[Timeline]) {
    let loops = findings.iter().filter(|(finding, _)| finding.kind == Kind::ErrorLoop);
    let failing: IndexSet<_> = loops.filter_map(|(_, at)| *at).collect();
    let failing = failing.into_iter().map(|at| (at, &timelines[at]));
    let (of_objects, nameless): (Vec<_>, Vec<_>) = failing.partition(|(_, it)| it.object.is_some());
    let logs: HashSet<_> =
        nameless.iter().map(|(_, timeline)| Arc::as_ptr(&timeline.log)).collect();
    let of_objects = of_objects.iter().filter(|(_, it)| logs.contains(&Arc::as_ptr(&it.log)));
    let of_controllers = nameless.iter().filter(|(_, timeline)| timeline.controller.is_some());
    let (of_objects, of_controllers) = (Errors::by_log(of_objects), Errors::by_log(of_controllers));
    let mut echoes = HashSet::default();
    for &(at, timeline) in &nameless {
        let log = Arc::as_ptr(&timeline.log);
        let of_controllers = of_controllers.get(&log).filter(|_| timeline.controller.is_none());
        let mut failures = by_key(timeline.failures(), |failure| Some(failure.key));
        for (key, text) in timeline.quotes.iter().filter_map(quoted_error) {
            let Some(series) = failures.remove(&key) else { continue };
            let times: Vec<_> = series.iter().map(|failure| failure.time).collect();
            let echoes_one_of = |others: &Errors<'_>| {
                let is_same = others.keys.contains(&key);
                coincides(&times, &others.times, timeline.log.whole_seconds, is_same)
            };
            let repeats =
                |others: &&Errors<'_>| others.texts.iter().any(|other| other.contains(text));
            if of_objects.get(&log).is_some_and(echoes_one_of)
                || of_controllers.filter(repeats).is_some_and(echoes_one_of)
            {
                echoes.insert((Some(at), Some(text)));
            }
        }
    }
    findings.retain(|(finding, at)| {
        finding.kind != Kind::ErrorLoop || !echoes.contains(&(*at, finding.error.as_deref()))
    });
}

/// Those of several timelines.
#[derive(Default)]
struct Errors<'t> {
    times: Vec<Micros>,
    keys: HashSet<u32>,
    /// The first few.
    texts: IndexSet<&'t str>,
}

impl<'t> Errors<'t> {
    fn by_log(
        timelines: impl IntoIterator<Item = &'t (usize, &'t Timeline)>,
    ) -> HashMap<*const Log, Self> {
        let mut by_log: HashMap<_, Self> = HashMap::default();
        for (_, timeline) in timelines {
            let Self { times, keys, texts } = by_log.entry(Arc::as_ptr(&timeline.log)).or_default();
            times.extend(timeline.failures().iter().map(|failure| failure.time));
            keys.extend(timeline.failures().iter().map(|failure| failure.key));
            let quoted = timeline.quotes.iter().filter_map(quoted_error).map(|(_, text)| text);
            texts.extend(quoted.take(MOST_TEXTS.saturating_sub(texts.len())));
        }
        by_log.values_mut().for_each(|errors| errors.times.sort_unstable());
        by_log
    }
}
