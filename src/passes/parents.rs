//! The objects whose passes a stream has under way, for lines that have no ID to go by.

use wide::u32x8;

use crate::records::Micros;

/// Workers' passes interleave, but seldom more than these.
const SLOTS: usize = 8;

/// An object that a stream has lately spoken of without an ID.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Recent {
    pub track: u32,
    pub time: Micros,
    /// It was named in free text, so the lines that follow are unlikely to name it.
    pub guessed: bool,
    /// That line was the framework's first of a pass.
    pub started: bool,
    /// Its pass began with a line that reads like a first one, as a sibling's would.
    pub opened: bool,
}

/// The latest few. Whose turn it is cannot be predicted, so each keeps its slot, and all slots are
/// searched at once.
#[derive(Clone, Debug, Default)]
pub struct Parents {
    /// One more than each slot's track; zero where the slot is free.
    numbers: [u32; SLOTS],
    /// Each with the turn in which it was put there.
    slots: [(u64, Recent); SLOTS],
    turn: u64,
}

impl Parents {
    #[inline(always)]
    fn slot_with(&self, number: u32) -> Option<usize> {
        let found = u32x8::from(self.numbers).simd_eq(u32x8::splat(number)).to_bitmask();
        found.lowest_one().map(|slot| slot as usize % SLOTS)
    }

    #[inline(always)]
    pub fn take(&mut self, track: u32) -> Option<Recent> {
        let slot = self.slot_with(track + 1)?;
        self.numbers[slot] = 0;
        Some(self.slots[slot].1)
    }

    /// Adds one that it does not have, if need be in the place of the oldest.
    #[inline(always)]
    pub fn push(&mut self, parent: Recent) {
        let oldest = || (0..SLOTS).min_by_key(|&slot| self.slots[slot].0);
        let slot = self.slot_with(0).or_else(oldest).unwrap_or(0);
        self.turn += 1;
        (self.numbers[slot], self.slots[slot]) = (parent.track + 1, (self.turn, parent));
    }

    pub fn latest(&mut self, fits: impl Fn(&Recent) -> bool) -> Option<&mut Recent> {
        let taken = self.slots.iter_mut().zip(self.numbers).filter(|&(_, number)| number != 0);
        let fitting = taken.map(|(slot, _)| slot).filter(|(_, parent)| fits(parent));
        fitting.max_by_key(|(turn, _)| *turn).map(|(_, parent)| parent)
    }

    /// Keeps those whose track has a `new` number.
    pub fn renumber(&mut self, new: impl Fn(u32) -> Option<u32>) {
        for (number, (_, parent)) in self.numbers.iter_mut().zip(&mut self.slots) {
            let track = number.checked_sub(1).and_then(&new);
            (*number, parent.track) = track.map_or_default(|track| (track + 1, track));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_queue() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut parents, mut queue) = (Parents::default(), Vec::<Recent>::new());
        for time in 0..5000 {
            let track = rng.u32(..14);
            let known = queue.extract_if(.., |parent| parent.track == track).next();
            assert_eq!(parents.take(track), known);
            if rng.u8(..5) > 0 {
                queue.drain(..usize::from(queue.len() == SLOTS));
                queue.push(Recent { track, time, ..Recent::default() });
                parents.push(Recent { track, time, ..Recent::default() });
            }
            if time % 100 == 0 {
                parents.renumber(|track| track.checked_sub(2));
                queue.retain_mut(|it| it.track.checked_sub(2).map(|new| it.track = new).is_some());
            }
            let fits = |parent: &Recent| parent.track % 3 == track % 3;
            assert_eq!(parents.latest(fits).copied(), queue.iter().copied().rfind(fits));
        }
    }
}
