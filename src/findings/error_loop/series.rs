//! Cuts a timeline's failures into episodes.

use super::echoes::coincides;
use super::episode::{Cause, Episode, SPORADIC};
use crate::passes::{Failure, LONGEST_RETRY, Nature, Outcome, Pass};
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};
use crate::settings::Thresholds;
use crate::timelines::Timeline;

/// Those of client-go's work queue, with some slack.
const FIRST_DELAY: Micros = SECOND / 180;
const LONGEST_DELAY: Micros = 1100 * SECOND;
/// Errors within less time are one attempt and its echoes.
const SHORTEST_OUTAGE: Micros = 10 * SECOND;

/// In the order of their beginnings.
pub fn episodes(timeline: &Timeline, limits: &Thresholds) -> Vec<Episode> {
    let mut failures: Vec<_> = timeline
        .failures()
        .iter()
        .filter(|failure| !failure.marks.intersects(Marks::CONFLICT | Marks::HARMLESS))
        .collect();
    // Of the several lines that report one error, each template counts on its own.
    failures.sort_by_key(|failure| (failure.key, failure.template));
    let series = failures
        .chunk_by(|a, b| (a.key, a.template) == (b.key, b.template))
        .filter(|series| series.len() >= limits.error_repeats);
    let mut episodes: Vec<_> = series
        .flat_map(|series| split(series, timeline, limits))
        .filter(|episode| episode.is_retrying() && !episode.is_within_a_pass(timeline))
        .collect();
    episodes.sort_by_key(|episode| (episode.span().0, std::cmp::Reverse(episode.times.len())));
    chain(episodes, timeline.log.whole_seconds)
}

/// Cuts a series of one error wherever it does not go on.
fn split(series: &[&Failure], timeline: &Timeline, limits: &Thresholds) -> Vec<Episode> {
    let mut episodes = Vec::new();
    let mut first = 0;
    for at in 1..=series.len() {
        if at < series.len() && goes_on(series, first, at, timeline) {
            continue;
        }
        let run = &series[first..at];
        if run.len() >= limits.error_repeats.max(2) {
            episodes.push(Episode {
                times: run.iter().map(|failure| failure.time).collect(),
                causes: vec![Cause { key: run[0].key, repeats: run.len() }],
                gave_up: run[run.len() - 1].marks.contains(Marks::GAVE_UP),
                gave_up_before: run[run.len() - 2].marks.contains(Marks::GAVE_UP),
            });
        }
        first = at;
    }
    episodes
}

/// Whether the episode that began at `first` takes in the failure at `at`. It does not if it
/// recovered, made progress, fell silent or got new input.
fn goes_on(series: &[&Failure], first: usize, at: usize, timeline: &Timeline) -> bool {
    let (before, failure) = (series[at - 1], series[at]);
    let gap = failure.time - before.time;
    let between = &timeline.passes[timeline.begun_by(before.time).len()..];
    let between = between.iter().take_while(|pass| pass.start <= failure.time).take(8);
    let successes = between
        .clone()
        .filter(|pass| pass.outcome != Outcome::Error && pass.start < failure.time)
        .count();
    let is_progress = failure.progress != before.progress
        && !series[first..at]
            .iter()
            .rev()
            .take(8)
            .any(|earlier| earlier.progress == failure.progress);
    // Backoff and bursts have other gaps like this one; the pause between two outages has none.
    let around = series[at.saturating_sub(24)..series.len().min(at + 24)].windows(2);
    let gaps = around.map(|pair| pair[1].time - pair[0].time);
    let is_lone = || gaps.clone().filter(|other| 5 * other >= gap).count() < 3;
    let is_timer = || gaps.clone().filter(|other| 10 * (other - gap).abs() <= gap).count() > 1;
    let is_pause = || is_lone() || (ends_an_outage(&series[first..at], gap) && !is_timer());
    let fell_silent = gap > LONGEST_RETRY || (gap > 2 * SPORADIC && is_pause());
    successes < 2
        && !(gap >= SPORADIC * 9 / 10 && is_stale_cache(before, timeline))
        && !is_progress
        && !fell_silent
        && !between.clone().any(|pass| pass.has(Marks::NEW_INPUT))
}

/// Whether this `gap` after an episode is too long for a client that still has no API server. Each
/// failure doubles a work queue's delay, also one that a watch event brought on early.
fn ends_an_outage(episode: &[&Failure], gap: Micros) -> bool {
    let (first, last) = (episode[0], episode[episode.len() - 1]);
    let longest_wait = (FIRST_DELAY << (episode.len() - 1).min(20)).min(LONGEST_DELAY);
    last.nature == Nature::Outage
        && last.time - first.time >= SHORTEST_OUTAGE
        && gap > longest_wait
        && episode.windows(2).rev().take(24).all(|pair| gap > 4 * (pair[1].time - pair[0].time))
}

/// Whether a pass did not find what it had written, and the framework tried again at once and got
/// through. After other errors, such a retry may only be waiting for its next attempt.
fn is_stale_cache(failure: &Failure, timeline: &Timeline) -> bool {
    let mut latest = timeline.begun_by(failure.time + SECOND).iter().rev().take(8);
    let is_error = |pass: &&Pass| pass.outcome == Outcome::Error;
    let got_through = |retry: &Pass| {
        !is_error(&retry)
            && !retry.has(Marks::DECLINING | Marks::TROUBLE)
            && retry.start >= failure.time
    };
    failure.nature == Nature::Absence
        && latest.next().is_some_and(got_through)
        && latest
            .find(is_error)
            .is_some_and(|failed| failed.has(Marks::END) && failed.id != 0 && failed.verbs != 0)
}

/// Joins errors that took over from each other, and drops those that only accompany another.
fn chain(episodes: Vec<Episode>, whole_seconds: bool) -> Vec<Episode> {
    let mut chains: Vec<Episode> = Vec::new();
    for episode in episodes {
        let recent = chains.len().saturating_sub(64);
        if let Some(earlier) = chains[recent..].iter_mut().find(|earlier| {
            let is_same = earlier.last_key() == episode.last_key();
            coincides(&episode.times, &earlier.times, whole_seconds, is_same)
        }) {
            earlier.gave_up |= episode.gave_up;
            earlier.gave_up_before |= episode.gave_up_before;
            continue;
        }
        let follows = |earlier: &&mut Episode| {
            let pause = episode.span().0 - earlier.span().1;
            pause > 0
                && pause <= 3 * earlier.next_gap().max(episode.times[1] - episode.times[0])
                && earlier.last_key() != episode.last_key()
        };
        match chains[recent..].iter_mut().rfind(follows) {
            Some(earlier) => {
                earlier.times.extend(episode.times);
                earlier.causes.extend(episode.causes);
                (earlier.gave_up, earlier.gave_up_before) =
                    (episode.gave_up, episode.gave_up_before);
            }
            None => chains.push(episode),
        }
    }
    chains
}
