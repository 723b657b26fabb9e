//! Where a block may end, so that it can be decoded alone.

use super::RECORD_SEPARATOR;
use super::decoder::decode;
use super::sink::Discard;

/// Before the last record, since the lines that continue it may be yet to come.
pub fn before_last_record(bytes: &[u8]) -> Option<usize> {
    /// Without a header in so many lines, the log has none.
    const PATIENCE: usize = 400;
    let mut ends = memchr::memrchr2_iter(b'\n', RECORD_SEPARATOR, bytes).peekable();
    let mut end = ends.next()?;
    let mut fallback = None;
    for _ in 0..PATIENCE {
        let start = ends.next()? + 1;
        let tally = decode(&bytes[start..end], false, &mut Discard);
        if tally.headed > 0 || fallback.is_none() {
            let before = ends.peek().map_or(0, |at| at + 1);
            if !decode(&bytes[before..start], false, &mut Discard).unfinished {
                if tally.headed > 0 {
                    return Some(start);
                }
                fallback = Some(start);
            }
        }
        end = start - 1;
    }
    fallback
}
