//! Forgets old passes and idle objects, so that a log can be followed for days.

use std::collections::HashSet;
use std::time::Duration;

use super::assemble::Assembler;
use super::pass::Pass;
use super::reading::{Content, Reading};
use super::session::Session;
use super::track::{LONGEST_RETRY, Track};
use crate::records::{Micros, SECOND};
use crate::settings::{Settings, Thresholds};

/// The passes, errors and changes that are kept, shared out among the objects.
const KEPT: usize = 50_000;
/// However many objects there are, each keeps this many, or what its limits need.
const FEWEST_KEPT: usize = 32;
/// One error may be reported on this many lines.
const LINES_OF_AN_ERROR: usize = 3;
/// The latest objects are kept however idle they are.
const KEPT_OBJECTS: usize = 10_000;
/// An object takes about as much room as this many passes.
const OBJECT_WEIGHT: usize = 8;
/// Of the other objects, none that was seen this lately is forgotten.
const SHORTEST_IDLE: Micros = 180 * SECOND;

/// A log's tracks, whether it is still being read or not.
pub(crate) trait Forgetful {
    fn tracks(&self) -> &[Track];
    fn forget(&mut self, plan: &Plan<'_>);

    /// How much it holds, in passes.
    fn weight(&self) -> usize {
        self.tracks()
            .iter()
            .map(|track| OBJECT_WEIGHT + track.lengths().iter().sum::<usize>())
            .sum()
    }
}

/// The weight at which to forget next, given that which was left last time. Since it grows by a
/// share, the work of forgetting stays in step with the lines that are read.
pub(crate) fn next_forgetting(weight: usize) -> usize {
    weight.max(KEPT) + KEPT.max(weight / 2)
}

/// What to forget.
pub(crate) struct Plan<'a> {
    /// About this many of each object's passes stay.
    keep: usize,
    /// `--settle` counts from an object's first line, so that stays too.
    keep_first: bool,
    now: Micros,
    idle: Micros,
    flap_window: Micros,
    /// Objects last seen before this are not among the latest.
    crowded_out: Micros,
    /// The names of objects that stay however idle they are.
    spared: HashSet<&'a str>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new<'t>(
        tracks: impl Iterator<Item = &'t Track> + Clone,
        settings: &Settings,
        spared: HashSet<&'a str>,
    ) -> Self {
        let limits = || settings.all_thresholds();
        let mut times: Vec<_> = tracks.clone().map(Track::last_seen).collect();
        times.sort_unstable();
        let longest = |of: fn(&Thresholds) -> Duration| {
            (limits().map(of).max().unwrap_or_default().as_secs_f64() * SECOND as f64) as Micros
        };
        Self {
            keep: limits()
                .map(needed)
                .fold(fair_share(tracks.flat_map(Track::lengths).collect()), usize::max),
            keep_first: limits().any(|limits| !limits.settle.is_zero()),
            now: times.last().copied().unwrap_or_default(),
            idle: SHORTEST_IDLE.max(longest(|limits| limits.noop_gap).saturating_mul(7) / 2),
            flap_window: longest(|limits| limits.flap_window),
            crowded_out: times.len().checked_sub(KEPT_OBJECTS).map_or(Micros::MIN, |at| times[at]),
            spared,
        }
    }

    /// Shortens the track, and says whether it stays at all.
    fn apply(&self, track: &mut Track) -> bool {
        let seen = track.last_seen();
        let failed_last = track
            .extras
            .as_ref()
            .and_then(|extras| extras.failures.last())
            .is_some_and(|failure| failure.time >= seen);
        let idle = if failed_last { self.idle.max(LONGEST_RETRY) } else { self.idle };
        if seen < self.crowded_out
            && self.now.saturating_sub(seen) > idle
            && !self.spared.contains(&*track.identity.name)
        {
            return false;
        }
        // Detectors compare an object's errors with its passes, so all are cut at one time.
        let start = |pass: &Pass| pass.start;
        let error_lines = self.keep.saturating_mul(LINES_OF_AN_ERROR);
        let cuts = [
            oldest_kept(&track.passes, self.keep, start),
            track.loose.as_ref().and_then(|loose| oldest_kept(&loose.passes, self.keep, start)),
            track.extras.as_ref().and_then(|extras| {
                oldest_kept(&extras.failures, error_lines, |failure| failure.time)
            }),
        ];
        let cut = cuts.into_iter().flatten().max().unwrap_or(Micros::MIN);
        self.shorten(&mut track.passes, cut, start);
        if let Some(loose) = &mut track.loose {
            self.shorten(&mut loose.passes, cut, start);
        }
        if let Some(extras) = &mut track.extras {
            self.shorten(&mut extras.failures, cut, |failure| failure.time);
            // A slow flap needs its whole window, however fast the passes come.
            let changes = &mut extras.changes.list;
            let cut = cut.min(seen.saturating_sub(self.flap_window));
            let cut = oldest_kept(changes, self.keep, |change| change.time)
                .map_or(cut, |oldest| oldest.max(cut));
            self.shorten(changes, cut, |change| change.time);
        }
        true
    }

