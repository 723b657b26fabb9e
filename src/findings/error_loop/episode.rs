//! One stretch of failing: its pace, its length and how it ended.

use crate::findings::draft::Span;
use crate::passes::{Outcome, Pass};
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};
use crate::timelines::{Rhythm, Timeline, median};

/// Errors that are typically further apart than this are a loop only if they keep a pace.
pub const SPORADIC: Micros = 60 * SECOND;

/// Repeats of one error, or of several that took over from each other.
pub struct Episode {
    /// At least two.
    pub times: Vec<Micros>,
    /// Each error in turn.
    pub causes: Vec<Cause>,
    pub gave_up: bool,
    /// It said so before and went on, as an HTTP client does within each retry.
    pub gave_up_before: bool,
}

pub struct Cause {
    pub key: u32,
    pub repeats: usize,
}

pub enum Ending {
    StillFailing,
    Recovered,
    GaveUp,
    Restarted,
    Stopped,
}

impl Episode {
    pub fn span(&self) -> Span {
        (self.times[0], self.times[self.times.len() - 1])
    }

    /// How long the object went without a success, counting other errors just before and after.
    pub fn failing_for(&self, timeline: &Timeline, shows_successes: bool) -> Micros {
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

    /// Whether all its errors are those of one short pass, such as one for each member.
    pub fn is_within_a_pass(&self, timeline: &Timeline) -> bool {
        let (start, end) = self.span();
        let holds_all = |pass: &Pass| {
            // Without an ID, it takes a first and a last line beside the errors to be sure.
            let is_enclosed = pass.marks.contains(Marks::OPENING | Marks::CLOSING)
                && usize::from(pass.lines) >= self.times.len() + 2
                && pass.end() > end;
            pass.has(Marks::FAILED)
                && (pass.surely_lasts_until(end) || is_enclosed)
                && usize::from(pass.lines) >= self.times.len()
        };
        end - start < 5 * SECOND && timeline.begun_by(start).last().is_some_and(holds_all)
    }

    pub fn last_key(&self) -> u32 {
        self.causes[self.causes.len() - 1].key
    }

    pub fn gaps(&self) -> impl DoubleEndedIterator<Item = Micros> {
        self.times.windows(2).map(|pair| pair[1] - pair[0])
    }

    /// Whether the waits grow by steps, at first or throughout.
    pub fn backs_off(&self) -> bool {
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
    pub fn is_retrying(&self) -> bool {
        let is_frequent = median(&mut Rhythm::gaps(self.times.iter().copied()))
            .is_some_and(|gap| gap <= SPORADIC);
        let is_steady = || {
            Rhythm::of(self.times.iter().copied(), true)
                .is_some_and(|rhythm| 4 * rhythm.missed_beats as usize <= self.times.len())
        };
        is_frequent || is_steady() || self.backs_off()
    }

    /// How long the next retry may take.
    pub fn next_gap(&self) -> Micros {
        let mut recent: Vec<_> = self.gaps().rev().take(12).collect();
        let last = recent[0];
        // A restart's downtime is no gap between retries, but the pause between bursts is.
        recent.sort_unstable();
        let mean = recent.iter().take(recent.len() - 1).sum::<Micros>() / recent.len() as Micros;
        recent[recent.len().saturating_sub(2)].max(last).max(mean)
    }

    pub fn ending(&self, timeline: &Timeline) -> Ending {
        let end = self.span().1;
        let later = &timeline.passes[timeline.passes.partition_point(|pass| pass.start < end)..];
        // With whole seconds, the passes of the last error's second may be on either side of it.
        let after = later[..later.partition_point(|pass| pass.start == end)]
            .iter()
            .rposition(|pass| pass.outcome == Outcome::Error)
            .map_or(0, |at| at + 1);
        // The log's last pass may be about to fail, unless it has got further than those that did.
        let failed =
            timeline.begun_by(end).iter().rev().filter(|pass| pass.outcome == Outcome::Error);
        let of_failed = failed.take(64).map(|pass| pass.templates).reduce(|all, more| all | more);
        let succeeded = later.iter().enumerate().skip(after).take(64).any(|(at, pass)| {
            pass.outcome != Outcome::Error
                && (pass.has(Marks::END | Marks::CLOSING)
                    || pass.start < timeline.log.end - SECOND
                    || at + 1 < later.len()
                    || (pass.lines > 1
                        && !pass.has(Marks::WORKING)
                        && of_failed.is_some_and(|known| pass.templates & !known != 0)))
        });
        let process_end = timeline.log.process_ends.iter().find(|&&time| time >= end);
        // A lease that cannot be renewed is no object of the controller beside it.
        let is_reconcile = |pass: &Pass| {
            timeline.family().is_some()
                || pass.lines > 1
                || pass.has(Marks::RECONCILING | Marks::START | Marks::END)
        };
        if succeeded {
            Ending::Recovered
        } else if (!self.gave_up || self.gave_up_before)
            && timeline.ends_within_three(end, self.next_gap())
        {
            Ending::StillFailing
        } else if self.gave_up {
            Ending::GaveUp
        } else if process_end.is_some_and(|&time| {
            // A replica's log may just end sooner than another's.
            time <= timeline.log.last_start && time - end <= 3 * self.next_gap() + SECOND
        }) {
            Ending::Restarted
        } else if timeline.habits.successes > 0
            && timeline.passes.len() > 1
            && timeline.passes.iter().rev().take(64).any(is_reconcile)
            && 10 * timeline.habits.ended.max(timeline.habits.closed)
                > 5 * timeline.habits.successes
        {
            // This controller logs its successes, and there was none.
            Ending::GaveUp
        } else {
            Ending::Stopped
        }
    }
}
