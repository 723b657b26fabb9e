//! What the decoder hands on: records with their places, and an account of all lines.

use std::ops::Range;

use super::contexts::{Contexts, NO_CONTEXTS};
use super::limits::Limit;
use super::{Record, Syntax};

/// Where a record stands.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Line ends before it in the block.
    pub line: u32,
    /// Its bytes in the block.
    pub raw: Range<usize>,
    /// An index into [`Tally::streams`].
    pub stream: usize,
}

/// The container that a wrapper names. All parts are empty for lines without one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream {
    pub namespace: String,
    pub pod: String,
    pub container: String,
}

/// Receives what the decoder finds.
pub trait Sink {
    /// The runs of fields that it has no need to see again.
    fn contexts(&self) -> &Contexts {
        &NO_CONTEXTS
    }
    fn record(&mut self, place: &Place, record: &Record<'_>);
    /// A line without a header, which may say more of the stream's last record.
    fn trace(&mut self, _place: &Place, _line: &[u8]) {}
    /// A line without a header with which a process died.
    fn crash(&mut self, _place: &Place) {}
    /// Lines without a wrapper belong to `place.stream` from here on.
    fn section(&mut self, _place: &Place) {}
}

/// The account of one block.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub line_ends: u32,
    pub records: [u64; Syntax::NAMES.len()],
    pub continuations: u64,
    pub blank: u64,
    pub unparsed: u64,
    /// Unparsed lines that would be records if they had a time.
    pub timeless: u64,
    /// Unparsed lines whose message the store left out.
    pub omitted: u64,
    /// The limit at which decoding stopped.
    pub refused: Option<Limit>,
    pub streams: Vec<Stream>,
    /// Whether the last line left a record unfinished.
    pub(super) unfinished: bool,
    /// Records with a header of their own.
    pub(super) headed: u64,
}

impl Tally {
    /// Adds the counts of a later block.
    pub fn add(&mut self, later: &Self) {
        self.records.iter_mut().zip(later.records).for_each(|(sum, count)| *sum += count);
        self.continuations += later.continuations;
        self.blank += later.blank;
        self.unparsed += later.unparsed;
        self.timeless += later.timeless;
        self.omitted += later.omitted;
        self.refused = self.refused.or(later.refused);
    }
}

pub struct Discard;

impl Sink for Discard {
    fn record(&mut self, _: &Place, _: &Record<'_>) {}
}