    fn shorten<T>(&self, list: &mut Vec<T>, cut: Micros, time: impl Fn(&T) -> Micros) {
        let old = list.iter().take_while(|item| time(item) < cut).count();
        // A clock that stands still or runs backwards must not keep everything.
        let old = old.max(list.len().saturating_sub(self.keep.saturating_mul(LINES_OF_AN_ERROR)));
        if old > 0 {
            list.drain(usize::from(self.keep_first)..old);
            list.shrink_to(2 * list.len());
        }
    }
}

/// The time from which `keep` items remain, if there are more.
fn oldest_kept<T>(list: &[T], keep: usize, time: impl Fn(&T) -> Micros) -> Option<Micros> {
    list.len().checked_sub(keep).filter(|&at| at > 0).map(|at| time(&list[at]))
}

/// The passes that it takes to see any fault under these limits.
fn needed(limits: &Thresholds) -> usize {
    let in_five_minutes = limits.max_noop_rate.map_or(0.0, |rate| rate * 5.0) as usize;
    let counts = [
        limits.noop_passes,
        limits.hot_passes,
        limits.error_repeats,
        limits.conflicts,
        limits.flap_changes,
        in_five_minutes,
    ];
    counts.into_iter().map(|count| count.saturating_add(count / 2)).fold(FEWEST_KEPT, usize::max)
}

/// The longest that a list may be for all to fit: short lists leave their room to long ones.
fn fair_share(mut lengths: Vec<usize>) -> usize {
    lengths.sort_unstable();
    let mut room = KEPT;
    for (at, &length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - at);
        if length > share {
            return share;
        }
        room -= length;
    }
    KEPT
}

impl Track {
    /// Of its passes with an ID and without, its errors and its changes.
    fn lengths(&self) -> [usize; 4] {
        let (failures, changes) = self
            .extras
            .as_ref()
            .map_or((0, 0), |extras| (extras.failures.len(), extras.changes.list.len()));
        [
            self.passes.len(),
            self.loose.as_ref().map_or(0, |loose| loose.passes.len()),
            failures,
            changes,
        ]
    }

    fn last_seen(&self) -> Micros {
        let extras = self.extras.iter().flat_map(|extras| {
            [
                extras.failures.last().map(|failure| failure.time),
                extras.changes.list.last().map(|change| change.time),
            ]
        });
        extras.flatten().fold(self.rhythm.last_line, Micros::max)
    }
}

impl Forgetful for Reading {
    fn tracks(&self) -> &[Track] {
        match &self.content {
            Content::Log { tracks, .. } => tracks,
            _ => &[],
        }
    }

    fn forget(&mut self, plan: &Plan<'_>) {
        if let Content::Log { tracks, .. } = &mut self.content {
            tracks.retain_mut(|track| plan.apply(track));
            tracks.shrink_to_fit();
        }
    }
}

impl Forgetful for Session<'_> {
    fn tracks(&self) -> &[Track] {
        self.assembler.as_ref().map_or(&[], |assembler| &assembler.directory.tracks)
    }

    fn forget(&mut self, plan: &Plan<'_>) {
        if let Some(assembler) = &mut self.assembler {
            assembler.retain_tracks(|track| plan.apply(track));
        }
    }
}

impl Assembler {
    /// Drops tracks, and renumbers the others wherever they are referred to.
    fn retain_tracks(&mut self, mut stays: impl FnMut(&mut Track) -> bool) {
        let directory = &mut self.directory;
        let (mut numbers, mut next) = (Vec::new(), 0..);
        directory.tracks.retain_mut(|track| {
            let stays = stays(track);
            numbers.push(if stays { next.next() } else { None });
            stays
        });
        // For each old number, the nearest namesake that stays: itself, or else an earlier one.
        let mut heirs: Vec<Option<u32>> = Vec::with_capacity(numbers.len());
        for (number, earlier) in numbers.iter().zip(std::mem::take(&mut directory.namesakes)) {
            let earlier = earlier.and_then(|earlier| heirs[earlier as usize]);
            directory.namesakes.extend(number.map(|_| earlier));
            heirs.push(number.or(earlier));
        }
        let renumber = |table: &[Option<u32>], track: &mut u32| {
            table[*track as usize].map(|new| *track = new).is_some()
        };
        directory.by_name.renumber(|track| heirs[track as usize]);
        directory.by_subject.renumber(|track| numbers[track as usize]);
        directory.by_id.retain(|track| renumber(&numbers, track));
        for stream in self.streams.values_mut() {
            stream.recent.take_if(|recent| !renumber(&numbers, &mut recent.track));
            stream.parents.renumber(|track| numbers[track as usize]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_lists_leave_their_room_to_long_ones() {
        assert_eq!(fair_share(vec![KEPT, 0, 1000, 3 * KEPT]), (KEPT - 1000) / 2);
        assert_eq!(fair_share(vec![10, 20]), KEPT);
    }
}
