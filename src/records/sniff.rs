//! What the first bytes of a source say about all of it.

use chrono::{DateTime, Datelike};

use super::decoder::decode;
use super::sink::{Place, Sink};
use super::time::{Known, Micros, SECOND};
use super::{Record, Stamp, Syntax, blocks};

/// How much of a source decides how it is read.
pub const HEAD_BYTES: usize = 128 << 10;

#[derive(Debug, Default)]
pub struct Glance {
    pub records: u64,
    /// Records with a header of their own.
    pub headed: u64,
    /// A dated time near the start, for the lines that have no year.
    pub reference: Option<Stamp>,
    first_yearless: Option<Stamp>,
    last: Vec<(Known, Micros)>,
    forward: u32,
    backward: u32,
}

impl Glance {
    /// Decodes only as much of `head` as it takes to see which way time runs.
    pub fn of(head: &[u8], pasted: bool) -> Self {
        let mut glance = Self::default();
        let (mut from, mut step) = (0, 1024);
        while from < head.len() && (glance.forward < 4 || glance.backward > 0) {
            let to = (from + step).min(head.len());
            let end = if to == head.len() {
                Some(to - from)
            } else {
                blocks::after_last_line(&head[from..to])
            };
            if let Some(end) = end {
                decode(&head[from..from + end], pasted, &mut glance);
                from += end;
            }
            step *= 2;
        }
        glance.reference = glance.reference.or_else(|| date_in_text(head, glance.first_yearless?));
        glance
    }

    pub fn is_newest_first(&self) -> bool {
        self.backward >= 2 && self.backward > 3 * self.forward
    }
}

impl Sink for Glance {
    fn record(&mut self, place: &Place, record: &Record<'_>) {
        self.records += 1;
        self.headed += u64::from(record.syntax != Syntax::Plain);
        let time = record.time;
        if time.is_dated() {
            self.reference.get_or_insert(time);
        } else if time.known == Known::NoYear {
            self.first_yearless.get_or_insert(time);
        }
        if self.last.len() <= place.stream {
            self.last.resize(place.stream + 1, (Known::Nothing, 0));
        }
        let (known, before) =
            std::mem::replace(&mut self.last[place.stream], (time.known, time.micros));
        // Against a stamp of whole seconds, a finer one may seem later and not be.
        let step = time.micros - before;
        if known == time.known && time.is_usable() && (!time.whole_seconds || step.abs() >= SECOND)
        {
            self.forward += u32::from(step > 0);
            self.backward += u32::from(step < 0);
        }
    }
}

/// A full date in a message, on the day of the first klog line.
fn date_in_text(head: &[u8], yearless: Stamp) -> Option<Stamp> {
    let day = DateTime::from_timestamp_micros(yearless.micros)?;
    let needle = format!("-{:02}-{:02}", day.month(), day.day());
    let found = memchr::memmem::find_iter(head, &needle)
        .find_map(|at| Stamp::parse(&head[at.checked_sub(4)?..]));
    found.map(|(stamp, _)| stamp).filter(Stamp::is_dated)
}
