//! An operator's own logger may go by another name than its controller does in the framework's
//! errors. One object then has two tracks, which only their timing shows to be one.

use std::collections::BTreeSet;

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
    // A pass that says that all is well has not failed.
    let ended_by = |error: &Pass| {
        let at = passes.partition_point(|pass| pass.start <= error.start).checked_sub(1)?;
        let is_open =
            !passes[at].has(Marks::UNCHANGED | Marks::CLOSING) || passes[at].has(Marks::FAILED);
        (is_open && error.start - passes[at].end() <= PAUSE).then_some(at)
    };
    let places: Vec<_> = errors.iter().map(ended_by).collect();
    let ended: BTreeSet<_> = places.iter().flatten().collect();
    let Some((&first, &last)) = ended.first().zip(ended.last()) else { return };
    if 5 * ended.len() < 4 * errors.len().max(last - first + 1) {
        return;
    }
    for (error, place) in std::mem::take(errors).into_iter().zip(places) {
        match place {
            Some(at) => passes[at].absorb(&error),
            None => errors.push(error),
        }
    }
    author.identity.clone_from(&framework.identity);
}
