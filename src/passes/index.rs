//! Track numbers by a hash. The standard table cannot be told to fetch a place ahead of its use,
//! and with many objects each lookup would wait for memory twice.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::prefetch::prefetch;

const FEWEST_SLOTS: usize = 32;

/// The halves of a key, and one more than its track; zero where the slot is free.
type Slot = [u32; 3];

fn entry(&[low, high, number]: &Slot) -> Option<(u64, u32)> {
    Some((u64::from(high) << 32 | u64::from(low), number.checked_sub(1)?))
}

/// A key lies in the first slot from its home on that was free.
#[derive(Clone, Debug, Default)]
pub struct Index {
    slots: Vec<Slot>,
    len: usize,
    hasher: RandomState,
}

impl Index {
    /// Homes keep their order as the table grows, so that moving goes straight through memory.
    #[inline(always)]
    fn home(&self, key: u64) -> usize {
        ((u128::from(self.hasher.hash_one(key)) * self.slots.len() as u128) >> 64) as usize
    }

    /// The slot that has the key or would get it, and its track.
    #[inline(always)]
    fn find(&self, key: u64) -> (usize, Option<u32>) {
        let mut at = self.home(key);
        while let Some((known, track)) = self.slots.get(at).and_then(entry) {
            if known == key {
                return (at, Some(track));
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        (at, None)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(key)).cast::<[Slot; 4]>());
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<u32> {
        self.find(key).1
    }

    pub fn insert(&mut self, key: u64, track: u32) {
        if 3 * self.len >= 2 * self.slots.len() {
            self.rebuild((2 * self.slots.len()).max(FEWEST_SLOTS), Some);
        }
        self.put(key, track);
    }

    /// Keeps the keys whose track has a `new` number.
    pub fn renumber(&mut self, new: impl Fn(u32) -> Option<u32>) {
        self.rebuild(self.slots.len(), new);
    }

    #[inline(always)]
    fn put(&mut self, key: u64, track: u32) {
        let (at, known) = self.find(key);
        self.len += usize::from(known.is_none());
        self.slots[at] = [key as u32, (key >> 32) as u32, track + 1];
    }

    #[inline(never)]
    fn rebuild(&mut self, slots: usize, new: impl Fn(u32) -> Option<u32>) {
        let mut old = Vec::with_capacity(slots);
        // Written, since a page that is read first is faulted in twice.
        old.resize(slots, [0; 3]);
        std::mem::swap(&mut old, &mut self.slots);
        self.len = 0;
        for (key, track) in old.iter().filter_map(entry) {
            new(track).into_iter().for_each(|track| self.put(key, track));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_table() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut index, mut model) = (Index::default(), HashMap::new());
        for turn in 0..20_000 {
            let key = rng.u64(..3000).wrapping_mul(1 << 31 | 1);
            assert_eq!(index.get(key), model.get(&key).copied());
            if turn % 5000 == 0 {
                let new = |track: u32| track.is_multiple_of(2).then_some(track / 2);
                index.renumber(new);
                model.retain(|_, track| new(*track).map(|new| *track = new).is_some());
            } else {
                let track = rng.u32(..9);
                index.insert(key, track);
                model.insert(key, track);
            }
            assert_eq!(index.len, model.len());
        }
    }
}
