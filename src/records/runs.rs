//! The latest few runs of bytes that were understood, to know one again at the start of a text.

/// About as many passes or threads as log at the same time.
pub const SLOTS: usize = 8;

pub struct Runs {
    /// The length and last bytes of each run, which seldom agree with another's.
    ends: [(usize, u64); SLOTS],
    texts: [Vec<u8>; SLOTS],
    newest: usize,
}

fn end_of(run: &[u8]) -> Option<u64> {
    run.last_chunk().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Runs {
    const NO_ENDS: [(usize, u64); SLOTS] = [(usize::MAX, 0); SLOTS];

    pub const fn new() -> Self {
        Self { ends: Self::NO_ENDS, texts: [const { Vec::new() }; SLOTS], newest: 0 }
    }

    pub fn forget(&mut self) {
        self.ends = Self::NO_ENDS;
    }

    /// The slot and length of the run that `text` starts with.
    #[inline(always)]
    pub fn find(&self, text: &[u8]) -> Option<(usize, usize)> {
        for age in 0..SLOTS {
            let slot = self.newest.wrapping_sub(age) % SLOTS;
            let (len, end) = self.ends[slot];
            if let Some(run) = text.get(..len)
                && end_of(run) == Some(end)
                && *run == *self.texts[slot]
            {
                return Some((slot, len));
            }
        }
        None
    }

    /// Gives the run's slot, unless it is too short to be worth one.
    pub fn remember(&mut self, run: &[u8]) -> Option<usize> {
        let end = end_of(run)?;
        self.newest = (self.newest + 1) % SLOTS;
        self.ends[self.newest] = (run.len(), end);
        run.clone_into(&mut self.texts[self.newest]);
        Some(self.newest)
    }
}
