//! By the time a log comes back to an object, its track has left the processor's cache. Asking
//! for many tracks at once lets the waits for memory overlap.

use branches::{prefetch_read_data, prefetch_write_data};

use super::pass::Pass;
use super::track::Track;

const CACHE_LINE: usize = 64;

#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    prefetch_bytes(place, size_of::<T>());
}

#[inline(always)]
fn prefetch_bytes<T>(place: *const T, size: usize) {
    for line in 0..(size - align_of::<T>()).div_ceil(CACHE_LINE) + 1 {
        let offset = (line * CACHE_LINE).min(size - 1);
        prefetch_read_data::<u8, 0>(place.cast::<u8>().wrapping_add(offset));
    }
}

/// Asks for the place of a later push. In a list that is used again, another core may have had it last.
#[inline(always)]
pub fn prefetch_spare<T>(list: &[T]) {
    let place = list.as_ptr_range().end.wrapping_add(2).cast::<u8>();
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        prefetch_write_data::<u8, 0>(place.wrapping_add(offset));
    }
}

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
