//! Counts how often each of an object's errors has come. No mask knows every random token or
//! order, so an error that reads differently each time is known by its gist.

use smallvec::SmallVec;

use super::masked::ErrorKeys;
use super::pass::Pass;
use super::segment::PAUSE;
use crate::records::{Micros, SECOND};

/// Errors further apart than this are never one loop.
pub const LONGEST_RETRY: Micros = 1800 * SECOND;
const MOST_STREAKS: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Streak {
    /// That of its first error, which stands for all.
    key: u32,
    latest: ErrorKeys,
    time: Micros,
    pass: u32,
    repeats: u32,
    /// It has come word for word in two passes, so that other words make another error.
    is_steady: bool,
}

impl Streak {
    fn is_before(&self, line: &Pass) -> bool {
        if line.id == 0 { line.start - self.time >= PAUSE } else { line.id != self.pass }
    }

    fn is_alive(&self, line: &Pass) -> bool {
        line.start - self.time <= LONGEST_RETRY
    }
}

/// The latest first.
#[derive(Clone, Debug, Default)]
pub struct Streaks(SmallVec<Streak, 1>);

impl Streaks {
    /// Gives the key under which the `line`'s error counts, and how often that has come.
    pub fn count(&mut self, keys: ErrorKeys, line: &Pass) -> (u32, u32) {
        let is_same = |it: &Streak| [it.key, it.latest.exact].contains(&keys.exact);
        let is_alike = |it: &Streak| {
            it.latest.gist == keys.gist && !it.is_steady && it.is_before(line) && it.is_alive(line)
        };
        let at = self.0.iter().position(is_same).or_else(|| self.0.iter().position(is_alike));
        let (time, pass) = (line.start, line.id);
        let mut streak =
            Streak { key: keys.exact, latest: keys, time, pass, repeats: 1, is_steady: false };
        if let Some(known) = at.map(|at| self.0.remove(at)).filter(|known| known.is_alive(line)) {
            let is_unvaried = [known.latest.exact, keys.exact] == [known.key; 2];
            streak.is_steady = known.is_steady || (is_unvaried && known.is_before(line));
            (streak.key, streak.repeats) = (known.key, known.repeats.saturating_add(1));
        }
        self.0.truncate(MOST_STREAKS - 1);
        self.0.insert(0, streak);
        (streak.key, streak.repeats)
    }
}
