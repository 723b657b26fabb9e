//! `hot-loop`: passes back to back, with no new input.

use std::ops::Range;

use super::draft::{fate, length, micros, severity, span_of, starts, worst_of};
use crate::kinds::Kind;
use crate::passes::{Outcome, Pass, Topic};
use crate::profiles::Marks;
use crate::records::time::seconds;
use crate::records::{Micros, SECOND};
use crate::report::{Finding, span};
use crate::settings::Thresholds;
use crate::timelines::{Rhythm, Timeline, count_each, rounded};

/// Without an object's name, a burst over many objects looks the same for a while.
const NAMELESS_SPAN: Micros = 30 * SECOND;
/// A burst that ends this soon, and whose passes keep differing, was converging.
const CONVERGES_WITHIN: Micros = 60 * SECOND;
/// The passes that it may take a loop to wind up.
const LAST_PASSES: usize = 3;

/// The stretches of the timeline's passes that are hot loops.
pub fn episodes(timeline: &Timeline, limits: &Thresholds) -> Vec<Range<usize>> {
    let passes = &timeline.passes;
    if passes.len() < limits.hot_passes {
        return Vec::new();
    }
    let longest_gap = micros(limits.hot_gap) * 5 / 4;
    let mut episodes: Vec<Range<usize>> = Vec::new();
    let mut end = 0;
    for run in passes.chunk_by(|before, pass| {
        pass.start - before.start <= longest_gap && !pass.has(Marks::NEW_INPUT)
    }) {
        let range = end..end + run.len();
        end = range.end;
        // A hiccup does not end a loop that is under way.
        let resumes = |episode: &&mut Range<usize>| {
            episode.end == range.start
                && run.len() > 1
                && !run[0].has(Marks::NEW_INPUT)
                && run[0].start - passes[range.start - 1].start <= 3 * longest_gap
        };
        if let Some(episode) = episodes.last_mut().filter(resumes) {
            episode.end = range.end;
        } else if run.len() >= limits.hot_passes.max(2) {
            episodes.push(range);
        }
    }
    episodes.retain(|range| is_hot(timeline, range, limits));
    episodes
}

fn is_hot(timeline: &Timeline, range: &Range<usize>, limits: &Thresholds) -> bool {
    let run = &timeline.passes[range.clone()];
    let (start, end) = span_of(run);
    let longest_gap = micros(limits.hot_gap) * 21 / 20;
    let [short_gaps, failed] = count_each(run.len(), |at| {
        [
            at > 0 && run[at].start - run[at - 1].start <= longest_gap,
            run[at].outcome == Outcome::Error,
        ]
    });
    // The median gap is short.
    let is_fast = 2 * short_gaps >= run.len() - 1;
    let is_novel = |at: &usize| {
        let pass = &run[*at];
        // "Created pod web-7" is news after "Created pod web-6".
        let is_alike = |earlier: &Pass| {
            earlier.wording == pass.wording && (pass.verbs == 0 || earlier.values == pass.values)
        };
        pass.has(Marks::ADVANCED) || !run[at.saturating_sub(6)..*at].iter().any(is_alike)
    };
    let is_converging = || {
        end - start < CONVERGES_WITHIN
            && !is_ongoing(timeline, range)
            && 5 * (1..run.len()).filter(is_novel).count() > run.len()
    };
    // A test suite goes through a few short lives of one name. Very many are a fight, and so are
    // those with no pass between the first and the last.
    let lives = run.chunk_by(|pass, next| !pass.has(Marks::DELETED) || next.has(Marks::DELETED));
    let is_few_lives = || {
        end - start < micros(limits.error_after)
            && lives.clone().all(|life| life.len() < limits.hot_passes)
            && lives.clone().count() <= limits.hot_passes.min(run.len() / 3)
    };
    is_fast
        && !is_few_lives()
        && 2 * failed < run.len()
        && (timeline.object.is_some() || end - start >= NAMELESS_SPAN)
        && !is_converging()
}

fn is_ongoing(timeline: &Timeline, range: &Range<usize>) -> bool {
    let run = &timeline.passes[range.clone()];
    let recent =
        run[run.len().saturating_sub(20)..].windows(2).map(|pair| pair[1].start - pair[0].start);
    timeline.ends_within_three(span_of(run).1, recent.max().unwrap_or(0).max(SECOND / 2))
        && !ends_otherwise(run, timeline.log.end)
}

/// Whether its last pass is whole and says something new in place of what all the others said,
/// as when the object is ready at last, or gone. The few passes before may be on their way there.
fn ends_otherwise(run: &[Pass], log_end: Micros) -> bool {
    let usual = || run.iter().rev().skip(LAST_PASSES).take(256);
    let (Some(last), Some(model)) = (run.last(), usual().next()) else { return false };
    let (ever, always) =
        usual().fold((0, !0), |(ever, always), it| (ever | it.templates, always & it.templates));
    // Two lines may share a bit of `templates`, which hides that one is lacking.
    let lacks_usual = always & !last.templates != 0 || usual().all(|it| it.lines == last.lines);
    let is_gone = last.has(Marks::DELETED) && !usual().any(|pass| pass.has(Marks::DELETED));
    // A log that ends with that pass may have been cut at a rare line of the loop.
    let is_new = last.has(Marks::CLOSING | Marks::END)
        && log_end - last.end() >= SECOND / 1000
        && last.templates & !ever != 0
        && lacks_usual
        && usual().all(|pass| pass.last_template == model.last_template);
    last.outcome != Outcome::Error && (is_gone || is_new)
}

pub fn detect(
    timeline: &Timeline,
    episodes: &[Range<usize>],
    limits: &Thresholds,
) -> Option<Finding> {
    let weight = |range: &&Range<usize>| {
        let ongoing = is_ongoing(timeline, range);
        (
            severity(ongoing, span_of(&timeline.passes[(*range).clone()]), limits),
            ongoing,
            range.len(),
        )
    };
    let (range, among) = worst_of(episodes.iter(), weight)?;
    let (severity, ongoing, count) = weight(&range);
    let run: &[Pass] = &timeline.passes[range.clone()];
    let (start, end) = span_of(run);
    let lower_bound = run.iter().any(|pass| timeline.habits.is_sampled(pass));
    let mean_gap = seconds(end - start) / (count - 1) as f64;
    let pace = match mean_gap {
        0.0 => "all within one tick of the clock".to_owned(),
        ..0.5 => format!("{} a second", rounded(1.0 / mean_gap)),
        _ => format!("one every {}", span(mean_gap)),
    };
    let message = format!(
        "{}{count} passes back to back in {}, {pace}{among}, {} (limit: {} in a row within {} of each other){}.",
        if lower_bound { "At least " } else { "" },
        length(end - start),
        fate(ongoing),
        limits.hot_passes,
        length(micros(limits.hot_gap)),
        if lower_bound {
            "; zap's sampler dropped lines, so the counts are lower bounds"
        } else {
            ""
        },
    );
    let hint = "Look for a write that triggers the next pass, such as a timestamp in status or a field that another controller sets back, or for a requeue with no delay.";
    let finding = timeline.finding(Kind::HotLoop, "", (start, end), |topic| *topic == Topic::Pass);
    let finding =
        finding.with_rhythm(Rhythm::of(starts(run), timeline.log.whole_seconds)).with_noops(run);
    let period_s = finding.period_s.or((mean_gap > 0.0).then(|| rounded(mean_gap)));
    Some(Finding {
        severity,
        ongoing,
        count: count as u64,
        lower_bound,
        period_s,
        message,
        hint: hint.into(),
        ..finding
    })
}
