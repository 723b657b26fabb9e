//! The first stages on their own, for benchmarks and fuzzing. Not a stable interface.

use crate::passes::{Batch, interpret};
use crate::profiles::Profiles;
use crate::records::decoder::decode;
use crate::records::sink::Discard;

/// Parses a block of lines, and gives the number of records.
pub fn records(block: &[u8]) -> u64 {
    decode(block, false, &mut Discard).records.iter().sum()
}

/// Parses a block of lines and reads their meaning, and gives the number of events.
pub fn events(profiles: &Profiles, block: &[u8]) -> usize {
    let mut batch = Batch::default();
    interpret(profiles, &mut batch, |sink| decode(block, false, sink));
    batch.events.len()
}
