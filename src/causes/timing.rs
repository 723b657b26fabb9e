//! When a loop's passes start, measured from the pass before.

use crate::passes::Pass;
use crate::records::time::seconds;
use crate::records::{Micros, SECOND};
use crate::report::Finding;
use crate::timelines::{Timeline, median};

/// A pass that starts sooner than this after the last was already queued.
const AT_ONCE: f64 = 0.1;

pub struct Timing<'a> {
    pub passes: &'a [Pass],
    /// Seconds from one start to the next, if that is regular.
    pub period: Option<f64>,
    /// The typical seconds from one start to the next, and from one end to the next start.
    pub gap: f64,
    pub idle: f64,
    /// Beats that did not come. A timer of the controller's own misses none.
    pub missed_beats: u64,
    pub whole_seconds: bool,
}

impl<'a> Timing<'a> {
    pub fn of(passes: &'a [Pass], timeline: &Timeline, finding: &Finding) -> Self {
        let whole_seconds = timeline.log.whole_seconds;
        let typical = |from: fn(&Pass) -> Micros| {
            let gaps = passes.windows(2).map(|pair| pair[1].start - from(&pair[0]));
            let mut gaps: Vec<_> = gaps.take(10_000).collect();
            let middle = median(&mut gaps).unwrap_or(0);
            // Whole seconds hide short gaps, which the mean of the usual ones shows.
            let usual = gaps.iter().filter(|&&gap| whole_seconds && (gap - middle).abs() <= SECOND);
            let (count, sum) = usual.fold((0, 0), |(count, sum), gap| (count + 1, sum + gap));
            seconds(if count > 0 { sum / count } else { middle }).max(0.0)
        };
        Self {
            passes,
            period: finding.period_s,
            gap: typical(|pass| pass.start),
            idle: typical(Pass::end),
            missed_beats: finding
                .missed_beats
                .filter(|_| timeline.habits.sampled.is_empty())
                .unwrap_or(0),
            whole_seconds,
        }
    }

    /// Whether each pass starts as soon as the last has ended.
    pub fn is_back_to_back(&self) -> bool {
        self.idle < AT_ONCE.max(self.gap / 10.0) && !self.comes_in_pairs()
    }

    /// Whether about every other pass follows at once, and the rest only after a pause.
    pub fn comes_in_pairs(&self) -> bool {
        let is_prompt = |pair: &[Pass]| seconds(pair[1].start - pair[0].end()) < AT_ONCE;
        let sample = &self.passes[..self.passes.len().min(1000)];
        let turns = sample
            .windows(3)
            .filter(|three| is_prompt(&three[..2]) != is_prompt(&three[1..]))
            .count();
        // In whole seconds any pace of about two a second looks like this.
        let can_tell = !self.whole_seconds || self.period.is_none_or(|period| period > 2.0);
        can_tell && 3 * turns > 2 * sample.len()
    }

    /// Whether the log shows how long each pass takes.
    pub fn shows_ends(&self) -> bool {
        self.gap > self.idle && !self.whole_seconds
    }

    /// Whether each pass starts a round time after the last has ended, as a requeue does.
    pub fn has_fixed_delay(&self) -> bool {
        // Where a pass is one line, what looks like a wait may be its work.
        let shortest = if self.shows_ends() { 0.5 } else { 1.0 };
        let round = (self.idle * 2.0).round() / 2.0;
        self.period.is_some()
            && self.missed_beats == 0
            && !self.is_back_to_back()
            && !self.comes_in_pairs()
            && round >= shortest
            && (self.idle - round).abs() < 0.03 + round / 100.0
            && !self.keeps_a_schedule()
    }

    /// Whether the passes keep to a clock. A requeue only ever runs late, and so drifts; a pass that
    /// something else sets off makes up for the lateness of the one before.
    pub fn keeps_a_schedule(&self) -> bool {
        let Some(period) = self.period.filter(|&period| period >= 1.0) else { return false };
        let beat = (period * 2.0).round() as Micros * SECOND / 2;
        let gaps = self.passes.windows(2).map(|pair| pair[1].start - pair[0].start - beat);
        let lateness: Vec<_> = gaps.filter(|late| late.abs() <= SECOND.min(beat / 2)).collect();
        let early = lateness.iter().filter(|&&late| late < -SECOND / 2000).count();
        let drift = lateness.iter().sum::<Micros>().abs();
        let largest = lateness.iter().map(|late| late.abs()).max().unwrap_or(0);
        let is_half = self.whole_seconds && beat % SECOND != 0;
        !is_half && 5 * early >= lateness.len().max(5) && drift <= 2 * largest
    }
}
