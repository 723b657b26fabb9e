//! Resumes a container's log without losing or repeating a line.
//!
//! The log API resumes only at a whole second, and lines of stdout and stderr may be stamped
//! slightly out of order. So a request starts a little early, and lines seen already are dropped.

use std::collections::{HashMap, VecDeque};

use chrono::DateTime;
use xxhash_rust::xxh3::xxh3_64;

/// Whole seconds before the latest line at which a request resumes.
const OVERLAP: i64 = 1;

#[derive(Default)]
pub(super) struct Cursor {
    /// The second of the latest stamp.
    latest: Option<i64>,
    /// The second and hash of each line that a resumed request would send again.
    recent: VecDeque<(Option<i64>, u64)>,
    /// Those that the present response has yet to repeat, and how often.
    repeats: HashMap<u64, usize>,
    /// Until the present response reaches this second, its lines are old.
    resuming_at: Option<i64>,
    /// The second of the response's last stamped line.
    second: Option<i64>,
}

impl Cursor {
    /// Begins a response, and gives the second from which to ask for it.
    pub(super) fn resume(&mut self) -> Option<i64> {
        self.repeats.clear();
        for &(_, hash) in &self.recent {
            *self.repeats.entry(hash).or_default() += 1;
        }
        self.second = None;
        self.resuming_at = self.horizon();
        self.resuming_at
    }

    /// Whether this next line of the response is new.
    pub(super) fn admits(&mut self, line: &[u8]) -> bool {
        self.second = second_of(line).or(self.second);
        if self.second.is_some() {
            if self.second < self.resuming_at {
                return false;
            }
            self.resuming_at = None;
        }
        let hash = xxh3_64(line.trim_ascii_end());
        if let Some(left @ 1..) = self.repeats.get_mut(&hash) {
            *left -= 1;
            return false;
        }
        self.latest = self.latest.max(self.second);
        self.recent.push_back((self.second, hash));
        let horizon = self.horizon();
        while self.recent.pop_front_if(|(second, _)| *second < horizon).is_some() {}
        true
    }

    fn horizon(&self) -> Option<i64> {
        self.latest.map(|latest| latest - OVERLAP)
    }
}

fn second_of(line: &[u8]) -> Option<i64> {
    let stamp = str::from_utf8(&line[..memchr::memchr(b' ', line)?]).ok()?;
    Some(DateTime::parse_from_rfc3339(stamp).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_breaks_give_each_line_once() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            // Quarter seconds, with equal lines and lines out of order.
            let mut quarter = 8;
            let log: Vec<String> = (0..40)
                .map(|_| {
                    quarter += random.i64(0..3);
                    let millis = (quarter - random.i64(0..2)) * 250;
                    let time = DateTime::from_timestamp_millis(millis).unwrap();
                    format!("{} {}\n", time.to_rfc3339(), random.u8(0..2))
                })
                .collect();
            let honours_since = random.bool();
            let (mut cursor, mut read, mut written) = (Cursor::default(), Vec::new(), 0);
            while written < log.len() {
                written = log.len().min(written + random.usize(0..8));
                let since = cursor.resume().filter(|_| honours_since);
                let response = log[..written].iter().filter(|l| second_of(l.as_bytes()) >= since);
                read.extend(response.filter(|line| cursor.admits(line.as_bytes())).cloned());
            }
            assert_eq!(read, log);
        }
    }

    #[test]
    fn a_clock_that_steps_back_loses_no_line() {
        let mut cursor = Cursor::default();
        assert!(cursor.admits(b"2026-01-01T00:10:00Z a\n"));
        cursor.resume();
        assert!(!cursor.admits(b"2026-01-01T00:10:00Z a\n"));
        assert!(cursor.admits(b"2026-01-01T00:05:00Z b\n"));
    }
}
