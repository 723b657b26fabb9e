//! The period of a series of times.

use crate::records::time::seconds;
use crate::records::{Micros, SECOND};

/// The share of gaps that must fit for a series to be periodic.
const PERIODIC_SHARE: f64 = 0.7;
const FEWEST_GAPS: usize = 3;
const LONGEST_IN_BURST: Micros = 3 * SECOND / 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rhythm {
    /// In seconds, like the jitter.
    pub period: f64,
    pub jitter: f64,
    pub missed_beats: u64,
}

pub fn median(values: &mut [Micros]) -> Option<Micros> {
    (!values.is_empty()).then(|| *values.select_nth_unstable((values.len() - 1) / 2).1)
}

impl Rhythm {
    /// The gaps from beat to beat. A burst, such as a write and its echo, is one beat.
    pub fn gaps(times: impl Iterator<Item = Micros>) -> Vec<Micros> {
        let mut times = times;
        let Some(mut before) = times.next() else { return Vec::new() };
        let (first, mut gaps) = (before, Vec::with_capacity(times.size_hint().1.unwrap_or(0)));
        times.for_each(|time| gaps.push(time - std::mem::replace(&mut before, time)));
        let mean = (before - first) / gaps.len().max(1) as Micros;
        let burst = if mean > SECOND { (mean / 2).min(LONGEST_IN_BURST) } else { LONGEST_IN_BURST };
        let (beats, silent) = (gaps.iter().filter(|&&gap| gap > burst))
            .fold((0, 0), |(beats, silent), gap| (beats + 1, silent + gap));
        // A fast series comes in bursts only if it is nearly all silence.
        let has_bursts =
            mean > SECOND || (beats >= FEWEST_GAPS && silent >= (before - first) / 10 * 9);
        // A hot spell in a long log is no burst around a beat.
        if has_bursts && (gaps.len() / 50 + 1..gaps.len()).contains(&beats) {
            let mut carried = 0;
            gaps.retain_mut(|gap| {
                carried += *gap;
                let is_beat = *gap > burst;
                if is_beat {
                    *gap = std::mem::take(&mut carried);
                }
                is_beat
            });
        }
        gaps
    }

    /// The rhythm of times in order, if they have one.
    pub fn of(times: impl Iterator<Item = Micros>, whole_seconds: bool) -> Option<Self> {
        Self::of_gaps(&mut Self::gaps(times), whole_seconds)
    }

    /// The same from their [`Self::gaps`], which it reorders.
    pub fn of_gaps(gaps: &mut [Micros], whole_seconds: bool) -> Option<Self> {
        let Fit { grid, count, beats, period } = Fit::of(gaps, whole_seconds)?;
        let deviations = (gaps.iter().filter_map(|&gap| grid.fit(gap)))
            .map(|(gap, beats)| (gap - beats * period).abs());
        let jitter = if grid.too_fast { 0.0 } else { deviations.sum::<f64>() / count };
        Some(Self {
            period: rounded(period),
            jitter: rounded(jitter),
            missed_beats: (beats - count) as u64,
        })
    }

    /// The period alone, which takes less work.
    pub fn period_of(times: impl Iterator<Item = Micros>, whole_seconds: bool) -> Option<f64> {
        if times.size_hint().1.is_some_and(|times| times <= FEWEST_GAPS) {
            return None;
        }
        Fit::of(&mut Self::gaps(times), whole_seconds).map(|fit| rounded(fit.period))
    }
}

/// The lengths that a gap may have: one, two or three typical ones.
struct Grid {
    typical: f64,
    tolerances: [f64; 3],
    /// Whole seconds hide a faster pace, which shows as count over span.
    too_fast: bool,
}

impl Grid {
    fn new(typical: f64, whole_seconds: bool) -> Self {
        let resolution = if whole_seconds { 1.0 } else { 1e-3 };
        let tolerances =
            [1f64, 2.0, 3.0].map(|beats| (0.2 * typical * beats.sqrt()).max(resolution));
        Self { typical, tolerances, too_fast: whole_seconds && typical <= 1.0 }
    }

    /// The gap in seconds and in beats, if it fits.
    #[inline]
    fn fit(&self, gap: Micros) -> Option<(f64, f64)> {
        let gap = seconds(gap);
        let (beats, tolerance) = match gap / self.typical + 0.5 {
            3.0.. if !self.too_fast => (3.0, self.tolerances[2]),
            2.0.. if !self.too_fast => (2.0, self.tolerances[1]),
            _ => (1.0, self.tolerances[0]),
        };
        ((gap - beats * self.typical).abs() <= tolerance).then_some((gap, beats))
    }
}

/// The gaps that fit a grid: their number, their beats, and the length of a beat.
struct Fit {
    grid: Grid,
    count: f64,
    beats: f64,
    period: f64,
}

impl Fit {
    fn of(gaps: &mut [Micros], whole_seconds: bool) -> Option<Self> {
        if gaps.len() < FEWEST_GAPS {
            return None;
        }
        let grid = Grid::new(seconds(median(gaps)?), whole_seconds);
        let (count, span, beats) = (gaps.iter().filter_map(|&gap| grid.fit(gap)))
            .fold((0.0, 0.0, 0.0), |sum, (gap, beats)| (sum.0 + 1.0, sum.1 + gap, sum.2 + beats));
        let is_periodic = count >= PERIODIC_SHARE * gaps.len() as f64 && span > 0.0;
        is_periodic.then(|| Self { grid, count, beats, period: span / beats })
    }
}

/// To three significant digits, or to a tenth.
pub fn rounded(value: f64) -> f64 {
    let scale = 10f64.powi((2 - value.max(1e-6).log10().floor() as i32).max(1));
    (value * scale).round() / scale
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(gaps: &[f64], whole_seconds: bool) -> Option<(f64, u64)> {
        let times = std::iter::once(&0.0).chain(gaps).scan(0.0, |time, gap| {
            *time += gap;
            Some((if whole_seconds { f64::floor(*time) } else { *time } * 1e6) as Micros)
        });
        Rhythm::of(times, whole_seconds).map(|rhythm| (rhythm.period, rhythm.missed_beats))
    }

    #[test]
    fn multiples_are_missed_beats() {
        assert_eq!(of(&[15.0, 15.0, 30.0, 15.0, 45.0, 15.0, 15.0], false), Some((15.0, 3)));
    }

    #[test]
    fn whole_seconds_give_count_over_span() {
        assert_eq!(of(&[0.5; 100], true), Some((0.5, 0)));
    }

    #[test]
    fn an_echo_is_no_beat() {
        assert_eq!(of(&[0.01, 9.99].repeat(8), false), Some((10.0, 0)));
    }

    #[test]
    fn a_large_burst_is_one_beat() {
        let burst = [&[0.0001; 19][..], &[9.9981]].concat();
        assert_eq!(of(&burst.repeat(6), false), Some((10.0, 0)));
    }

    #[test]
    fn backoff_has_no_period() {
        assert_eq!(of(&[2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0], false), None);
    }
}
