//! Judges the runs of an archive while it is still being read, so that they need not all be held.
//!
//! Archivers store a folder's files together, so a run that the archive has left is most likely
//! complete. Whether it was is checked at the end.

use rayon::prelude::*;

use super::place::{Place, ancestors};
use super::runs::by_run;
use super::streams::{Stream, in_order};

/// The latest runs stay open, since a job's loose files may follow its bundle.
const OPEN_RUNS: usize = 4;

pub(super) struct EarlyRuns<'a, R, T> {
    judge: &'a (dyn Fn(String, Vec<Stream<R>>) -> T + Sync),
    judged: Vec<Judged<T>>,
    /// Grows with what is held, so that one huge run is not grouped again and again.
    next_look: usize,
}

struct Judged<T> {
    run: String,
    places: Vec<Place>,
    verdict: T,
}

impl<'a, R: Send + Sync, T: Send + Sync> EarlyRuns<'a, R, T> {
    pub fn new(judge: &'a (dyn Fn(String, Vec<Stream<R>>) -> T + Sync)) -> Self {
        Self { judge, judged: Vec::new(), next_look: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.judged.is_empty()
    }

    /// Judges, and takes out of `held`, the runs that the archive seems to have left.
    pub fn relieve(&mut self, held: &mut Vec<Stream<R>>) {
        let Some(latest) = held.last().filter(|_| held.len() >= self.next_look) else { return };
        let latest = latest.entry.place.clone();
        let numbered = std::mem::take(held).into_iter().enumerate().collect();
        let mut runs: Vec<_> = by_run(numbered, |(_, stream)| &stream.entry.place).collect();
        runs.sort_by_key(|(_, streams)| streams.last().map(|(number, _)| *number));
        let recent = runs.split_off(runs.len().saturating_sub(OPEN_RUNS));
        let (around, left): (Vec<_>, Vec<_>) = runs
            .into_iter()
            .partition(|(run, _)| ancestors(latest.folder()).any(|folder| folder == run));
        held.extend(in_order(
            around.into_iter().chain(recent).flat_map(|(_, streams)| streams).collect(),
        ));
        self.next_look = 2 * held.len();
        let judge = self.judge;
        self.judged.par_extend(
            left.into_par_iter()
                .map(|(run, streams)| Judged::new(judge, run, in_order(streams).collect())),
        );
    }

    /// The verdicts on all runs, in the order of their names; none if any run was judged too soon.
    pub fn finish(mut self, held: Vec<Stream<R>>) -> Option<Vec<T>> {
        let (judge, rest) =
            (self.judge, by_run(held, |stream| &stream.entry.place).collect::<Vec<_>>());
        self.judged.par_extend(
            rest.into_par_iter().map(|(run, streams)| Judged::new(judge, run, streams)),
        );
        self.judged.sort_by(|a, b| a.run.cmp(&b.run));
        let places = self
            .judged
            .iter()
            .flat_map(|judged| judged.places.iter().map(|place| (place, &judged.run)));
        let is_right = by_run(places.collect(), |(place, _)| place)
            .all(|(run, places)| places.iter().all(|(_, judged_as)| **judged_as == run));
        let is_whole = self.judged.windows(2).all(|pair| pair[0].run != pair[1].run);
        (is_right && is_whole)
            .then(|| self.judged.into_iter().map(|judged| judged.verdict).collect())
    }
}

impl<T> Judged<T> {
    fn new<R>(
        judge: &dyn Fn(String, Vec<Stream<R>>) -> T,
        run: String,
        streams: Vec<Stream<R>>,
    ) -> Self {
        let places = streams.iter().map(|stream| stream.entry.place.clone()).collect();
        Self { verdict: judge(run.clone(), streams), run, places }
    }
}
