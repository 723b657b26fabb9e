//! logfmt, as logrus, slog and go-kit write it.

use crate::records::pairs::Pairs;
use crate::records::{Level, Record, Syntax};

/// Says whether the line is a whole record, and not just text that starts with a pair.
pub fn parse<'a>(line: &'a [u8], record: &mut Record<'a>) -> bool {
    record.syntax = Syntax::Logfmt;
    let mut pairs = Pairs::new(line);
    for field in &mut pairs {
        record.add(field);
    }
    if record.message.raw.is_empty() {
        record.find_message();
    }
    !pairs.is_cut_short
        && (!record.time.is_missing()
            || record.level != Level::Unknown
            || !record.message.raw.is_empty())
}
