//! What all detectors share: when a loop is still going, how bad it is, and its evidence.

use std::ops::Range;
use std::time::Duration;

use super::id;
use crate::kinds::Kind;
use crate::passes::{Outcome, Pass, Quote, Topic};
use crate::records::time::{seconds, to_datetime};
use crate::records::{Micros, SECOND};
use crate::report::{Basis, Evidence, Finding, ObjectRef, Severity, Strip, span};
use crate::settings::Thresholds;
use crate::timelines::{PASSES, Rhythm, Timeline, count_each, in_pieces, rounded};

const SLICES: usize = 120;
const QUOTED: usize = 4;

/// From the first time to the last.
pub type Span = (Micros, Micros);

pub fn micros(duration: Duration) -> Micros {
    duration.as_micros().min(Micros::MAX as u128 / 8) as Micros
}

pub fn length(time: Micros) -> String {
    span(seconds(time))
}

/// The first and last start of the passes whose times are good.
pub fn span_of(passes: &[Pass]) -> Span {
    let mut starts = starts(passes);
    let first = starts.next().unwrap_or_default();
    (first, starts.next_back().unwrap_or(first))
}

pub fn starts(passes: &[Pass]) -> impl DoubleEndedIterator<Item = Micros> {
    passes.iter().filter(|pass| pass.is_timed()).map(|pass| pass.start)
}

/// Whether the passes cover most of the time from `start` to `end`.
pub fn covers(passes: &[Pass], start: Micros, end: Micros) -> bool {
    let (first, last) = span_of(passes);
    2 * (last.min(end) - first.max(start)) >= end - start
}

pub fn severity(ongoing: bool, (start, end): Span, limits: &Thresholds) -> Severity {
    if ongoing || end - start >= micros(limits.error_after) {
        Severity::Error
    } else {
        Severity::Warning
    }
}

/// How a message ends.
pub fn fate(ongoing: bool) -> &'static str {
    if ongoing { "still going when the log ends" } else { "and then it stopped" }
}

/// A finding with only its identity.
pub fn blank(
    kind: Kind,
    controller: Option<&str>,
    object: Option<&ObjectRef>,
    detail: &str,
) -> Finding {
    Finding {
        id: id::of(kind, controller, object, detail),
        kind,
        severity: Severity::Warning,
        controller: controller.map(str::to_owned),
        object: object.cloned(),
        run: None,
        workload: None,
        start: None,
        end: None,
        ongoing: false,
        count: 0,
        lower_bound: false,
        period_s: None,
        jitter_s: None,
        missed_beats: None,
        noop_per_minute: None,
        basis: None,
        message: String::new(),
        cause: None,
        trigger: None,
        cause_basis: None,
        fields: Vec::new(),
        writers: Vec::new(),
        wasted_writes_per_minute: None,
        hint: String::new(),
        error: None,
        timeline: None,
        evidence: Vec::new(),
        allowed: None,
        baseline: None,
    }
}

impl Finding {
    pub(super) fn with_rhythm(self, rhythm: Option<Rhythm>) -> Self {
        Self {
            period_s: rhythm.map(|r| r.period),
            jitter_s: rhythm.map(|r| r.jitter),
            missed_beats: rhythm.map(|r| r.missed_beats),
            ..self
        }
    }

    /// Adds the rate of no-ops among `passes`, and the basis on which most of them were judged.
    pub(super) fn with_noops(self, passes: &[Pass]) -> Self {
        const BASES: [Basis; 3] = [Basis::Repeated, Basis::Stated, Basis::Audit];
        let counts = count_each(passes.len(), |at| {
            BASES.map(|basis| passes[at].outcome == Outcome::Noop(basis))
        });
        let noops: usize = counts.iter().sum();
        let (start, end) = span_of(passes);
        Self {
            basis: BASES
                .into_iter()
                .zip(counts)
                .max_by_key(|(_, count)| *count)
                .filter(|_| noops > 0)
                .map(|(basis, _)| basis),
            noop_per_minute: (end > start)
                .then(|| rounded(noops as f64 * 60.0 / seconds(end - start))),
            ..self
        }
    }
}

