//! What stands between a text line's time and its message is costly to tell apart and nearly
//! always the same as a few lines before. Once it has been understood, it is stepped over.

use std::ops::Range;

use crate::records::runs::{Runs, SLOTS};
use crate::records::text::start_in;
use crate::records::{Level, Record, Syntax};

/// What may come after a header.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Next {
    /// More of the thread, logger and caller.
    Origin,
    #[default]
    Message,
    /// A message whose fields can only be trailing pairs.
    Pairs,
}

#[derive(Default)]
struct Header {
    syntax: Syntax,
    level: Level,
    logger: Range<usize>,
    next: Next,
}

#[derive(Default)]
pub struct Headers(Option<Box<(Runs, [Header; SLOTS])>>);

impl Headers {
    /// Fills in what a known header says, and gives what follows it.
    #[inline(always)]
    pub fn step_over<'a>(
        &self,
        text: &'a [u8],
        record: &mut Record<'a>,
    ) -> Option<(&'a [u8], Next)> {
        let (runs, headers) = self.0.as_deref()?;
        let (slot, len) = runs.find(text)?;
        let Header { syntax, level, ref logger, next } = headers[slot];
        let rest = text[len..].trim_ascii_start();
        // Before these, a header's last word reads differently.
        if next == Next::Origin && matches!(rest, [] | [b'{', ..] | [b'-', b'-', b'-', ..]) {
            return None;
        }
        (record.syntax, record.level, record.logger) = (syntax, level, &text[logger.clone()]);
        Some((rest, next))
    }

    /// Remembers the header that `text` has before `rest`, if it would read the same before any other.
    pub fn remember(&mut self, text: &[u8], rest: &[u8], record: &Record<'_>, next: Next) {
        let header = &text[..text.len() - rest.len()];
        let last_word = header.trim_ascii_end().rsplit(|&b| b == b' ').next().unwrap_or_default();
        let is_settled = next != Next::Origin
            || matches!(last_word.last(), Some(b']' | b')'))
            || (last_word == record.logger && last_word.contains(&b'.'));
        if is_settled && header.ends_with(b" ") && record.fields.is_empty() {
            let (runs, headers) =
                &mut **self.0.get_or_insert_with(|| (Runs::new(), Default::default()).into());
            let start = start_in(text, record.logger).unwrap_or(0);
            let logger = start..start + record.logger.len();
            if let Some(slot) = runs.remember(header) {
                headers[slot] = Header { syntax: record.syntax, level: record.level, logger, next };
            }
        }
    }
}
