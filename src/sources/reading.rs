//! Reads the files of a plan on all cores, and hands over each run as soon as it is complete.

use std::io::Read;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Input;
use super::copies::originals;
use super::early::EarlyRuns;
use super::entry::{LeftOut, skipped};
use super::listing::File;
use super::progress::Progress;
use super::runs::{Group, Plan, by_run};
use super::streams::{Stream, StreamReader, in_order, lock};

/// How many of the next files may be on their way from object storage.
const FILES_AHEAD: usize = 16;

/// All that was read of one cluster or CI run, without copies.
pub(crate) struct Run<R> {
    /// The path of its folder, from the folder above all inputs.
    pub name: String,
    pub readings: Vec<R>,
    /// Whether the scan may have other runs, here or in another shard.
    pub is_one_of_many: bool,
    /// Whether another shard has a part of this run too, and is the one to count it.
    pub counted_elsewhere: bool,
}

/// Calls `read` with each stream and `judge` with each run. Only the runs in hand are held in
/// memory. What comes back is in the same order at any thread count.
///
/// Both may be called again for an archive whose runs are not stored one after another, so only
/// what they return should count.
pub(crate) fn read_runs<R: Send + Sync, T: Send + Sync>(
    plan: Plan,
    show_progress: bool,
    read: impl Fn(&Input, &mut dyn Read) -> R + Sync,
    judge: impl Fn(Run<R>) -> T + Sync,
) -> (Vec<T>, LeftOut) {
    let Plan { groups, has_one_group, left_out } = plan;
    let pending: Vec<Pending<'_, R, T>> = groups.iter().map(Pending::new).collect();
    let queue: Vec<(&Pending<'_, R, T>, &File)> = (pending.iter())
        .flat_map(|pending| pending.group.files.iter().map(move |file| (pending, file)))
        .collect();
    let progress = Progress::new(queue.iter().map(|(_, file)| *file), show_progress);
    let reader = StreamReader { read: &read, progress: &progress, has_one_file: queue.len() == 1 };
    let driver = Driver { reader, judge: &judge, has_one_group, left_out: Mutex::new(left_out) };

    let next = AtomicUsize::new(0);
    // Taking files in order finishes runs in order, which a parallel iterator would not.
    let work = || {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(&(pending, file)) = queue.get(position) else { return };
            queue[position..].iter().take(FILES_AHEAD).for_each(|(_, file)| file.prefetch());
            driver.take(pending, position, file);
            progress.finish_file();
        }
    };
    rayon::scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(queue.len()) {
            scope.spawn(|_| work());
        }
        work();
    });

    let mut left_out = std::mem::take(&mut *lock(&driver.left_out));
    let mut verdicts = Vec::new();
    for (verdict, copies) in
        pending.iter().flat_map(|group| std::mem::take(&mut *lock(&group.judged)))
    {
        verdicts.push(verdict);
        left_out.append(copies);
    }
    left_out.failed.sort_by(|a, b| (&a.path, &a.error).cmp(&(&b.path, &b.error)));
    left_out.skipped.sort_by(|a, b| (&a.path, &a.reason).cmp(&(&b.path, &b.reason)));
    (verdicts, left_out)
}

/// The verdict on a run, and the copies that were left out of it.
type Judged<T> = (T, LeftOut);

/// A group whose files are being read.
struct Pending<'a, R, T> {
    group: &'a Group,
    files: Mutex<Vec<(usize, Vec<Stream<R>>)>>,
    judged: Mutex<Vec<Judged<T>>>,
}

impl<'a, R, T> Pending<'a, R, T> {
    fn new(group: &'a Group) -> Self {
        Self { group, files: Mutex::default(), judged: Mutex::default() }
    }

    /// Returns all streams of the group, in order, if this file was its last.
    fn add(&self, position: usize, streams: Vec<Stream<R>>) -> Option<Vec<Stream<R>>> {
        let mut files = lock(&self.files);
        files.push((position, streams));
        (files.len() == self.group.files.len())
            .then(|| in_order(std::mem::take(&mut *files)).flatten().collect())
    }
}

struct Driver<'a, R, T> {
    reader: StreamReader<'a, R>,
    judge: &'a (dyn Fn(Run<R>) -> T + Sync),
    has_one_group: bool,
    left_out: Mutex<LeftOut>,
}

impl<R: Send + Sync, T: Send + Sync> Driver<'_, R, T> {
    /// Reads a file, and judges its group if no other file of that is left.
    fn take(&self, pending: &Pending<'_, R, T>, position: usize, file: &File) {
        let group = pending.group;
        let run = if self.has_one_group { "" } else { &group.run };
        let judge_early = |name, streams| self.judge_run(group, name, streams, true);
        let mut early = EarlyRuns::new(&judge_early);
        // Judging early is a bet, which is only safe on a file that can be read again.
        let may_bet = group.files.len() == 1 && file.size.is_some();
        let (mut streams, mut left_out) = self.reader.read_file(file, run, &mut |held| {
            if may_bet {
                early.relieve(held);
            }
        });
        if !early.is_empty() {
            if let Some(judged) = early.finish(streams) {
                lock(&self.left_out).append(left_out);
                *lock(&pending.judged) = judged;
                return;
            }
            self.reader.progress.expect_again(file);
            (streams, left_out) = self.reader.read_file(file, run, &mut |_| ());
        }
        lock(&self.left_out).append(left_out);
        if let Some(streams) = pending.add(position, streams) {
            let runs: Vec<_> = by_run(streams, |stream| &stream.entry.place).collect();
            let is_one_of_many = runs.len() > 1 || !self.has_one_group;
            let judge = |(name, streams)| self.judge_run(group, name, streams, is_one_of_many);
            let judged = runs.into_par_iter().map(judge).collect();
            *lock(&pending.judged) = judged;
        }
    }

    fn judge_run(
        &self,
        group: &Group,
        name: String,
        streams: Vec<Stream<R>>,
        is_one_of_many: bool,
    ) -> Judged<T> {
        let contents: Vec<_> =
            streams.iter().map(|stream| (&stream.entry, stream.content)).collect();
        let originals = originals(&contents);
        let copies = streams.iter().zip(&originals).filter_map(|(copy, original)| {
            let reason = format!("a copy of {}", streams[(*original)?].entry.path);
            Some(skipped(&copy.entry.path, reason))
        });
        let copies = LeftOut { skipped: copies.collect(), failed: Vec::new() };
        let kept = streams.into_iter().zip(originals).filter(|(_, original)| original.is_none());
        let readings = kept.map(|(stream, _)| stream.reading).collect();
        let counted_elsewhere = group.counted_elsewhere;
        ((self.judge)(Run { name, readings, is_one_of_many, counted_elsewhere }), copies)
    }
}
