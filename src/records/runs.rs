//! The latest few runs of bytes that were understood, to know one again at the start of a text.

/// About as many passes or threads as log at the same time.
pub const SLOTS: usize = 8;

pub struct Runs {
    /// The place and value of each run's last eight bytes, which seldom agree with another's.
    ends: [(usize, u64); SLOTS],
    texts: [Vec<u8>; SLOTS],
    newest: usize,
}

fn end_of(run: &[u8]) -> Option<u64> {
    run.last_chunk().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Runs {
    pub const fn new() -> Self {
        Self { ends: [(0, 0); SLOTS], texts: [const { Vec::new() }; SLOTS], newest: 0 }
    }

    pub fn forget(&mut self) {
        self.texts.iter_mut().for_each(Vec::clear);
    }

    /// The slot and length of the run that `text` starts with.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        // Which slot it is cannot be predicted, so all are tried without a branch.
        let last = text.len().checked_sub(8)?;
        let mut candidates = 0_u32;
        for (slot, &(start, end)) in self.ends.iter().enumerate() {
            candidates |= u32::from(end_of(&text[start.min(last)..][..8]) == Some(end)) << slot;
        }
        while candidates != 0 {
            let slot = candidates.trailing_zeros() as usize % SLOTS;
            if !self.texts[slot].is_empty() && text.starts_with(&self.texts[slot]) {
                return Some((slot, self.texts[slot].len()));
            }
            candidates &= candidates - 1;
        }
        None
    }

    /// Gives the run's slot, unless it is too short to be worth one.
    pub fn remember(&mut self, run: &[u8]) -> Option<usize> {
        let end = end_of(run)?;
        self.newest = (self.newest + 1) % SLOTS;
        self.ends[self.newest] = (run.len() - 8, end);
        run.clone_into(&mut self.texts[self.newest]);
        Some(self.newest)
    }
}
