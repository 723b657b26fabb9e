//! An operator's own logger may go by another name than its controller does in the framework's
//! errors. One object then has two tracks, which only their timing shows to be one.

use super::pass::Pass;
use super::segment::PAUSE;
use super::track::Track;
use crate::profiles::Marks;

/// Fewer errors may follow another controller's passes by chance.
const FEWEST: usize = 5;
const MOST_NAMESAKES: usize = 4;

/// Takes finished tracks, and for each the one before it with the same namespace and name.
pub fn join(tracks: &mut [Track], namesakes: &[Option<u32>]) {
    for (track, &namesake) in namesakes.iter().enumerate() {
        let earlier = std::iter::successors(namesake, |&earlier| namesakes[earlier as usize]);
        for other in earlier.take(MOST_NAMESAKES) {
            if let Ok([one, other]) = tracks.get_disjoint_mut([track, other as usize]) {
                hand_over(one, other);
                hand_over(other, one);
            }
        }
    }
}

/// If the `framework` has only errors, and they end the `author`'s passes one by one, they become
/// part of those passes, and the author takes the framework's names.
fn hand_over(framework: &mut Track, author: &mut Track) {
    let (errors, passes) = (&mut framework.passes, &mut author.passes);
    let is_verdict =
        |pass: &Pass| pass.lines == 1 && pass.marks.contains(Marks::END | Marks::FAILED);
    if errors.len() < FEWEST
        || !errors.iter().all(is_verdict)
        || passes.iter().any(|pass| pass.id != 0 || pass.has(Marks::END))
    {
        return;
    }
    let ended_by = |passes: &[Pass], error: &Pass| {
        let at = passes.partition_point(|pass| pass.start <= error.start).checked_sub(1)?;
        (error.start - passes[at].end() <= PAUSE).then_some(at)
    };
    let mut ended: Vec<_> = errors.iter().filter_map(|error| ended_by(passes, error)).collect();
    ended.sort_unstable();
    ended.dedup();
    let [first, .., last] = ended[..] else { return };
    if 5 * ended.len() < 4 * errors.len().max(last - first + 1) {
        return;
    }
    errors.retain(|error| ended_by(passes, error).map(|at| passes[at].absorb(error)).is_none());
    author.identity.clone_from(&framework.identity);
}
