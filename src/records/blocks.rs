//! Reads a stream in blocks, parses them on all cores, and hands the results on in order.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::limits::{Limit, MAX_RECORD_BYTES};

/// Small enough to stay in a core's cache from the read to the parse.
pub const DEFAULT_BLOCK_SIZE: usize = 256 * 1024;

/// Buffers and parse results to use again, so that no block or file allocates its own.
#[derive(Default)]
pub struct Pool<B>(Mutex<Vec<Block<B>>>);

#[derive(Default)]
struct Block<B> {
    buffer: Vec<u8>,
    len: usize,
    number: u64,
    parsed: B,
}

/// Blocks between the read and `absorb`.
struct Flight<B> {
    unparsed: VecDeque<Block<B>>,
    parsed: BTreeMap<u64, Block<B>>,
    /// The number of blocks absorbed, and so that of the next one.
    absorbed: u64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `parse` on every block of `reader` in parallel, and `absorb` on each result in order.
///
/// `cut` says how many of the given bytes make a block that can be parsed alone. The calling
/// thread reads, and parses too whenever it is ahead. All that was read before an error is absorbed.
pub fn pump<B: Default + Send>(
    reader: &mut dyn Read,
    pool: &Pool<B>,
    block_size: usize,
    cut: impl Fn(&[u8]) -> Option<usize>,
    parse: impl Fn(&[u8], &mut B) + Sync,
    absorb: impl FnMut(&[u8], &mut B) + Send,
) -> io::Result<()> {
    let threads = rayon::current_num_threads();
    let flight =
        Mutex::new(Flight::<B> { unparsed: VecDeque::new(), parsed: BTreeMap::new(), absorbed: 0 });
    let absorb = Mutex::new(absorb);
    let progress = Condvar::new();

    let parse_next = || {
        let Some(mut block) = lock(&flight).unparsed.pop_front() else { return false };
        parse(&block.buffer[..block.len], &mut block.parsed);
        let mut state = lock(&flight);
        state.parsed.insert(block.number, block);
        // Only one thread can hold the block that is due, so `absorb` is never contended.
        while let Some(mut due) = {
            let next = state.absorbed;
            state.parsed.remove(&next)
        } {
            drop(state);
            lock(&absorb)(&due.buffer[..due.len], &mut due.parsed);
            if due.buffer.len() <= 4 * DEFAULT_BLOCK_SIZE {
                lock(&pool.0).push(due);
            }
            state = lock(&flight);
            state.absorbed += 1;
            progress.notify_one();
        }
        true
    };

    let mut helpers = 0;
    let retired = std::sync::atomic::AtomicUsize::new(0);
    rayon::in_place_scope(|scope| {
        let mut carried = Vec::new();
        for number in 0.. {
            let mut block = lock(&pool.0).pop().unwrap_or_default();
            block.number = number;
            let more = fill(reader, &mut block, &mut carried, block_size, &cut);
            let oversized = block.len > 4 * block_size.max(DEFAULT_BLOCK_SIZE);
            lock(&flight).unparsed.push_back(block);
            if !matches!(more, Ok(true)) {
                while parse_next() {}
                return more.map(drop);
            }
            if helpers - retired.load(std::sync::atomic::Ordering::Relaxed) + 1 < threads {
                helpers += 1;
                scope.spawn(|_| {
                    while parse_next() {}
                    retired.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                });
            }
            // Blocks of giant records go one at a time, to bound memory.
            let (waiting, window) =
                if oversized { (0, 1) } else { (2 * threads - 2, 6 * threads as u64) };
            loop {
                let state = lock(&flight);
                let crowded = number + 1 - state.absorbed >= window;
                if state.unparsed.len() > waiting || (crowded && !state.unparsed.is_empty()) {
                    drop(state);
                    parse_next();
                } else if crowded {
                    drop(progress.wait(state));
                } else {
                    break;
                }
            }
        }
        Ok(())
    })
}

/// Fills `block` up to a cut and leaves the rest in `carried`. Says whether more may follow.
fn fill<B>(
    reader: &mut dyn Read,
    block: &mut Block<B>,
    carried: &mut Vec<u8>,
    block_size: usize,
    cut: impl Fn(&[u8]) -> Option<usize>,
) -> io::Result<bool> {
    let mut wanted = block_size.max(2 * carried.len());
    let mut prefix = Some(&carried[..]);
    block.len = carried.len();
    loop {
        if block.buffer.len() < wanted {
            block.buffer.resize(wanted, 0);
        }
        if let Some(prefix) = prefix.take() {
            block.buffer[..prefix.len()].copy_from_slice(prefix);
        }
        while block.len < wanted {
            match reader.read(&mut block.buffer[block.len..wanted]) {
                Ok(0) => return refuse_giant(block).map(|()| false),
                Ok(count) => block.len += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return refuse_giant(block).and(Err(error)),
            }
        }
        refuse_giant(block)?;
        let filled = &block.buffer[..block.len];
        let forced = || (block.len > MAX_RECORD_BYTES).then(|| after_last_line(filled)).flatten();
        if let Some(end) = cut(filled).or_else(forced) {
            carried.clear();
            carried.extend_from_slice(&filled[end..]);
            block.len = end;
            return Ok(true);
        }
        wanted += wanted.min(MAX_RECORD_BYTES / 4);
    }
}

/// Ends the block before a line that is past the limit.
fn refuse_giant<B>(block: &mut Block<B>) -> io::Result<()> {
    if block.len <= MAX_RECORD_BYTES {
        return Ok(());
    }
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', super::RECORD_SEPARATOR, &block.buffer[..block.len])
        .chain([block.len])
    {
        if end - start > MAX_RECORD_BYTES {
            block.len = start;
            return Err(Limit::RecordSize.into());
        }
        start = end + 1;
    }
    Ok(())
}

/// The cut for formats in which every line stands alone.
pub fn after_last_line(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr2(b'\n', super::RECORD_SEPARATOR, bytes).map(|at| at + 1)
}
