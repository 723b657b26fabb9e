//! Lines up a controller's clock with the API server's.

use std::ops::Range;

use crate::records::SECOND;

/// Clocks that are further apart than this are taken for logs of different times.
pub const LARGEST_SKEW: i64 = 120 * SECOND;
/// A write among more passes than this fits at any skew, and so says nothing.
const CROWD: usize = 1500;
/// Each object has the same say, however often it is written.
const ANCHORS_PER_OBJECT: usize = 24;
const MOST_ANCHORS: usize = 1200;

/// When each pass of one object could have sent a request, by the controller's clock.
#[derive(Debug, Default)]
pub struct Windows {
    /// Both starts and ends ascend.
    pub spans: Vec<(i64, i64)>,
    /// Whether the log shows both ends of its passes.
    pub bounded: bool,
    pub whole_seconds: bool,
}

impl Windows {
    /// `passes` are the times of the first and last line of each pass.
    pub fn new(passes: impl Iterator<Item = (i64, i64)>, whole_seconds: bool) -> Self {
        let mut spans: Vec<_> = passes.collect();
        let bounded = 2 * spans.iter().filter(|(start, end)| end > start).count() > spans.len();
        let mut latest = i64::MIN;
        for index in 0..spans.len() {
            let next = spans.get(index + 1).map_or(i64::MAX, |next| next.0);
            let (start, end) = &mut spans[index];
            *end = match (whole_seconds, bounded) {
                (true, _) => *end + SECOND - 1,
                // Stamps may be cut to milliseconds.
                (false, true) => *end + 1000,
                (false, false) => (*end + SECOND).min(next - 1).max(*end),
            };
            latest = latest.max(*end).max(*start);
            *end = latest;
        }
        Self { spans, bounded, whole_seconds }
    }

    /// For passes that are known to lie apart, in exactly these spans.
    pub fn exact(spans: impl Iterator<Item = (i64, i64)>) -> Self {
        Self { spans: spans.collect(), bounded: true, whole_seconds: false }
    }

    /// The passes that overlap a span of time. If none does, the range is empty and lies at the next.
    pub fn between(&self, from: i64, to: i64) -> Range<usize> {
        let first = self.spans.partition_point(|&(_, end)| end < from);
        first..first.max(self.spans.partition_point(|&(start, _)| start <= to))
    }

    pub fn at(&self, time: i64) -> Range<usize> {
        self.between(time, time)
    }
}

/// How far the API server's clock is ahead, and how well the writes then fall into passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fit {
    pub skew: i64,
    pub matched: usize,
    pub tried: usize,
}

/// Finds the skew at which most of a controller's writes fall into their objects' passes.
/// A loop fits again after each of its periods, so of equal fits the smallest skew wins.
pub fn fit<'a>(objects: impl Iterator<Item = (&'a Windows, Vec<i64>)>) -> Fit {
    let mut edges: Vec<(i64, i32)> = Vec::new();
    let (mut tried, mut unskewed) = (0, 0);
    for (windows, times) in objects {
        let in_reach =
            |&time: &i64| !windows.between(time - LARGEST_SKEW, time + LARGEST_SKEW).is_empty();
        let times: Vec<_> = times.into_iter().filter(in_reach).collect();
        for &time in times.iter().step_by(times.len().div_ceil(ANCHORS_PER_OBJECT).max(1)) {
            let near = windows.between(time - LARGEST_SKEW, time + LARGEST_SKEW);
            if near.len() > CROWD || tried == MOST_ANCHORS {
                continue;
            }
            tried += 1;
            unskewed += usize::from(!windows.at(time).is_empty());
            // Overlapping windows must not count one write twice.
            let mut covered = i64::MIN;
            for &(start, end) in &windows.spans[near] {
                if end > covered {
                    edges.extend([(time - end, 1), (time - start.max(covered + 1) + 1, -1)]);
                    covered = end;
                }
            }
        }
    }
    edges.sort_unstable();
    let mut best = Fit { skew: 0, matched: unskewed, tried };
    let mut depth = 0;
    for pair in edges.windows(2) {
        depth += pair[0].1;
        let (skew, matched) = (pair[0].0.midpoint(pair[1].0), depth as usize);
        let better =
            matched > best.matched || (matched == best.matched && skew.abs() < best.skew.abs());
        if better && pair[0].0 < pair[1].0 && skew.abs() <= LARGEST_SKEW {
            best = Fit { skew, matched, tried };
        }
    }
    let convincing = 2 * best.matched >= tried && best.matched >= unskewed + 2.max(tried / 25);
    if convincing { best } else { Fit { skew: 0, matched: unskewed, tried } }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skew_found(skew: i64) -> i64 {
        let starts = [0, 3, 4, 11, 19, 20, 31].map(|second| second * SECOND + 7);
        let windows = Windows::new(starts.iter().map(|&start| (start, start + 20_000)), false);
        let writes = starts.iter().map(|start| start + 10_000 + skew).collect();
        fit([(&windows, writes)].into_iter()).skew
    }

    #[test]
    fn skew_is_found_in_either_direction() {
        assert_eq!(skew_found(0), 0);
        for skew in [-45 * SECOND, 300_000, 8 * SECOND] {
            assert!((skew_found(skew) - skew).abs() < 10_000, "{skew}");
        }
    }

    #[test]
    fn logs_of_different_times_are_not_forced_together() {
        assert_eq!(skew_found(3600 * SECOND), 0);
    }
}
