//! The latest few runs of bytes that were understood, to know one again at the start of a text.

/// About as many passes or threads as log at the same time.
pub const SLOTS: usize = 8;

pub struct Runs {
    /// For each run, the number and bytes of one word, which seldom agree with another's.
    samples: [(usize, Word); SLOTS],
    texts: [Vec<u8>; SLOTS],
    newest: usize,
    is_empty: bool,
}

type Word = [u8; 8];

#[inline(always)]
fn words(text: &[u8]) -> &[Word] {
    text.as_chunks().0
}

impl Runs {
    pub const fn new() -> Self {
        Self {
            samples: [(0, [0; 8]); SLOTS],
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
        let words = words(text);
        if words.is_empty() || self.is_empty {
            return None;
        }
        let mut candidates = 0_u32;
        for &(at, sample) in self.samples.iter().rev() {
            candidates = 2 * candidates + u32::from(words[at.min(words.len() - 1)] == sample);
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
        let (own, before) = (words(run), words(&self.texts[self.newest]));
        let last = own.len().checked_sub(1)?;
        let at = (0..=last).rfind(|&at| before.get(at) != Some(&own[at])).unwrap_or(last);
        (self.newest, self.is_empty) = ((self.newest + 1) % SLOTS, false);
        self.samples[self.newest] = (at, own[at]);
        run.clone_into(&mut self.texts[self.newest]);
        Some(self.newest)
    }
}
