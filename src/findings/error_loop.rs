//! `error-loop`: the same error again and again.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::draft::{Span, length, micros, severity, worst_of};
use crate::kinds::Kind;
use crate::passes::{Failure, LONGEST_RETRY, Outcome, Pass, Quote, Topic};
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};
use crate::report::{Finding, span};
use crate::settings::Thresholds;
use crate::timelines::{Rhythm, Timeline, median};

/// Errors that are typically further apart than this are a loop only if they keep a pace.
const SPORADIC: Micros = 60 * SECOND;
/// Two lines this close report one error.
const ECHO: Micros = SECOND / 20;

/// Repeats of one error, or of several that took over from each other.
struct Episode {
    times: Vec<Micros>,
    /// Each error's key and repeats, in turn.
    causes: Vec<(u32, usize)>,
    gave_up: bool,
}

enum Ending {
    StillFailing,
    Recovered,
    GaveUp,
    Restarted,
    Stopped,
}

pub fn detect(timeline: &Timeline, limits: &Thresholds) -> Vec<Finding> {
    if timeline.failures.len() < limits.error_repeats {
        return Vec::new();
    }
    let mut failures: Vec<_> = timeline
        .failures
        .iter()
        .filter(|failure| !failure.marks.intersects(Marks::CONFLICT | Marks::HARMLESS))
        .collect();
    // Of the several lines that report one error, each template counts on its own.
    failures.sort_by_key(|failure| (failure.key, failure.template));
    let series = failures
        .chunk_by(|a, b| (a.key, a.template) == (b.key, b.template))
        .filter(|series| series.len() >= limits.error_repeats);
    let mut episodes: Vec<_> = series
        .flat_map(|series| split(series, &timeline.passes, limits))
        .filter(Episode::is_retrying)
        .collect();
    episodes.sort_by_key(|episode| (episode.span().0, std::cmp::Reverse(episode.times.len())));
    let mut episodes = chain(episodes, timeline.log.whole_seconds);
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
    let faults = episodes
        .chunk_by(|a, b| fault(a) == fault(b))
        .filter_map(|episodes| worst_of(episodes.iter(), weight));
    if timeline.object.is_some() || !timeline.passes.is_empty() {
        return faults.map(|(episode, among)| episode.finding(timeline, &among, limits)).collect();
    }
    // A controller may have thousands of errors; each finding looks only at its own.
    let (failures, quotes) =
        (by_key(&timeline.failures, |f| Some(f.key)), by_key(&timeline.quotes, quoted_key));
    let finding = |(episode, among): (&Episode, String)| {
        let keys: IndexSet<_> = episode.causes.iter().map(|cause| cause.0).collect();
        let own = Timeline {
            controller: timeline.controller.clone(),
            log: timeline.log.clone(),
            failures: keys
                .iter()
                .filter_map(|key| failures.get(key))
                .flatten()
                .map(|&&failure| failure)
                .collect(),
            quotes: keys
                .iter()
                .filter_map(|key| quotes.get(key))
                .flatten()
                .map(|&quote| quote.clone())
                .collect(),
            ..Timeline::default()
        };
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

fn quoted_key(quote: &Quote) -> Option<u32> {
    if let Topic::Failure(key, _) = quote.topic { Some(key) } else { None }
}

/// Cuts a series where it recovered, made progress, or fell silent.
fn split(series: &[&Failure], passes: &[Pass], limits: &Thresholds) -> Vec<Episode> {
    let mut episodes = Vec::new();
    let mut first = 0;
    for at in 1..=series.len() {
        let goes_on = series.get(at).is_some_and(|failure| {
            let before = series[at - 1];
            let gap = failure.time - before.time;
            let between = &passes[passes.partition_point(|pass| pass.start <= before.time)..];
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
            let is_lone =
                || around.filter(|pair| 5 * (pair[1].time - pair[0].time) >= gap).count() < 3;
            let fell_silent = gap > LONGEST_RETRY || (gap > 2 * SPORADIC && is_lone());
            successes < 2
                && !is_progress
                && !fell_silent
                && !between.into_iter().any(|pass| pass.has(Marks::NEW_INPUT))
        });
        if !goes_on {
            let run = &series[first..at];
            if run.len() >= limits.error_repeats.max(2) {
                let gave_up = run[run.len() - 1].marks.contains(Marks::GAVE_UP);
                episodes.push(Episode {
                    times: run.iter().map(|failure| failure.time).collect(),
                    causes: vec![(run[0].key, run.len())],
                    gave_up,
                });
            }
            first = at;
        }
    }
    episodes
}

/// Joins errors that took over from each other, and drops those that only accompany another.
fn chain(episodes: Vec<Episode>, whole_seconds: bool) -> Vec<Episode> {
    let mut chains: Vec<Episode> = Vec::new();
    for episode in episodes {
        let recent = chains.len().saturating_sub(64);
        if let Some(earlier) = chains[recent..]
            .iter_mut()
            .find(|earlier| coincides(&episode.times, &earlier.times, whole_seconds))
        {
            earlier.gave_up |= episode.gave_up;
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
                earlier.gave_up = episode.gave_up;
            }
            None => chains.push(episode),
        }
    }
    chains
}

/// Whether nearly every one of `times` comes with one of `others`.
fn coincides(times: &[Micros], others: &[Micros], whole_seconds: bool) -> bool {
    // With whole seconds, a busy loop coincides with anything.
    if whole_seconds && others.len() > 3 * times.len() {
        return false;
    }
    let has_partner = |&&time: &&Micros| {
        others
            .get(others.partition_point(|&other| other < time - ECHO))
            .is_some_and(|&other| other <= time + ECHO)
    };
    5 * times.iter().filter(has_partner).count() >= 4 * times.len()
}

/// Drops the loops without an object whose errors are an object's, logged a second time.
pub fn drop_echoes(findings: &mut Vec<(Finding, Option<usize>)>, timelines: &[Timeline]) {
    let mut of_objects: HashMap<_, Vec<Micros>> = HashMap::default();
    let mut nameless = IndexSet::new();
    for at in findings
        .iter()
        .filter(|(finding, _)| finding.kind == Kind::ErrorLoop)
        .filter_map(|(_, at)| *at)
    {
        let Timeline { object, log, failures, .. } = &timelines[at];
        match object {
            Some(_) => of_objects
                .entry(Arc::as_ptr(log))
                .or_default()
                .extend(failures.iter().map(|failure| failure.time)),
            None => drop(nameless.insert(at)),
        }
    }
    of_objects.values_mut().for_each(|times| times.sort_unstable());
    let mut echoes = HashSet::default();
    for at in nameless {
        let timeline = &timelines[at];
        let Some(others) = of_objects.get(&Arc::as_ptr(&timeline.log)) else { continue };
        let mut failures = by_key(&timeline.failures, |failure| Some(failure.key));
        for quote in &timeline.quotes {
            if let Topic::Failure(key, text) = &quote.topic
                && let Some(series) = failures.remove(key)
                && coincides(
                    &series.iter().map(|failure| failure.time).collect::<Vec<_>>(),
                    others,
                    timeline.log.whole_seconds,
                )
            {
                echoes.insert((Some(at), Some(text.to_string())));
            }
        }
    }
    findings.retain(|(finding, at)| {
        finding.kind != Kind::ErrorLoop || !echoes.contains(&(*at, finding.error.clone()))
    });
}

impl Episode {
    fn span(&self) -> Span {
        (self.times[0], self.times[self.times.len() - 1])
    }

    /// How long the object went without a success, counting other errors just before and after.
    fn failing_for(&self, timeline: &Timeline, shows_successes: bool) -> Micros {
        let (start, end) = self.span();
        let (before, after) =
            timeline.passes.split_at(timeline.passes.partition_point(|pass| pass.start < end));
        let before = &before[..before.partition_point(|pass| pass.start < start)];
        let reach = |passes: &mut dyn Iterator<Item = &Pass>, mut edge: Micros| {
            for pass in passes.take(64) {
                if pass.outcome != Outcome::Error
                    || pass.has(Marks::CONFLICT | Marks::HARMLESS)
                    || (pass.start - edge).max(edge - pass.end()) > 2 * SPORADIC
                {
                    break;
                }
                edge = pass.start;
            }
            edge
        };
        // Where successes are silent, there may have been some between.
        if shows_successes {
            reach(&mut after.iter(), end) - reach(&mut before.iter().rev(), start)
        } else {
            end - start
        }
    }

    fn last_key(&self) -> u32 {
        self.causes[self.causes.len() - 1].0
    }

    fn gaps(&self) -> impl DoubleEndedIterator<Item = Micros> {
        self.times.windows(2).map(|pair| pair[1] - pair[0])
    }

    /// Whether the waits grow by steps, at first or throughout.
    fn backs_off(&self) -> bool {
        let gaps: Vec<_> = self.gaps().take(40).collect();
        let mut record = gaps[0].max(1);
        let steps = gaps
            .iter()
            .filter(|&&gap| 4 * gap >= 5 * record && std::mem::replace(&mut record, gap) > 0)
            .count();
        let shrinks =
            gaps.windows(2).filter(|pair| 2 * pair[1] < pair[0] && pair[0] > SECOND).count();
        steps >= 3 && shrinks <= steps / 3
    }

    /// Tells retries from the same mishap now and then.
    fn is_retrying(&self) -> bool {
        let is_frequent = median(&mut Rhythm::gaps(self.times.iter().copied()))
            .is_some_and(|gap| gap <= SPORADIC);
        let is_steady = || {
            Rhythm::of(self.times.iter().copied(), true)
                .is_some_and(|rhythm| 4 * rhythm.missed_beats as usize <= self.times.len())
        };
        is_frequent || is_steady() || self.backs_off()
    }

    /// How long the next retry may take.
    fn next_gap(&self) -> Micros {
        let mut recent: Vec<_> = self.gaps().rev().take(12).collect();
        let last = recent[0];
        // A restart's downtime is no gap between retries, but the pause between bursts is.
        recent.sort_unstable();
        let mean = recent.iter().take(recent.len() - 1).sum::<Micros>() / recent.len() as Micros;
        recent[recent.len().saturating_sub(2)].max(last).max(mean)
    }

    fn ending(&self, timeline: &Timeline) -> Ending {
        let end = self.span().1;
        let later = &timeline.passes[timeline.passes.partition_point(|pass| pass.start < end)..];
        // With whole seconds, the passes of the last error's second may be on either side of it.
        let after = later[..later.partition_point(|pass| pass.start == end)]
            .iter()
            .rposition(|pass| pass.outcome == Outcome::Error)
            .map_or(0, |at| at + 1);
        let succeeded = later[after..].iter().take(64).any(|pass| {
            pass.outcome != Outcome::Error
                && (pass.has(Marks::END | Marks::CLOSING) || pass.start < timeline.log.end - SECOND)
        });
        let process_end = timeline.log.process_ends.iter().find(|&&time| time >= end);
        if succeeded {
            Ending::Recovered
        } else if self.gave_up {
            Ending::GaveUp
        } else if timeline.ends_within_three(end, self.next_gap()) {
            Ending::StillFailing
        } else if process_end.is_some_and(|&time| {
            time < timeline.log.end && time - end <= 3 * self.next_gap() + SECOND
        }) {
            Ending::Restarted
        } else if timeline.habits.successes > 0
            && timeline.passes.len() > 1
            && 10 * timeline.habits.ended.max(timeline.habits.closed)
                > 5 * timeline.habits.successes
        {
            // This controller logs its successes, and there was none.
            Ending::GaveUp
        } else {
            Ending::Stopped
        }
    }

    fn finding(&self, timeline: &Timeline, among: &str, limits: &Thresholds) -> Finding {
        let text = |key: u32| {
            timeline.quotes.iter().find_map(|quote| match &quote.topic {
                Topic::Failure(quoted, text) if *quoted == key => Some(&**text),
                _ => None,
            })
        };
        let error = text(self.last_key());
        let (start, end) = self.span();
        let ending = self.ending(timeline);
        let ongoing = matches!(ending, Ending::StillFailing);
        let rhythm = Rhythm::of(self.times.iter().copied(), timeline.log.whole_seconds);
        let pace = match (self.backs_off() && self.causes.len() == 1, rhythm) {
            (true, _) => {
                format!("with exponential backoff up to {}", length(self.gaps().max().unwrap_or(0)))
            }
            (false, Some(rhythm)) => {
                format!("retried at a fixed pace, every {}", span(rhythm.period))
            }
            (false, None) => "retried at an uneven pace".to_owned(),
        };
        let fate = match ending {
            Ending::StillFailing => "still failing when the log ends",
            Ending::Recovered => "and then it recovered",
            Ending::GaveUp => "and then it gave up",
            Ending::Restarted => "until the process gave up and was restarted",
            Ending::Stopped => "and then the errors stopped",
        };
        let (what, which) = match &self.causes[..] {
            [_] => ("The same error came", error.unwrap_or("see the evidence").to_owned()),
            causes => {
                let shown = causes[causes.len().saturating_sub(4)..].iter().map(|&(key, count)| {
                    format!("{} ({count} times)", text(key).unwrap_or("another error"))
                });
                (
                    "Errors came",
                    format!(
                        "{} causes in turn: {}",
                        causes.len(),
                        shown.collect::<Vec<_>>().join("; then ")
                    ),
                )
            }
        };
        let count = self.times.len();
        let message = format!(
            "{what} {count} times in {}, {pace}{among}, {fate} (limit: {}): {which}",
            length(end - start),
            limits.error_repeats
        );
        let is_evidence = |topic: &Topic| matches!(topic, Topic::Failure(key, _) if self.causes.iter().any(|cause| cause.0 == *key));
        let detail = if timeline.object.is_some() { "" } else { error.unwrap_or_default() };
        let mut finding = timeline
            .finding(Kind::ErrorLoop, detail, (start, end), is_evidence)
            .with_rhythm(rhythm);
        if self.causes.len() > 1 {
            let first_quote = |&(key, _): &(u32, usize)| {
                timeline.quotes.iter().find(|quote| {
                    quote.time >= start
                        && matches!(quote.topic, Topic::Failure(quoted, _) if quoted == key)
                })
            };
            finding.evidence = self
                .causes
                .iter()
                .filter_map(first_quote)
                .take(6)
                .map(|quote| quote.evidence())
                .collect();
        }
        let hint = "Fix what the error names. If it cannot clear by itself, report it in a condition and return a terminal error instead of retrying.";
        Finding {
            severity: severity(ongoing, (start, end), limits),
            ongoing,
            count: count as u64,
            message,
            hint: hint.into(),
            error: error.map(str::to_owned),
            ..finding
        }
    }
}
