//! By the time a log comes back to an object, its track has left the processor's cache. Asking
//! for many tracks at once lets the waits for memory overlap.

use branches::prefetch_read_data;

use super::track::Track;

const CACHE_LINE: usize = 64;

#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    for line in 0..=(size_of::<T>() - align_of::<T>()).div_ceil(CACHE_LINE) {
        let offset = (line * CACHE_LINE).min(size_of::<T>() - 1);
        prefetch_read_data::<u8, 0>(place.cast::<u8>().wrapping_add(offset));
    }
}

/// Each round follows the pointers that the one before has asked for.
pub fn prefetch_tracks(tracks: &[&Track]) {
    tracks.iter().for_each(|&track| prefetch(track));
    for track in tracks {
        prefetch(track.passes.as_ptr_range().end);
        track.loose.iter().for_each(|loose| prefetch(&**loose));
        track.last.iter().for_each(|last| prefetch(&**last));
        track.extras.iter().for_each(|extras| prefetch(&**extras));
    }
    for track in tracks {
        track.loose.iter().for_each(|loose| loose.prefetch());
        track.extras.iter().for_each(|extras| extras.changes.prefetch());
    }
}
