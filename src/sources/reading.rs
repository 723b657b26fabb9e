//! Reads the files of a plan on all cores, and hands over each run as soon as it is complete.

use std::cell::Cell;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Input;
use super::copies::{Content, Fingerprinter, originals};
use super::entry::{Entry, Found, LeftOut, skipped};
use super::listing::File;
use super::progress::Progress;
use super::runs::{Group, Plan, by_run};
use super::unpack::Latched;

/// An archive's entries up to this size are copied out, so that another core can read them.
const SMALL_ENTRY: u64 = 512 << 10;
/// For each thread, the copied entries that may wait for one.
const WAITING_ENTRIES: usize = 4;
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
pub(crate) fn read_runs<R: Send + Sync, T: Send>(
    plan: Plan,
    show_progress: bool,
    read: impl Fn(&Input, &mut dyn Read) -> R + Sync,
    judge: impl Fn(Run<R>) -> T + Sync,
) -> (Vec<T>, LeftOut) {
    let Plan { groups, has_one_group, left_out } = plan;
    let pending: Vec<Pending<'_, R>> = groups.iter().map(Pending::new).collect();
    let queue: Vec<(&Pending<'_, R>, &File)> = (pending.iter())
        .flat_map(|pending| pending.group.files.iter().map(move |file| (pending, file)))
        .collect();
    let reader = Reader {
        read,
        progress: Progress::new(queue.iter().map(|(_, file)| *file), show_progress),
        has_one_file: queue.len() == 1,
        has_one_group,
        left_out: Mutex::new(left_out),
    };
    let verdicts = Mutex::new(Vec::new());
    let next = AtomicUsize::new(0);
    // Taking files in order finishes runs in order, which a parallel iterator would not.
    let work = || {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(&(pending, file)) = queue.get(position) else { return };
            queue.iter().skip(position).take(FILES_AHEAD).for_each(|(_, file)| file.prefetch());
            let streams = reader.read_file(file, pending.group);
            if let Some(streams) = pending.add(position, streams) {
                let runs: Vec<_> = by_run(streams, |stream| &stream.entry.place).collect();
                let is_one_of_many = runs.len() > 1 || !has_one_group;
                let judged: Vec<T> = (runs.into_par_iter())
                    .map(|(name, streams)| {
                        let readings = reader.without_copies(streams);
                        judge(Run {
                            name,
                            readings,
                            is_one_of_many,
                            counted_elsewhere: pending.group.counted_elsewhere,
                        })
                    })
                    .collect();
                lock(&verdicts).push((&pending.group.run, judged));
            }
        }
    };
    rayon::scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(queue.len()) {
            scope.spawn(|_| work());
        }
        work();
    });
    let mut verdicts = take(&verdicts);
    verdicts.sort_by_key(|(run, _)| *run);
    let mut left_out = take(&reader.left_out);
    left_out.failed.sort_by(|a, b| (&a.path, &a.error).cmp(&(&b.path, &b.error)));
    left_out.skipped.sort_by(|a, b| (&a.path, &a.reason).cmp(&(&b.path, &b.reason)));
    (verdicts.into_iter().flat_map(|(_, judged)| judged).collect(), left_out)
}

struct Stream<R> {
    entry: Entry,
    content: Option<Content>,
    reading: R,
}

/// A group whose files are being read.
struct Pending<'a, R> {
    group: &'a Group,
    files: Mutex<Vec<(usize, Vec<Stream<R>>)>>,
}

impl<'a, R> Pending<'a, R> {
    fn new(group: &'a Group) -> Self {
        Self { group, files: Mutex::default() }
    }

    /// Returns all streams of the group, in order, if this file was its last.
    fn add(&self, position: usize, streams: Vec<Stream<R>>) -> Option<Vec<Stream<R>>> {
        let mut files = lock(&self.files);
        files.push((position, streams));
        (files.len() == self.group.files.len())
            .then(|| in_order(std::mem::take(&mut *files)).flatten().collect())
    }
}

struct Reader<F> {
    read: F,
    progress: Progress,
    has_one_file: bool,
    has_one_group: bool,
    left_out: Mutex<LeftOut>,
}

