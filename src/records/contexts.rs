//! The lines of one pass repeat a long run of fields, byte for byte. Once a run has been
//! understood, the parsers step over it.

/// About as many passes as run at the same time.
pub const SLOTS: usize = 8;

#[derive(Default)]
pub struct Contexts {
    /// The length and last bytes of each run, which end in the pass's ID and so seldom agree.
    ends: [(usize, u64); SLOTS],
    runs: [Vec<u8>; SLOTS],
    newest: usize,
}

pub static NO_CONTEXTS: Contexts =
    Contexts { ends: [(0, 0); SLOTS], runs: [const { Vec::new() }; SLOTS], newest: 0 };

/// Where a record's fields begin.
#[derive(Clone, Copy, Debug, Default)]
pub enum Context<'a> {
    #[default]
    None,
    /// The text from the first field on.
    New(&'a [u8]),
    /// They began with the run in this slot, whose fields the record lacks.
    Known(usize),
}

impl Context<'_> {
    /// For a record with fields from a deeper level, inside which a run must not end.
    pub fn only_if_known(self) -> Self {
        if let Self::New(_) = self { Self::None } else { self }
    }
}

fn end_of(run: &[u8]) -> Option<u64> {
    run.last_chunk().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Contexts {
    pub fn clear(&mut self) {
        self.ends = Default::default();
    }

    /// What `fields` begin with, and how many bytes to step over.
    #[inline]
    pub fn find<'a>(&self, fields: &'a [u8]) -> (Context<'a>, usize) {
        for age in 0..SLOTS {
            let slot = self.newest.wrapping_sub(age) % SLOTS;
            let (len, end) = self.ends[slot];
            if let Some(run) = fields.get(..len)
                && end_of(run) == Some(end)
                && *run == *self.runs[slot]
            {
                return (Context::Known(slot), len);
            }
        }
        (Context::New(fields), 0)
    }

    /// Remembers a run of whole fields, and gives its slot.
    pub fn remember(&mut self, run: &[u8]) -> Option<usize> {
        let end = end_of(run)?;
        self.newest = (self.newest + 1) % SLOTS;
        self.ends[self.newest] = (run.len(), end);
        run.clone_into(&mut self.runs[self.newest]);
        Some(self.newest)
    }
}