impl Timeline {
    /// A finding on this timeline over `span`, with the quotes that `is_evidence` accepts.
    pub(super) fn finding(
        &self,
        kind: Kind,
        detail: &str,
        span: Span,
        is_evidence: impl Fn(&Topic) -> bool,
    ) -> Finding {
        Finding {
            workload: self.log.workload.clone(),
            start: to_datetime(span.0),
            end: to_datetime(span.1),
            timeline: self.strip(kind),
            evidence: self.evidence(span, is_evidence),
            ..blank(kind, self.controller.as_deref(), self.object.as_ref(), detail)
        }
    }

    /// Whether the log ends before three more repeats, `pace` apart, were due after `last`.
    pub(super) fn ends_within_three(&self, last: Micros, pace: Micros) -> bool {
        let slack = if self.log.whole_seconds { SECOND } else { SECOND / 2 };
        self.log.end - last <= pace.saturating_mul(3) + slack
    }

    fn evidence(&self, (start, end): Span, is_evidence: impl Fn(&Topic) -> bool) -> Vec<Evidence> {
        let distance = |quote: &&Quote| (start - quote.time).max(quote.time - end).max(0);
        let fitting = || self.quotes.iter().filter(|quote| is_evidence(&quote.topic));
        let mut quotes: Vec<_> = fitting().filter(|quote| distance(quote) == 0).collect();
        if quotes.len() > QUOTED {
            quotes.drain(QUOTED - 1..quotes.len() - 1);
        }
        if quotes.is_empty() {
            quotes.extend(
                fitting()
                    .min_by_key(distance)
                    .or(self.last.as_deref())
                    .or(self.quotes.iter().min_by_key(distance)),
            );
        }
        quotes.into_iter().map(Quote::evidence).collect()
    }

    fn strip(&self, kind: Kind) -> Option<Strip> {
        let rank = |pass: &Pass| match pass.outcome {
            Outcome::Noop(_) => 1,
            Outcome::Changed => 2,
            Outcome::Error => 3,
        };
        let flaps = kind == Kind::Flapping;
        let passes = |range: Range<usize>| {
            (self.passes[range].iter())
                .filter(move |pass| pass.is_timed() && !(flaps && pass.outcome == Outcome::Error))
                .map(move |pass| (pass.start, rank(pass)))
        };
        let failures = self
            .failures()
            .iter()
            .filter(|_| self.passes.is_empty() && !flaps)
            .map(|failure| (failure.time, 3));
        let changes = self.changes().iter().filter(|_| flaps).map(|change| (change.time, 2));
        let (others, all) = (failures.chain(changes), 0..self.passes.len());
        let start =
            passes(all.clone()).take(1).chain(others.clone()).map(|(time, _)| time).min()?;
        let end = self.log.end.max(start + 1);
        let per_slice = SLICES as f64 / (end - start) as f64;
        let mark = |slices: &mut [u8; SLICES], (time, rank): (Micros, u8)| {
            let at = usize::from(((time - start) as f64 * per_slice) as u8).min(SLICES - 1);
            slices[at] = rank.max(slices[at]);
        };
        let scan = |range| {
            let mut slices = [0; SLICES];
            passes(range).for_each(|pass| mark(&mut slices, pass));
            slices
        };
        let mut slices =
            in_pieces(all, PASSES, &scan, &|a, b| std::array::from_fn(|at| a[at].max(b[at])));
        others.for_each(|other| mark(&mut slices, other));
        Some(Strip {
            start: to_datetime(start)?,
            end: to_datetime(end)?,
            slices: slices.iter().map(|&rank| ['.', 'n', 'c', 'e'][usize::from(rank)]).collect(),
        })
    }
}

/// The finding that stands for all episodes of one fault: the worst, with a word on the others.
pub fn worst_of<T>(
    episodes: impl Iterator<Item = T>,
    weight: impl Fn(&T) -> (Severity, bool, usize),
) -> Option<(T, String)> {
    let mut count = 0;
    let worst = episodes.inspect(|_| count += 1).max_by_key(weight)?;
    Some((worst, among(count)))
}

/// What a message says of the worst of this many episodes.
pub fn among(count: usize) -> String {
    if count > 1 { format!(", in the worst of {count} episodes") } else { String::new() }
}
