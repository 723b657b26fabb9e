//! `noop-loop`: pass after pass that changes nothing.

use std::ops::Range;

use super::draft::{fate, length, micros, severity, span_of, starts, worst_of};
use crate::kinds::Kind;
use crate::passes::{Outcome, Pass, Topic};
use crate::profiles::Marks;
use crate::records::time::seconds;
use crate::records::{Micros, SECOND};
use crate::report::{Basis, Finding, Severity, plural, span};
use crate::settings::Thresholds;
use crate::timelines::{Rhythm, Timeline, count_each, median};

/// A few bursts, however many passes each has, are no loop.
const FEWEST_BEATS: usize = 4;
/// So many times the limit is no chance cluster.
const CHANCE_CLUSTER: usize = 3;

/// Among more errors than this, the no-ops are not the fault.
const FEWEST_NOOPS_ONE_IN: usize = 3;

pub const HINT: &str = "Find what queues the object: a short RequeueAfter, or a watch with no predicate on something that keeps changing.";

struct Episode {
    range: Range<usize>,
    noops: usize,
    rhythm: Option<Rhythm>,
    ongoing: bool,
    severity: Severity,
}

/// The failed passes that do not end a run of no-ops.
#[derive(Clone, Copy, PartialEq)]
pub enum Tolerated {
    LoneErrors,
    AllErrors,
}

/// `hot` are the stretches that a hot loop already accounts for.
pub fn detect(
    timeline: &Timeline,
    hot: &[Range<usize>],
    tolerated: Tolerated,
    limits: &Thresholds,
) -> Option<Finding> {
    let passes = &timeline.passes;
    if passes.len() < limits.noop_passes {
        return None;
    }
    let hot_passes = |range: &Range<usize>| {
        let from = hot.partition_point(|hot| hot.end <= range.start);
        let overlapping = hot[from..].iter().take_while(|hot| hot.start < range.end);
        overlapping.map(|hot| hot.end.min(range.end) - hot.start.max(range.start)).sum::<usize>()
    };
    let is_hot = |range: &Range<usize>| 2 * hot_passes(range) >= range.len();
    let runs = quiet_runs(passes, tolerated, limits).filter(|run| hot_passes(run) < run.len());
    let episodes = runs.flat_map(|run| {
        let whole = run.len();
        let stretches = at_one_pace(passes, run).into_iter().filter(|range| !is_hot(range));
        stretches.filter_map(move |range| episode(timeline, range, whole, tolerated, limits))
    });
    let (episode, among) =
        worst_of(episodes, |episode| (episode.severity, episode.ongoing, episode.noops))?;
    let Episode { range, noops, rhythm, ongoing, severity } = episode;

    let run = &passes[range];
    let (start, end) = span_of(run);
    let pace = match rhythm {
        Some(Rhythm { period, missed_beats: 0, .. }) => format!("one every {}", span(period)),
        Some(Rhythm { period, missed_beats, .. }) => {
            format!("one every {} with {}", span(period), plural(missed_beats, "missed beat"))
        }
        None => "at an uneven pace".to_owned(),
    };
    let outcome = match tolerated {
        Tolerated::LoneErrors => "in a row changed nothing".to_owned(),
        Tolerated::AllErrors => format!("changed nothing and {} more failed", count_errors(run)),
    };
    let what = format!("{noops} passes {outcome} in {}, {pace}{among}", length(end - start));
    let (message, hint) = if severity == Severity::Info {
        (
            match timeline.object {
                None if timeline.is_singleton => {
                    format!("{what}: the poll of a controller that has no object.")
                }
                _ => format!(
                    "{what}: a resync, slower than the limit of {}.",
                    length(micros(limits.noop_gap))
                ),
            },
            "Nothing to do if this is the interval that you meant.",
        )
    } else {
        (
            format!(
                "{what}, {} (limit: {} in a row over {}).",
                fate(ongoing),
                limits.noop_passes,
                length(micros(limits.noop_span))
            ),
            HINT,
        )
    };
    let finding = timeline
        .finding(Kind::NoopLoop, "", (start, end), |topic| *topic == Topic::Pass)
        .with_rhythm(rhythm)
        .with_noops(run);
    Some(Finding {
        severity,
        ongoing,
        count: run.len() as u64,
        message,
        hint: hint.into(),
        ..finding
    })
}

/// Runs of no-ops. A lone pass that failed, or only logged a line more, does not end one.
fn quiet_runs(
    passes: &[Pass],
    tolerated: Tolerated,
    limits: &Thresholds,
) -> impl Iterator<Item = Range<usize>> {
    let is_quiet = move |at: usize| {
        let pass = &passes[at];
        let is_lone = || {
            at >= 3
                && passes[at - 3..at].iter().all(Pass::is_noop)
                && passes.get(at + 1).is_none_or(Pass::is_noop)
        };
        let says_more = || {
            passes[at - 1].is_within(pass) && passes[at - 1].outcome != Outcome::Noop(Basis::Audit)
        };
        match pass.outcome {
            Outcome::Noop(_) => true,
            Outcome::Error => tolerated == Tolerated::AllErrors || is_lone(),
            Outcome::Changed => {
                !pass.has(Marks::WROTE | Marks::NEW_INPUT | Marks::ADVANCED)
                    && is_lone()
                    && says_more()
            }
        }
    };
    let mut at = 0;
    let runs = std::iter::from_fn(move || {
        let start = (at..passes.len()).find(|&at| is_quiet(at))?;
        at = (start..passes.len()).find(|&at| !is_quiet(at)).unwrap_or(passes.len());
        // The pass that the no-ops repeat is the loop's first.
        let is_model = start > 0
            && passes[start - 1].outcome == Outcome::Changed
            && passes[start - 1].wording == passes[start].wording;
        Some(start - usize::from(is_model)..at)
    });
    runs.filter(|run| run.len() >= limits.noop_passes)
}

