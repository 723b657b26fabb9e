//! Reads a stream in blocks, parses them on all cores, and hands the results on in order.

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::limits::{Limit, MAX_RECORD_BYTES};

/// Small enough to stay in a core's cache from the read to the parse.
pub const DEFAULT_BLOCK_SIZE: usize = 256 * 1024;
/// A small file should not pay for clearing a large buffer.
const FIRST_BLOCK_SIZE: usize = 64 * 1024;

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
#[derive(Default)]
struct Flight<B> {
    unparsed: VecDeque<Block<B>>,
    parsed: BTreeMap<u64, Block<B>>,
    /// The number of the block that is being absorbed, or is due.
    absorbed: u64,
    /// Threads that were asked to work beside the calling one, and those of them that have begun.
    helpers: usize,
    helping: usize,
    /// A helper's block will never arrive.
    panicked: bool,
}

impl<B> Flight<B> {
    fn take_due(&mut self) -> Option<Block<B>> {
        self.parsed.remove(&self.absorbed)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `parse` on every block of `reader` in parallel, and `absorb` on each result in order.
///
/// `cut` says how many of the given bytes make a block that can be parsed alone. Reading and
/// absorbing each take one block at a time, so they are kept on different cores: the calling thread
/// reads, a helper absorbs, and all parse in between. All that was read before an error is absorbed.
/// `absorb` gets the buffer that begins with the block, and may swap it for another.
pub fn pump<B: Default + Send>(
    reader: &mut dyn Read,
    pool: &Pool<B>,
    block_size: usize,
    cut: impl Fn(&[u8]) -> Option<usize>,
    parse: impl Fn(&[u8], &mut B) + Sync,
    absorb: impl FnMut(&mut Vec<u8>, &mut B) + Send,
) -> io::Result<()> {
    let others = rayon::current_num_threads() - 1;
    let (flight, absorb) = (Mutex::new(Flight::<B>::default()), Mutex::new(absorb));
    let progress = Condvar::new();
    let parse_block = |mut block: Block<B>| {
        parse(&block.buffer[..block.len], &mut block.parsed);
        let mut state = lock(&flight);
        state.parsed.insert(block.number, block);
        state
    };
    let absorb_block = |mut block: Block<B>| {
        lock(&absorb)(&mut block.buffer, &mut block.parsed);
        if block.buffer.len() <= 4 * DEFAULT_BLOCK_SIZE {
            lock(&pool.0).push(block);
        } else {
            drop(block);
        }
        let mut state = lock(&flight);
        state.absorbed += 1;
        progress.notify_one();
        state
    };
    let help = || {
        let mut state = lock(&flight);
        state.helping += 1;
        loop {
            if let Some(due) = state.take_due() {
                drop(state);
                state = absorb_block(due);
            } else if let Some(block) = state.unparsed.pop_front() {
                drop(state);
                state = parse_block(block);
            } else {
                break;
            }
        }
        state.helping -= 1;
        state.helpers -= 1;
    };
    let pass_on = |panic| {
        lock(&flight).panicked = true;
        progress.notify_one();
        resume_unwind(panic)
    };

    rayon::in_place_scope(|scope| {
        let (mut carried, mut more) = (Vec::new(), Ok(true));
        let (mut read, mut window) = (0, 1);
        loop {
            let mut state = lock(&flight);
            let in_flight = read - state.absorbed;
            let may_read = matches!(more, Ok(true)) && in_flight < window;
            if may_read
                && (in_flight == 0 || state.unparsed.len() < 2 * others + usize::from(others > 0))
            {
                drop(state);
                let mut block = lock(&pool.0).pop().unwrap_or_default();
                block.number = read;
                let size = if read == 0 && block_size == DEFAULT_BLOCK_SIZE {
                    FIRST_BLOCK_SIZE
                } else {
                    block_size
                };
                more = fill(reader, &mut block, &mut carried, size, &cut);
                read += 1;
                // Blocks of giant records go one at a time, to bound memory.
                let is_giant = block.len > 4 * block_size.max(DEFAULT_BLOCK_SIZE);
                window = if is_giant { 1 } else { 6 * others as u64 + 1 };
                let mut state = lock(&flight);
                state.unparsed.push_back(block);
                if state.helpers < others && matches!(more, Ok(true)) {
                    state.helpers += 1;
                    scope.spawn(|_| catch_unwind(AssertUnwindSafe(help)).unwrap_or_else(pass_on));
                }
            } else if state.helping == 0
                && let Some(due) = state.take_due()
            {
                drop(state);
                drop(absorb_block(due));
            } else if let Some(block) = state.unparsed.pop_back() {
                // The block that was read last is still in this core's cache.
                drop(state);
                drop(parse_block(block));
            } else if in_flight > 0 && !state.panicked {
                drop(progress.wait(state));
            } else {
                return more.map(drop);
            }
        }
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

#[cfg(test)]
mod tests {
    use std::sync::OnceLock;
    use std::thread;

    use super::*;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    #[test]
    fn blocks_are_absorbed_in_order_on_any_number_of_threads() {
        let text: String = (0..20_000).map(|line| format!("{line}\n")).collect();
        for threads in [1, 2, 3, 8] {
            let (mut reader, mut all) = (text.as_bytes(), Vec::new());
            let parse = |block: &[u8], parsed: &mut Vec<u8>| block.clone_into(parsed);
            let absorb = |_: &mut Vec<u8>, parsed: &mut Vec<u8>| all.append(parsed);
            pool(threads)
                .install(|| pump(&mut reader, &Pool::default(), 16, after_last_line, parse, absorb))
                .unwrap();
            assert!(all == text.as_bytes(), "{threads} threads");
        }
    }

    #[test]
    #[should_panic = "in a helper"]
    fn a_panic_in_a_helper_reaches_the_caller() {
        let (caller, has_helped) = (OnceLock::new(), OnceLock::new());
        let parse = |_: &[u8], _: &mut ()| {
            if caller.get() != Some(&thread::current().id()) {
                has_helped.get_or_init(|| ());
                panic!("in a helper");
            }
            has_helped.wait();
        };
        let _ = pool(2).install(|| {
            caller.get_or_init(|| thread::current().id());
            pump(&mut &[b'\n'; 999][..], &Pool::default(), 16, after_last_line, parse, |_, _| {})
        });
    }
}
