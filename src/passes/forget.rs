//! Forgets old passes, so that following a log takes no more memory as it goes on.