fn count_errors(passes: &[Pass]) -> usize {
    passes.iter().filter(|pass| pass.outcome == Outcome::Error).count()
}

fn typical_gap(passes: &[Pass]) -> Micros {
    median(&mut Rhythm::gaps(starts(passes))).unwrap_or(0)
}

/// Splits a run where it pauses for more than three beats, and where a slow pace turns into a fast one.
fn at_one_pace(passes: &[Pass], run: Range<usize>) -> Vec<Range<usize>> {
    let split = |range: Range<usize>, longest: Micros| {
        let pieces = passes[range.clone()]
            .chunk_by(move |before, pass| pass.start - before.start <= longest);
        pieces.scan(range.start, |start, piece| {
            Some(std::mem::replace(start, *start + piece.len())..*start)
        })
    };
    let typical = typical_gap(&passes[run.clone()]);
    let mut pieces: Vec<_> =
        split(run.clone(), typical.saturating_mul(7) / 2 + 2 * SECOND).collect();
    // The median hides a minority of another pace, faster or slower.
    let is_slow = typical > 45 * SECOND;
    if is_slow || pieces.len() > FEWEST_BEATS {
        let is_piece = |other: &Range<usize>| {
            pieces.get(pieces.partition_point(|piece| piece.start < other.start)) == Some(other)
        };
        let others =
            split(run, 45 * SECOND).filter(|other| other.len() > FEWEST_BEATS && !is_piece(other));
        let others: Vec<_> = others.take(64).collect();
        if !is_slow {
            pieces.retain(|piece| {
                !others.iter().any(|other| other.start <= piece.start && piece.end <= other.end)
            });
        }
        pieces.extend(others);
    }
    pieces
}

/// `whole` is the length of the run of no-ops that `range` is a part of.
fn episode(
    timeline: &Timeline,
    range: Range<usize>,
    whole: usize,
    tolerated: Tolerated,
    limits: &Thresholds,
) -> Option<Episode> {
    let run = &timeline.passes[range.clone()];
    let [noops, guessed] = count_each(run.len(), |at| {
        [run[at].is_noop(), run[at].outcome == Outcome::Noop(Basis::Repeated)]
    });
    let (start, end) = span_of(run);
    if noops < limits.noop_passes.max(run.len() / FEWEST_NOOPS_ONE_IN)
        || end - start < micros(limits.noop_span)
    {
        return None;
    }
    let mut gaps = Rhythm::gaps(starts(run));
    let rhythm = Rhythm::of_gaps(&mut gaps, timeline.log.whole_seconds);
    if gaps.len() + 1 < FEWEST_BEATS.min(limits.noop_passes)
        || (timeline.object.is_none() && rhythm.is_none())
    {
        return None;
    }
    let in_short_gaps: Micros = gaps.iter().filter(|&&gap| gap < micros(limits.noop_gap)).sum();
    // An uneven pace is judged by its longer gaps, so that the verdict holds wherever the log is cut.
    let rank = if rhythm.is_none() { gaps.len() * 3 / 4 } else { gaps.len() / 2 };
    let pace = if gaps.is_empty() { 0 } else { *gaps.select_nth_unstable(rank).1 };
    let ongoing =
        timeline.passes[range.end..].iter().take(3).all(|pass| pass.outcome != Outcome::Changed)
            && timeline.ends_within_three(end, pace);
    // Events that the log does not show also make passes repeat, and by chance they come in
    // clusters. So without the log's word for it, a short run that is over needs a period, and a
    // small part of a slower run needs one with hardly a beat missing.
    let beats_fill = |share: f64| {
        rhythm
            .is_some_and(|rhythm| rhythm.period * gaps.len() as f64 >= share * seconds(end - start))
    };
    let may_be_chance =
        if 2 * run.len() < whole { !beats_fill(0.9) } else { !ongoing && !beats_fill(0.75) };
    if may_be_chance && guessed > 0 && noops < CHANCE_CLUSTER * limits.noop_passes {
        return None;
    }
    // Retries after edits, and a wait for errors to clear, also mix errors with repeats.
    let is_long = gaps.len() >= (if ongoing { 2 } else { CHANCE_CLUSTER }) * limits.noop_passes;
    if tolerated == Tolerated::AllErrors && !(is_long && beats_fill(0.75)) {
        return None;
    }
    // With no object to watch, a controller can only poll, as Karpenter's do.
    let polls_by_design = timeline.is_singleton && run[0].id != 0;
    let severity = if 2 * in_short_gaps >= end - start && !polls_by_design {
        severity(ongoing, (start, end), limits)
    } else {
        beats_fill(0.75).then_some(Severity::Info)?
    };
    Some(Episode { range, noops, rhythm, ongoing, severity })
}
