//! Shares a scan of a long list among the cores, at no cost to a short one.

use std::ops::Range;

use rayon::prelude::*;

use super::Timeline;
use crate::prefetch::prefetch;

/// Fewer passes than this are not worth a thread.
pub const PASSES: usize = 1 << 15;
/// The same for timelines.
pub const TIMELINES: usize = 128;

/// Gives a piece back once the passes of its timelines are on their way into the cache. They lie
/// in the order in which the log named their objects, so each would be a wait for memory.
#[inline]
pub fn fetched<P: AsRef<[Timeline]>>(piece: P) -> P {
    for timeline in piece.as_ref() {
        timeline.passes.iter().take(4).for_each(|pass| prefetch(pass));
    }
    piece
}

/// Maps `items` on all cores, each straight into its place. `fetch` sees a few at a time first, so
/// that their waits for memory overlap. Each thread has an `S` of its own.
pub fn map_fetched<T: Send, S: Default, R: Send>(
    items: &mut [T],
    fetch: impl Fn(&[T]) + Sync,
    map: impl Fn(&mut S, &mut T) -> R + Sync,
) -> Vec<R> {
    const TOGETHER: usize = 16;
    let (groups, rest) = items.as_chunks_mut::<TOGETHER>();
    let mut mapped = Vec::with_capacity(groups.len() + usize::from(!groups.is_empty()));
    let groups = groups.par_iter_mut().with_min_len(TIMELINES / TOGETHER);
    mapped.par_extend(groups.map_init(S::default, |own, group| {
        fetch(group);
        group.each_mut().map(|item| map(own, item))
    }));
    let (mut mapped, own) = (mapped.into_flattened(), &mut S::default());
    mapped.reserve_exact(rest.len());
    mapped.extend(rest.iter_mut().map(|item| map(own, item)));
    mapped
}

/// Calls `scan` with pieces of `range` of at most `longest` indices, and joins the results in order.
#[inline]
pub fn in_pieces<R: Send>(
    range: Range<usize>,
    longest: usize,
    scan: &(impl Fn(Range<usize>) -> R + Sync),
    join: &(impl Fn(R, R) -> R + Sync),
) -> R {
    if range.len() <= longest {
        return scan(range);
    }
    let middle = range.start.midpoint(range.end);
    let (first, second) = rayon::join(
        || in_pieces(range.start..middle, longest, scan, join),
        || in_pieces(middle..range.end, longest, scan, join),
    );
    join(first, second)
}

/// For each of several tests of a pass, how many of the first `passes` indices meet it. One scan
/// serves them all, since a long list is as slow to fetch as to test.
#[inline]
pub fn count_each<const N: usize>(
    passes: usize,
    tests: impl Fn(usize) -> [bool; N] + Sync,
) -> [usize; N] {
    let add = |a: [usize; N], b: [usize; N]| std::array::from_fn(|at| a[at] + b[at]);
    let scan = |range: Range<usize>| range.map(|at| tests(at).map(usize::from)).fold([0; N], add);
    in_pieces(0..passes, PASSES, &scan, &add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_the_range_in_order() {
        let all = in_pieces(3..100, 7, &Vec::from_iter, &|a, b| [a, b].concat());
        assert_eq!(all, Vec::from_iter(3..100));
    }

    #[test]
    fn counts_add_up_over_pieces() {
        assert_eq!(count_each(6 * PASSES, |at| [at % 2 == 0, at == 7]), [3 * PASSES, 1]);
    }
}
