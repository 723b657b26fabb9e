//! `error-loop`: the same error again and again.

mod describe;
mod echoes;
mod episode;
mod series;

use foldhash::HashMap;
use indexmap::IndexSet;

pub use self::echoes::drop_echoes;
use self::episode::{Ending, Episode};
use super::draft::{among, micros, severity};
use crate::passes::{Outcome, Quote, Topic};
use crate::report::Finding;
use crate::settings::Thresholds;
use crate::timelines::Timeline;

pub fn detect(timeline: &Timeline, limits: &Thresholds) -> Vec<Finding> {
    if timeline.failures().len() < limits.error_repeats {
        return Vec::new();
    }
    let mut episodes = series::episodes(timeline, limits);
    let shows_successes = timeline.passes.iter().any(|pass| pass.outcome != Outcome::Error);
    episodes.retain(|episode| {
        episode.failing_for(timeline, shows_successes) >= micros(limits.error_span)
            || matches!(episode.ending(timeline), Ending::StillFailing | Ending::GaveUp)
    });

    // An object has one error loop; without an object, each error is a fault of its own.
    let fault = |episode: &Episode| if timeline.object.is_some() { 0 } else { episode.last_key() };
    episodes.sort_by_key(fault);
    let weight = |episode: &&Episode| {
        let ongoing = matches!(episode.ending(timeline), Ending::StillFailing);
        (severity(ongoing, episode.span(), limits), ongoing, episode.times.len())
    };
    let faults = episodes.chunk_by(|a, b| fault(a) == fault(b)).filter_map(|episodes| {
        // Errors at the same time as the worst are no episodes of their own.
        let worst = episodes.iter().max_by_key(weight)?;
        let (start, end) = worst.span();
        let apart = episodes.iter().filter(|other| other.span().1 < start || end < other.span().0);
        Some((worst, among(1 + apart.count())))
    });
    if timeline.object.is_some() || !timeline.passes.is_empty() {
        return faults.map(|(episode, among)| episode.finding(timeline, &among, limits)).collect();
    }
    // A controller may have thousands of errors; each finding looks only at its own.
    let failures = by_key(timeline.failures(), |failure| Some(failure.key));
    let quotes = by_key(&timeline.quotes, |quote| Some(quoted_error(quote)?.0));
    let finding = |(episode, among): (&Episode, String)| {
        let keys: IndexSet<_> = episode.causes.iter().map(|cause| cause.key).collect();
        let mut own = Timeline {
            controller: timeline.controller.clone(),
            log: timeline.log.clone(),
            quotes: keys
                .iter()
                .filter_map(|key| quotes.get(key))
                .flatten()
                .map(|&quote| quote.clone())
                .collect(),
            ..Timeline::default()
        };
        let own_failures = keys.iter().filter_map(|key| failures.get(key)).flatten();
        own.extras.get_or_insert_default().failures.extend(own_failures.copied());
        episode.finding(&own, &among, limits)
    };
    faults.map(finding).collect()
}

fn by_key<T>(items: &[T], key: impl Fn(&T) -> Option<u32>) -> HashMap<u32, Vec<&T>> {
    let mut groups: HashMap<u32, Vec<&T>> = HashMap::default();
    for item in items {
        key(item).into_iter().for_each(|key| groups.entry(key).or_default().push(item));
    }
    groups
}

/// The key and the text of the error that a line was quoted for.
fn quoted_error(quote: &Quote) -> Option<(u32, &str)> {
    if let Topic::Failure(key, text) = &quote.topic { Some((*key, text)) } else { None }
}