impl<R: Send, F: Fn(&Input, &mut dyn Read) -> R + Sync> Reader<F> {
    fn read_file(&self, file: &File, group: &Group) -> Vec<Stream<R>> {
        let run = if self.has_one_group { "" } else { &group.run };
        let fetched = Cell::new(0);
        let count = |bytes| {
            fetched.update(|total| total + bytes);
            self.progress.add_bytes(bytes);
        };
        let streams = Mutex::new(Vec::with_capacity(1));
        let keep = |number: usize, stream| lock(&streams).push((number, stream));
        let waiting = AtomicUsize::new(0);
        let max_waiting = WAITING_ENTRIES * (rayon::current_num_threads() - 1);
        let mut left_out = LeftOut::default();
        let mut number = 0;
        rayon::in_place_scope(|scope| {
            file.unpack(&count, &mut |found| match found {
                Found::Failed(source) => left_out.failed.push(source),
                Found::Skipped(file) => left_out.skipped.push(file),
                Found::Stream(entry, reader) => {
                    number += 1;
                    let is_whole_file = entry.path == file.entry.path;
                    if is_whole_file || waiting.load(Ordering::Relaxed) >= max_waiting {
                        let is_alone = is_whole_file && self.has_one_file;
                        return keep(
                            number,
                            self.read_stream(entry.clone(), run, reader, is_alone),
                        );
                    }
                    let (entry, mut reader, mut head) =
                        (entry.clone(), Latched::new(reader), Vec::new());
                    let length = reader.by_ref().take(SMALL_ENTRY).read_to_end(&mut head);
                    if !length.is_ok_and(|length| (length as u64) < SMALL_ENTRY) {
                        let mut whole = head.as_slice().chain(reader);
                        return keep(number, self.read_stream(entry, run, &mut whole, false));
                    }
                    waiting.fetch_add(1, Ordering::Relaxed);
                    let (keep, waiting, number) = (&keep, &waiting, number);
                    scope.spawn(move |_| {
                        keep(number, self.read_stream(entry, run, &mut head.as_slice(), false));
                        waiting.fetch_sub(1, Ordering::Relaxed);
                    });
                }
            });
        });
        lock(&self.left_out).append(left_out);
        self.progress.finish_file(file.size.unwrap_or(0).saturating_sub(fetched.get()));
        in_order(take(&streams)).collect()
    }

    /// A stream that `is_alone` can have no copy, and is spared the hashing.
    fn read_stream(
        &self,
        entry: Entry,
        run: &str,
        reader: &mut dyn Read,
        is_alone: bool,
    ) -> Stream<R> {
        let input = entry.input(run);
        if is_alone {
            return Stream { reading: (self.read)(&input, reader), content: None, entry };
        }
        let mut reader = Fingerprinter::new(reader);
        let reading = (self.read)(&input, &mut reader);
        Stream { entry, content: reader.content(), reading }
    }

    fn without_copies(&self, streams: Vec<Stream<R>>) -> Vec<R> {
        let contents: Vec<_> =
            streams.iter().map(|stream| (&stream.entry, stream.content)).collect();
        let originals = originals(&contents);
        let copies = streams.iter().zip(&originals).filter_map(|(copy, original)| {
            let reason = format!("a copy of {}", streams[(*original)?].entry.path);
            Some(skipped(&copy.entry.path, reason))
        });
        lock(&self.left_out).skipped.extend(copies);
        let kept = streams.into_iter().zip(originals).filter(|(_, original)| original.is_none());
        kept.map(|(stream, _)| stream.reading).collect()
    }
}

fn in_order<T>(mut numbered: Vec<(usize, T)>) -> impl Iterator<Item = T> {
    numbered.sort_unstable_by_key(|(number, _)| *number);
    numbered.into_iter().map(|(_, item)| item)
}

/// A panic on another thread reaches the caller through rayon, so poison tells nothing new.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take<T: Default>(mutex: &Mutex<T>) -> T {
    std::mem::take(&mut *lock(mutex))
}
