//! A memory of answers by a hash of the question, which starts afresh when it is full.

use foldhash::HashMap;

pub const REMEMBERED: usize = 14 << 10;

#[inline(always)]
pub fn recall<T: Clone>(memory: &mut HashMap<u64, T>, key: u64, work: impl FnOnce() -> T) -> T {
    match memory.get(&key) {
        Some(known) => known.clone(),
        None => remember(memory, key, work).clone(),
    }
}

#[cold]
#[inline(never)]
pub fn remember<T>(memory: &mut HashMap<u64, T>, key: u64, work: impl FnOnce() -> T) -> &T {
    if memory.len() >= REMEMBERED {
        memory.clear();
    }
    memory.entry(key).or_insert_with(work)
}
