//! By the time a log comes back to an object, its track has left the processor's cache. Asking
//! for many tracks at once lets the waits for memory overlap.

use super::pass::Pass;
use super::track::Track;
use crate::prefetch::{prefetch, prefetch_bytes};

/// Each round follows the pointers that the one before has asked for.
pub fn prefetch_tracks<'t>(tracks: impl Iterator<Item = &'t Track> + Clone) {
    tracks.clone().for_each(|track| prefetch_bytes(track, std::mem::offset_of!(Track, quotes)));
    for track in tracks.clone() {
        // The last pass, and the place of the next.
        prefetch(track.passes.as_ptr_range().end.wrapping_sub(1).cast::<[Pass; 2]>());
        track.loose.iter().for_each(|loose| prefetch(&**loose));
        track.last.iter().for_each(|last| prefetch(&**last));
        track.extras.iter().for_each(|extras| prefetch(&extras.changes));
    }
    for track in tracks {
        track.loose.iter().for_each(|loose| loose.prefetch());
        track.extras.iter().for_each(|extras| extras.changes.prefetch());
    }
}

/// The same for tracks that are about to become timelines.
pub fn prefetch_finished<'t>(tracks: impl Iterator<Item = &'t Track> + Clone) {
    tracks.clone().for_each(|track| prefetch(track));
    for track in tracks {
        track.passes.iter().take(4).for_each(|pass| prefetch(pass));
        track.extras.iter().for_each(|extras| prefetch(&**extras));
    }
}
