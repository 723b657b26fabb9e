//! Hints that bring memory into the processor's cache before it is needed, so that the waits overlap
//! with each other and with work. Any address will do: a hint cannot fail.

use branches::{prefetch_read_data, prefetch_write_data};

const CACHE_LINE: usize = 64;

#[inline(always)]
pub fn prefetch<T>(place: *const T) {
    prefetch_bytes(place, size_of::<T>());
}

#[inline(always)]
pub fn prefetch_bytes<T>(place: *const T, size: usize) {
    for line in 0..(size - align_of::<T>()).div_ceil(CACHE_LINE) + 1 {
        let offset = (line * CACHE_LINE).min(size - 1);
        prefetch_read_data::<u8, 0>(place.cast::<u8>().wrapping_add(offset));
    }
}

/// For a walk through a list that another core may have had last: asks for what lies `ahead` items on.
#[inline(always)]
pub fn prefetch_to_write<T>(place: *const T, ahead: usize) {
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        prefetch_write_data::<u8, 0>(place.wrapping_add(ahead).cast::<u8>().wrapping_add(offset));
    }
}

/// The same for a list that is pushed to.
#[inline(always)]
pub fn prefetch_spare<T>(list: &[T]) {
    prefetch_to_write(list.as_ptr_range().end, 2);
}

/// The same for a walk through text, in steps of about a log line.
#[inline(always)]
pub fn prefetch_text(place: *const u8) {
    for line in 0..6 {
        prefetch_read_data::<u8, 0>(place.wrapping_add((24 + line) * CACHE_LINE));
    }
}
