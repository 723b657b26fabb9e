//! What one record may hold. Past a limit the source is refused.

use std::io;

pub const MAX_RECORD_BYTES: usize = 16 << 20;
pub const MAX_JSON_DEPTH: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error(
        "a record is over the limit of 16 MiB, so the rest was not read; check that this is a log with line ends"
    )]
    RecordSize,
    #[error(
        "JSON is nested over the limit of 128 deep, so the rest was not read; remove that record"
    )]
    JsonDepth,
}

impl From<Limit> for io::Error {
    fn from(limit: Limit) -> Self {
        Self::new(io::ErrorKind::InvalidData, limit)
    }
}
