//! The latest few runs of bytes that were understood, to know one again at the start of a text.

/// About as many passes or threads as log at the same time.
pub const SLOTS: usize = 8;

pub struct Runs {
    /// The place and value of eight bytes of each run, which seldom agree with another's.
    samples: [(usize, u64); SLOTS],
    texts: [Vec<u8>; SLOTS],
    newest: usize,
    is_empty: bool,
}

#[inline(always)]
fn sample_at(run: &[u8], start: usize) -> Option<u64> {
    run.get(start..)?.first_chunk().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Runs {
    pub const fn new() -> Self {
        Self {
            samples: [(0, 0); SLOTS],
            texts: [const { Vec::new() }; SLOTS],
            newest: 0,
            is_empty: true,
        }
    }

    pub fn forget(&mut self) {
        self.texts.iter_mut().for_each(Vec::clear);
        self.is_empty = true;
    }

    /// The slot and length of the run that `text` starts with.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        // Which slot it is cannot be predicted, so all are tried without a branch.
        let last = text.len().checked_sub(8).filter(|_| !self.is_empty)?;
        let mut candidates = 0_u32;
        for (slot, &(start, sample)) in self.samples.iter().enumerate() {
            candidates |= u32::from(sample_at(text, start.min(last)) == Some(sample)) << slot;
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
        // The last bytes will do, unless IDs count up in their first digits.
        let (before, mut start) = (&self.texts[self.newest], run.len().checked_sub(8)?);
        while start >= 8 && sample_at(run, start) == sample_at(before, start) {
            start -= 8;
        }
        (self.newest, self.is_empty) = ((self.newest + 1) % SLOTS, false);
        self.samples[self.newest] = (start, sample_at(run, start)?);
        run.clone_into(&mut self.texts[self.newest]);
        Some(self.newest)
    }
}
