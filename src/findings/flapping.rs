//! `flapping`: a condition or value that goes back and forth.

use indexmap::IndexMap;

use super::draft::{Span, fate, length, micros, severity, worst_of};
use crate::kinds::Kind;
use crate::passes::{Change, Pass, Topic};
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};
use crate::report::Finding;
use crate::settings::Thresholds;
use crate::timelines::{Rhythm, Timeline, median};

/// The numbers of phases in a cycle that is too long to be a swing.
const LONG_CYCLES: std::ops::RangeInclusive<usize> = 4..=8;

pub fn detect(timeline: &Timeline, limits: &Thresholds) -> Option<(Finding, Span)> {
    if timeline.changes().len() <= limits.flap_changes {
        return None;
    }
    let mut changes: Vec<&Change> = timeline.changes().iter().collect();
    changes.sort_by_key(|change| change.subject);
    // Two lines may report one write, and each file begins with the value that it found.
    changes.dedup_by(|later, change| {
        later.subject == change.subject && later.value() == change.value()
    });
    // A test suite may create and delete an object of one name again and again.
    let deletions = timeline.passes.iter().filter(|pass| pass.has(Marks::DELETED));
    let deletions: Vec<_> = deletions.map(|pass| pass.start).collect();
    let life = |change: &Change| deletions.partition_point(|&time| time < change.time);
    let subjects: Vec<_> = changes
        .chunk_by(|a, b| a.subject == b.subject && life(a) == life(b))
        .filter(|series| !describes_several(series, timeline))
        .flat_map(by_part)
        .collect();
    let episodes: Vec<_> = subjects
        .iter()
        .flat_map(|series| swings(series, limits))
        .filter(|run| !follows_edits(run, timeline))
        .chain(subjects.iter().flat_map(|series| failing_cycles(series, timeline, limits)))
        .collect();
    // The first entry is the value from which it began to swing.
    let span = |run: &[&Change]| (run[1].time, run[run.len() - 1].time);
    let weight = |run: &&[&Change]| {
        let mut holds: Vec<_> =
            run[1..].windows(2).rev().take(6).map(|pair| pair[1].time - pair[0].time).collect();
        holds.sort_unstable();
        let ongoing = timeline
            .ends_within_three(span(run).1, holds.get(holds.len() * 2 / 3).copied().unwrap_or(0));
        (
            severity(ongoing, span(run), limits),
            ongoing,
            2 * run.len() + usize::from(run[0].definite),
        )
    };
    let (run, _) = worst_of(episodes.iter().copied(), weight)?;
    let (severity, ongoing, _) = weight(&run);
    let (start, end) = span(run);
    let subject = run[0].subject;
    let count = run.len() - 1;
    let label = if run[0].label().is_empty() { "A value" } else { run[0].label() };
    let message = format!(
        "{label} changed {count} times in {}, {} (limit: {} in {}): {}.",
        length(end - start),
        fate(ongoing),
        limits.flap_changes,
        length(micros(limits.flap_window)),
        states(run),
    );
    let hint = if is_number(run[0]) {
        "Find the two writers that set it, such as an autoscaler and a manifest, and let only one own the field."
    } else {
        "Fix what the reasons name. If it follows a probe, require several failures in a row before the state changes."
    };
    let finding = timeline
        .finding(Kind::Flapping, "", (start, end), |topic| *topic == Topic::Change(subject));
    let finding = finding.with_rhythm(Rhythm::of(
        run[1..].iter().map(|change| change.time),
        timeline.log.whole_seconds,
    ));
    Some((
        Finding { severity, ongoing, count: count as u64, message, hint: hint.into(), ..finding },
        (start, end),
    ))
}

/// A field that has two values within most passes describes steps or children, not the object.
/// For a condition, it takes an ID to be sure of the pass.
fn describes_several(series: &[&Change], timeline: &Timeline) -> bool {
    let shared = series.windows(2).filter(|pair| {
        let begun = |change: &Change| timeline.begun_by(change.time);
        let holds_both = |pass: &Pass| pass.surely_lasts_until(pair[1].time);
        pair[1].time - pair[0].time <= SECOND / 2
            && begun(pair[0]).len() == begun(pair[1]).len()
            && (!pair[0].definite || begun(pair[0]).last().is_some_and(holds_both))
    });
    3 * shared.count() >= series.len()
}

/// Six members that each go down and up once do not flap. But where each has only one value, a
/// member is named as the culprit, and the value is the object's.
fn by_part<'c>(series: &[&'c Change]) -> Vec<Vec<&'c Change>> {
    let mut parts: IndexMap<u16, Vec<&Change>> = IndexMap::new();
    for &change in series.iter().filter(|change| change.part != 0) {
        parts.entry(change.part).or_default().push(change);
    }
    parts.values_mut().for_each(|own| own.dedup_by(|a, b| a.value() == b.value()));
    let of_parts: usize = parts.values().map(Vec::len).filter(|&values| values > 1).sum();
    if 2 * of_parts > series.len() { parts.into_values().collect() } else { vec![series.into()] }
}

