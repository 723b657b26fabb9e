//! Reads the streams of one file, sharing an archive's small entries among the cores.

use std::cell::Cell;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Input;
use super::copies::{Content, Fingerprinter};
use super::entry::{Entry, Found, LeftOut};
use super::listing::File;
use super::progress::Progress;
use super::unpack::Latched;

/// An archive's entries below this size are copied out, so that another core can read them.
const SMALL_ENTRY: u64 = 512 << 10;
/// For each other thread, the copied entries that may wait for it.
const WAITING_ENTRIES: usize = 4;
/// After each so many entries, all that were copied out are waited for.
const ENTRIES_PER_BATCH: usize = 128;

/// A stream that has been read.
pub(super) struct Stream<R> {
    pub entry: Entry,
    pub content: Option<Content>,
    pub reading: R,
}

pub(super) struct StreamReader<'a, R> {
    pub read: &'a (dyn Fn(&Input, &mut dyn Read) -> R + Sync),
    pub progress: &'a Progress,
    pub has_one_file: bool,
}

impl<R: Send> StreamReader<'_, R> {
    /// Returns the file's streams in order. Now and then `relieve` is shown those read so far, and
    /// may take some.
    pub fn read_file(
        &self,
        file: &File,
        run: &str,
        relieve: &mut dyn FnMut(&mut Vec<Stream<R>>),
    ) -> (Vec<Stream<R>>, LeftOut) {
        let fetched = Cell::new(0);
        let count = |bytes| {
            fetched.update(|total| total + bytes);
            self.progress.add_bytes(bytes);
        };
        let (mut held, mut left_out) = (Vec::new(), LeftOut::default());
        let batch =
            Batch { streams: Mutex::new(Vec::with_capacity(1)), waiting: AtomicUsize::new(0) };
        let mut number = 0;
        rayon::in_place_scope(|scope| {
            file.unpack(&count, &mut |found| match found {
                Found::Failed(source) => left_out.failed.push(source),
                Found::Skipped(file) => left_out.skipped.push(file),
                Found::Stream(entry, reader) if entry.path == file.entry.path => {
                    batch.add(0, self.read_stream(entry.clone(), run, reader, self.has_one_file));
                }
                Found::Stream(entry, reader) => {
                    number += 1;
                    self.read_entry(scope, &batch, (number, entry.clone()), run, reader);
                    if number % ENTRIES_PER_BATCH == 0 {
                        held.extend(batch.finish());
                        relieve(&mut held);
                    }
                }
            });
        });
        // What is left of a file that is not a log.
        self.progress.add_bytes(file.size.unwrap_or(0).saturating_sub(fetched.get()));
        held.extend(batch.finish());
        held.shrink_to_fit();
        (held, left_out)
    }

    fn read_entry<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        batch: &'s Batch<R>,
        (number, entry): (usize, Entry),
        run: &'s str,
        reader: &mut dyn Read,
    ) {
        let (mut reader, mut head) = (Latched::new(reader), Vec::new());
        let has_room = batch.waiting.load(Ordering::Relaxed)
            < WAITING_ENTRIES * (rayon::current_num_threads() - 1);
        let is_copied = has_room
            && (reader.by_ref().take(SMALL_ENTRY).read_to_end(&mut head))
                .is_ok_and(|length| (length as u64) < SMALL_ENTRY);
        if !is_copied {
            let mut whole = head.as_slice().chain(reader);
            return batch.add(number, self.read_stream(entry, run, &mut whole, false));
        }
        let waiting = Waiting::new(&batch.waiting);
        scope.spawn(move |_| {
            batch.add(number, self.read_stream(entry, run, &mut head.as_slice(), false));
            drop(waiting);
        });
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
}

/// Streams that are finished in any order.
struct Batch<R> {
    streams: Mutex<Vec<(usize, Stream<R>)>>,
    waiting: AtomicUsize,
}

impl<R> Batch<R> {
    fn add(&self, number: usize, stream: Stream<R>) {
        lock(&self.streams).push((number, stream));
    }

    /// Helps with the entries that are still waiting, then takes all streams, in order.
    fn finish(&self) -> impl Iterator<Item = Stream<R>> + use<R> {
        while self.waiting.load(Ordering::Acquire) > 0 {
            if rayon::yield_local() != Some(rayon::Yield::Executed) {
                std::thread::yield_now();
            }
        }
        in_order(std::mem::take(&mut *lock(&self.streams)))
    }
}

/// Counts an entry as waiting until it is dropped, even by a panic.
struct Waiting<'a>(&'a AtomicUsize);

impl<'a> Waiting<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Release);
    }
}

pub(super) fn in_order<T>(mut numbered: Vec<(usize, T)>) -> impl Iterator<Item = T> {
    numbered.sort_unstable_by_key(|(number, _)| *number);
    numbered.into_iter().map(|(_, item)| item)
}

/// A panic on another thread reaches the caller through rayon, so poison tells nothing new.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