/// A state that dips with each new generation is rolling out edits. A number that does so is the edit.
fn follows_edits(run: &[&Change], timeline: &Timeline) -> bool {
    let passes = run.iter().filter_map(|change| timeline.begun_by(change.time).last());
    let with_input = passes.filter(|pass| pass.has(Marks::NEW_INPUT));
    !is_number(run[0]) && (run.len().div_ceil(3)..=2 * run.len() / 3).contains(&with_input.count())
}

fn is_number(change: &Change) -> bool {
    change.value().parse::<f64>().is_ok()
}

/// The stretches in which each value is one that it has just had, often enough to count.
fn swings<'a, 'c>(series: &'a [&'c Change], limits: &Thresholds) -> Vec<&'a [&'c Change]> {
    let window = micros(limits.flap_window);
    // A count that runs 1, 2, 3, 1, 2, 3 is a rollout done twice, but three phases in turn are a cycle.
    let reach = if is_number(series[0]) { 2 } else { 3 };
    let returns = |at: usize| {
        (2..=reach.min(at)).find(|back| {
            series[at - back].value() == series[at].value()
                && series[at].time - series[at - 1].time <= window
        })
    };
    let mut swings = Vec::new();
    let mut at = 2;
    while at < series.len() {
        if let Some(back) = returns(at) {
            let end = (at..series.len()).find(|&at| returns(at).is_none()).unwrap_or(series.len());
            let run = &series[at - back..end];
            let needed = limits.flap_changes.max(2) + back - 2;
            if run[1..]
                .windows(needed)
                .any(|changes| changes[needed - 1].time - changes[0].time <= window)
            {
                swings.push(run);
            }
            at = end;
        }
        at += 1;
    }
    swings
}

/// Longer cycles of phases. Each edit or run of a schedule goes through one too, but not through a failure.
fn failing_cycles<'a, 'c>(
    series: &'a [&'c Change],
    timeline: &Timeline,
    limits: &Thresholds,
) -> Vec<&'a [&'c Change]> {
    let is_failure = |change: &&Change| {
        let value = change.value().to_ascii_lowercase();
        ["failed", "failing", "failure", "error", "degraded"]
            .iter()
            .any(|word| value.contains(word))
    };
    let window = micros(limits.flap_window);
    let failures: Vec<_> = (0..series.len()).filter(|&at| is_failure(&series[at])).collect();
    let is_cycle = |&from: &usize, &to: &usize| {
        let (start, end) = (series[from].time, series[to].time);
        let passes = || timeline.begun_by(end).iter().rev().take_while(|pass| pass.start > start);
        LONG_CYCLES.contains(&(to - from))
            && end - start <= window
            && !passes().any(|pass| pass.has(Marks::NEW_INPUT))
    };
    let is_frequent = |failures: &&[usize]| {
        let span = |some: &[usize]| series[some[some.len() - 1]].time - series[some[0]].time;
        failures.windows(limits.flap_changes.max(2)).any(|some| span(some) <= window)
    };
    let cycles = failures.chunk_by(is_cycle).filter(is_frequent);
    let reach = |failures: &[usize]| {
        let (first, last) = (failures[0], failures[failures.len() - 1]);
        let len = last - failures[failures.len() - 2];
        let goes_on = |&at: &usize| series[at].value() == series[at - len].value();
        &series[first..=(last..series.len()).take_while(goes_on).last().unwrap_or(last)]
    };
    cycles.map(reach).collect()
}

/// How long each state held, and its reasons.
fn states(run: &[&Change]) -> String {
    let mut states: IndexMap<&str, (Vec<Micros>, Vec<&str>)> = IndexMap::new();
    for (at, change) in run.iter().enumerate() {
        let (holds, reasons) = states.entry(change.value()).or_default();
        holds.extend(run.get(at + 1).filter(|_| at > 0).map(|next| next.time - change.time));
        if !change.reason().is_empty() && reasons.len() < 3 && !reasons.contains(&change.reason()) {
            reasons.push(change.reason());
        }
    }
    let describe = |(value, (mut holds, reasons)): (&str, (Vec<Micros>, Vec<&str>))| {
        let held = median(&mut holds)
            .map_or_else(String::new, |hold| format!(" held for about {}", length(hold)));
        let why =
            if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join(", ")) };
        format!("{value}{held}{why}")
    };
    states.into_iter().take(4).map(describe).collect::<Vec<_>>().join(", ")
}
